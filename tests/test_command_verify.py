"""`nnweld verify`. Faults are planted from outside, by a compiler that first edits the sources."""

import json
import shlex
import signal
import subprocess
import sys

import numpy as np
import pytest
from support import PROGRAM, ROOT, Model, model_path, nnweld, require_tool, run, save_inputs
from support.acl import COMPILER as ACL_COMPILER
from support.acl import sysroot, thorough
from support.machines import MACHINES
from support.quantized import I8, Dice
from support.tflite import SAME
from support.tools import builds_code

pytestmark = builds_code

# Its edit applies to the first match after the marker, or else to the weights that the match names.
SABOTEUR = """
import os, re, sys
from pathlib import Path

marker, pattern, replacement, *command = sys.argv[1:]
for path in (Path(word) for word in command if word.endswith((".c", ".cpp"))):
    before, found, after = path.read_text().partition(marker)
    match = re.search(pattern, after)
    if match and replacement == "weights":
        with next(path.parent.glob("*.weights")).open("r+b") as weights:
            weights.seek(int(match[1]))
            weights.write(bytes([0x41] * 32))
    elif match:
        path.write_text(before + found + re.sub(pattern, replacement, after, count=1))
    if match:
        os.execvp(command[0], command)
sys.exit("nothing to edit")
"""

CALL = r"(?:return|int status =) (nw_\w+\(&params, &call\));"
WEIGHTS = (r"weights \+ (\d+)", "weights")
PADDING = (r"\.pad = 1", ".pad = 0")
LATE_RESULT = (CALL, r"int status = \1; *(float *)call.out[0] += 50; return status;")


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    """Every test works in a folder that a shell would trip over, and must leave it empty."""
    folder = tmp_path / "tmp é'\"$(touch x);*"
    folder.mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setenv("CFLAGS", "-O0")
    for name in ("CC", "CXX", "CXXFLAGS", "LDFLAGS", "LDLIBS"):
        monkeypatch.delenv(name, raising=False)
    yield folder
    assert list(folder.iterdir()) == []


@pytest.fixture
def plant(tmp_path, monkeypatch):
    def set_compiler(marker, edit, *compiler, variable="CC"):
        (tmp_path / "saboteur.py").write_text(SABOTEUR)
        words = [
            sys.executable,
            "-S",
            tmp_path / "saboteur.py",
            marker,
            *edit,
            *(compiler or ["cc"]),
        ]
        monkeypatch.setenv(variable, shlex.join(map(str, words)))

    return set_compiler


@pytest.fixture
def verify(tmp_path):
    """Gives the JSON. The target is the one that builds fastest, unless another is named."""

    def report_on(model, *options, agrees=True):
        path = model_path(model, tmp_path)
        arguments = ("--target", "portable", "--json", *options)
        report = json.loads(nnweld("verify", path, *arguments, status=int(not agrees)).stdout)
        assert report["agrees"] is agrees
        return report

    return report_on


def convolutions(size=8, middle="second"):
    m = Model()
    x = m.input("x", [1, 3, size, size])
    for index, name in enumerate(["first", middle, "third"]):
        weights = m.weight(8, 8 if index else 3, 3, 3)
        x = m.Relu(m.Conv(x, weights, pads=[1] * 4, name=name), name=f"relu{index}")
    return m.output(x)


def byte_convolutions():
    m = Dice(I8)
    x = m.data(1, 8, 8, 8)
    for name in ("first", "second", "third"):
        weights, out = m.weights(8, 3, 3, 8), m.result()
        out.fields.name = name
        x = m.CONV_2D(
            x, weights, m.bias(x, weights, 8), out=out, padding=SAME, stride_w=1, stride_h=1
        )
    m.output(x)
    return m


def negation():
    m = Model()
    return m.output(m.Neg(m.input("x", [4, 8])))


def test_sound_code_agrees_on_seeded_inputs():
    model = ROOT / "examples/digits/digits.onnx"
    result = nnweld("verify", model, "--target", "portable", "--seed", "7")
    assert "--seed 7" in result.stderr
    assert "probabilities" in result.stdout
    assert result.stdout.splitlines()[-1].startswith("OK: ")


@pytest.mark.parametrize(
    "edit", [WEIGHTS, PADDING, LATE_RESULT], ids=["weights", "params", "kernel"]
)
def test_a_fault_in_a_float_layer_is_named(edit, plant, verify):
    plant("/* second", edit)
    report = verify(convolutions(), "--weights", "file", agrees=False)
    assert report["divergence"]["nodes"] == ["second", "relu1"]
    assert report["outputs"][0]["error"] > report["outputs"][0]["allowed"]
    assert "diverges: second, relu1\n" in report["report"]


@pytest.mark.parametrize(
    ("edit", "options"), [(WEIGHTS, ["--target", "native"]), (PADDING, ["--optimize", "memory"])]
)
def test_a_fault_in_an_int8_layer_is_named(edit, options, plant, verify):
    plant("/* second", edit)
    report = verify(byte_convolutions(), "--weights", "file", *options, agrees=False)
    assert report["divergence"]["nodes"] == ["second"]
    assert report["divergence"]["allowed"] == 0


def test_a_fault_is_named_inside_a_stream_on_threads(plant, verify, tmp_path):
    model, options = convolutions(128), ("--threads", "2", "--target", "portable")
    listing = nnweld("inspect", model_path(model, tmp_path), "--json", *options)
    steps = json.loads(listing.stdout)["steps"]
    plant("/* second", WEIGHTS)
    report = verify(model, *options, "--weights", "file", agrees=False)
    [step] = [steps[index] for index in report["divergence"]["steps"]]
    assert step["nodes"] == ["second", "relu1"]
    assert "stream" in step
    assert step["parts"] == 2


def test_rows_that_a_stream_never_needs_are_not_judged(verify):
    m = Model()
    x = m.Conv(m.input("x", [1, 3, 35, 35]), m.weight(16, 3, 3, 3), pads=[1] * 4)
    x = m.MaxPool(x, kernel_shape=[4, 4], strides=[4, 4])
    m.output(m.ReduceMax(x))
    report = verify(m, "--optimize", "memory")
    assert report["report"].count("\n") == 3, "the layers were judged, with nothing to remark"


def test_a_fault_is_named_in_a_late_turn_of_a_loop(plant, verify):
    m = Model()
    x = m.MatMul(m.input("x", [5, 1, 4]), m.weight(4, 4), name="before")
    y = m.RNN(x, m.weight(1, 8, 4), m.weight(1, 8, 8), hidden_size=8, name="cell")
    m.output(m.MatMul(y, m.weight(8, 8), name="after"))
    late = r"static int turn; int status = \1; *(float *)call.out[0] += ++turn == 4; return status;"
    plant("nw_gather_any(&params, &call);", (CALL, late))  # The product of each turn.
    assert verify(m, agrees=False)["divergence"]["nodes"] == ["cell"]


def test_steps_that_cannot_be_seen_apart_are_named_together(plant, verify):
    m = Model()
    x = m.Conv(m.input("x", [1, 4, 4, 4]), m.weight(4, 4, 1, 1), name="before")
    x = m.ConvTranspose(x, m.weight(4, 4, 2, 2), strides=[2, 2], name="parts")
    x = m.MaxPool(x, kernel_shape=[2, 2], name="reader")
    m.output(m.Conv(x, m.weight(4, 4, 1, 1), name="after"))
    plant("/* parts", LATE_RESULT)
    report = verify(m, agrees=False)
    assert report["divergence"]["nodes"] == ["parts", "reader"]
    assert "cannot be seen apart" in report["report"]


def test_a_fault_that_the_outputs_hide_is_found(plant, verify):
    m = Model()
    x = m.MatMul(m.input("x", [1, 8]), m.weight(8, 8), name="inner")
    m.output(m.ArgMax(m.Add(m.Softmax(x), [0.0] * 7 + [9.0]), axis=1))
    plant("/* inner", LATE_RESULT)
    report = verify(m, agrees=False)
    assert report["outputs"][0]["agrees"]
    assert report["divergence"]["nodes"] == ["inner"]


def test_a_fault_that_the_hook_cures_is_not_blamed_on_a_layer(plant, verify):
    plant("/* second", (r"\.pad = 1", "\n#ifdef MODEL_HOOK\n.pad = 1\n#else\n.pad = 0\n#endif\n"))
    report = verify(convolutions(), agrees=False)
    assert report["divergence"] is None
    assert "gives other outputs" in report["report"]


def test_a_layer_that_magnifies_rounding_is_named_but_no_step_is_blamed(verify):
    m = Model()
    x = m.MatMul(m.input("x", [8, 64]), m.weight(64, 8))
    m.output(m.Softmax(m.Sin(m.Mul(x, 2.0**16), name="wave")))
    report = verify(m, agrees=False)
    assert (report["divergence"]["nodes"], report["divergence"]["steps"]) == (["wave"], [])
    assert "No step is wrong" in report["report"]


def test_a_last_bit_may_round_the_other_way_but_a_fault_may_not(plant, verify):
    m = Model()
    x = m.MatMul(m.input("x", [64, 64]), m.weight(64, 64), name="product")
    m.output(m.Cast(m.Mul(x, 1e4), to=6))
    report = verify(m)
    assert not report["outputs"][0]["agrees"]
    assert "Every layer agrees" in report["report"]
    plant("/* product", LATE_RESULT)
    assert verify(m, agrees=False)["divergence"]["nodes"][0] == "product"


def test_state_must_last_from_run_to_run(plant, verify):
    m = Model()
    total = m.Add(m.input("x", [4, 8]), m.input("sum", [4, 8]), outputs=["next"], name="add")[0]
    m.output(m.Softmax(total), total)
    options = ("--state", "next=sum", "--optimize", "memory")
    verify(m, *options)
    plant("int model_run(", (r"\{", "{ model_reset(instance);"))
    assert "add" in verify(m, *options, agrees=False)["divergence"]["nodes"]


def test_seeded_inputs_suit_the_model_and_can_be_kept(verify, tmp_path):
    m = Model()
    rows = m.Gather(m.weight(200, 4), m.input("tokens", [64], np.int64))
    pixels = m.Cast(m.input("pixels", [999], np.uint8), to=1)
    m.output(rows, pixels, m.NonZero(m.Relu(m.input("reals", [64]))))

    def inputs(*options):
        report = verify(m, "-o", tmp_path / "kept", *options)
        return report, [np.load(tmp_path / f"kept/inputs/input_{i}.npy") for i in range(3)]

    report, (tokens, pixels, reals) = inputs()
    assert 0 <= tokens.min() < 50 < tokens.max() < 100
    assert np.ptp(pixels) > 250
    assert -1 < reals.min() < 0 < reals.max() < 1
    assert report["outputs"][2]["shape"] == [1, np.sum(reals > 0)]
    assert np.array_equal(np.load(tmp_path / "kept/generated/output_1.npy"), pixels)
    assert (tmp_path / "kept/model_main.c").exists()
    assert not np.array_equal(inputs("--seed", "1")[1][0], tokens)


def test_seeded_inputs_narrow_until_the_model_runs(verify, tmp_path):
    m = Model()
    m.output(m.Gather(m.weight(2, 4), m.input("kind", [64], np.int64)), m.Log(m.input("x", [64])))
    verify(m, "-o", tmp_path)
    assert np.isfinite(np.load(tmp_path / "ref/output_1.npy")).all()


def test_each_output_is_held_against_its_expected_file(verify, tmp_path):
    x = np.arange(32, dtype=np.float32)
    special, large = np.where(x == 3, np.nan, np.where(x == 5, np.inf, x)), 2**60 + np.arange(32)
    cases = [
        (x, x + np.float32(0.002), True),
        (x, x + np.float32(0.004), False),
        (special, special, True),
        (special, np.roll(special, 1), False),
        (special, np.where(x == 5, -np.inf, special), False),
        (x, special, False),
        (x, x.reshape(4, 8), False),
        (x, x.astype(np.float64), False),
        (large, large, True),
        (large, large + 1, False),
    ]
    m = Model()
    m.output(*(m.Identity(m.input(f"x{i}", given)) for i, (given, _, _) in enumerate(cases)))
    (tmp_path / "wanted").mkdir()
    inputs = save_inputs(m.feeds, tmp_path)
    wanted = save_inputs([want for _, want, _ in cases], tmp_path / "wanted")
    report = verify(m, *inputs, "--expect", *wanted[:4], "--expect", *wanted[4:], agrees=False)
    assert [output["agrees"] for output in report["outputs"]] == [case[2] for case in cases]
    assert report["agrees_with_ref"]
    assert "agrees with ref, but not with the expected files" in report["report"]


def test_a_given_tolerance_reaches_quantized_outputs(verify, tmp_path):
    m = byte_convolutions()
    [exact] = run(m)
    np.save(tmp_path / "off.npy", exact ^ 1)
    files = (*save_inputs(m.feeds, tmp_path), "--expect", tmp_path / "off.npy")
    assert verify(m, *files, agrees=False)["outputs"][0]["error"] == 1
    verify(m, *files, "--tolerance", "0.02")


def test_names_and_paths_stay_text(plant, tmp_path):
    name = "second\x1b[2J'\"; touch pwned */"
    path = convolutions(middle=name).save(tmp_path / "-a b'$(touch pwned).onnx")
    plant("/* second", PADDING)
    result = nnweld("verify", "--target", "portable", "--", path.name, status=1, cwd=tmp_path)
    assert name.replace("\x1b", "\\x1b") in result.stdout
    assert result.stdout.splitlines()[-1].startswith("MISMATCH: ")
    assert not (tmp_path / "pwned").exists()


@pytest.mark.parametrize(
    ("variables", "options", "status", "words"),
    [
        ({"CC": "no-such-cc -O1"}, [], 1, "cannot start the compiler 'no-such-cc'"),
        ({"CC": "true"}, [], 1, "made no program"),
        ({"CC": "cc; touch x"}, [], 2, "CC is not a list of plain words"),
        ({"CFLAGS": "$(touch x)"}, [], 2, "CFLAGS is not a list of plain words"),
        ({"LDFLAGS": "-lno-such-library"}, [], 1, "does not build"),
        ({"TMPDIR": "/no/such/folder"}, [], 1, "set TMPDIR"),
        ({}, ["--target", "wasm"], 1, "add --runner"),
        ({}, ["--target", "wasm", "--runner", "node"], 1, "needs clang --target=wasm32-wasi"),
        ({}, ["--runner", "no-such-runner"], 1, "cannot start the runner 'no-such-runner'"),
        ({}, ["--runner", "false"], 1, "exited with status 1"),
        ({}, ["--runner", "echo"], 1, "did not write"),
        ({}, ["--seed", "1.5"], 2, "a whole number"),
        ({}, ["--tolerance", "nan"], 2, "a number from 0 to 1"),
        ({}, ["input_0.npy", "--seed", "1"], 2, "leave out one"),
        ({}, ["--expect", "input_0.npy"], 2, "needs the inputs"),
        ({}, ["input_0.npy", "--expect", "input_0.npy", "input_0.npy"], 1, "give one for each"),
    ],
)
def test_a_failure_says_what_to_do(variables, options, status, words, tmp_path, monkeypatch):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    m = negation()
    save_inputs(m.feeds, tmp_path)
    arguments = (model_path(m, tmp_path), "--target", "portable", "-o", "kept", *options)
    result = nnweld("verify", *arguments, status=status, cwd=tmp_path)
    assert words in result.stderr
    assert result.stdout == ""
    assert sorted(path.name for path in tmp_path.glob("[kx]*")) == []


def test_a_crash_is_reported(plant, tmp_path):
    plant("/* Neg", (CALL, "__builtin_trap();"))
    result = nnweld("verify", model_path(negation(), tmp_path), "--target", "portable", status=1)
    assert "the generated program crashed" in result.stderr


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_ends_the_compiler_and_leaves_nothing(number, scratch, tmp_path, monkeypatch):
    monkeypatch.setenv("CC", "sh -c 'echo started; exec sleep 600'")
    with subprocess.Popen(
        [PROGRAM, "verify", model_path(negation(), tmp_path)],
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
    ) as process:
        assert b"started\n" in iter(process.stderr.readline, b"")
        assert len(list(scratch.iterdir())) == 1
        process.send_signal(number)
        process.communicate(timeout=60)
    assert process.returncode == -number


@pytest.mark.parametrize("name", ["aarch64-max", "wasm", "cortex-m4"])
def test_a_fault_is_named_on_another_machine(name, plant, verify, tmp_path, monkeypatch):
    [machine] = [machine for machine in MACHINES if machine.name == name]
    require_tool(machine.emulator)
    monkeypatch.setenv("TMPDIR", str(tmp_path))  # Semihosting takes no spaces.
    plant("/* second", PADDING, require_tool(machine.compiler), *machine.flags)
    runner = shlex.join(map(str, machine.runner))
    report = verify(convolutions(), "--target", machine.target, "--runner", runner, agrees=False)
    assert report["divergence"]["nodes"] == ["second", "relu1"]


@thorough
def test_acl_may_be_a_step_off_in_each_layer_but_no_more(plant, verify, monkeypatch):
    compiler = (require_tool(ACL_COMPILER), f"--sysroot={sysroot()}", "-O0")
    runner = shlex.join([require_tool("qemu-aarch64"), "-cpu", "cortex-a72", "-L", str(sysroot())])
    options = ("--target", "acl-neon", "--runner", runner)
    monkeypatch.setenv("CXX", shlex.join(compiler))
    verify(byte_convolutions(), *options)
    plant(
        "second",
        (r"strides\(1, 1, \{1, 1\}", "strides(1, 1, {2, 0}"),
        *compiler,
        variable="CXX",
    )
    assert verify(byte_convolutions(), *options, agrees=False)["divergence"]["nodes"] == ["second"]
