"""The class for the Arm Compute Library: its files, its interface, and its steps on the host."""

import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from support import (
    ROOT,
    Model,
    assert_outputs,
    execute,
    inspect,
    model_path,
    nnweld,
    require_tool,
    run,
)
from support.acl import COMPILER, build, compile_cxx, emulate, generate, run_on_acl, thorough
from support.acl_operators import conv, fed


def counter(factor: float = 2.0) -> Model:
    m = Model()
    step, index = m.input('a "step" */ $@%s', [3]), m.input("index", np.array([0]))
    (total,) = m.Add(
        m.input("total", [3]), m.Mul(step, factor), name='"?" */\n\\', outputs=["next"]
    )
    return m.output(*m.Gather(total, index, name="pick", outputs=["picked"]), total)


COUNTER = ("--name", "counter", "--state", "next=total")


def test_the_interface(tmp_path: Path) -> None:
    (tmp_path / "other").mkdir()
    other = generate(counter(3.0), tmp_path / "other", "acl-neon", *COUNTER) / "counter.weights"
    out = generate(counter(), tmp_path, "acl-neon", *COUNTER)
    weights = (out / "counter.weights").read_bytes()
    wrong = {
        "cut": weights[:-1],
        "long": weights + b"0",
        "empty": b"",
        "newer": weights[:8] + b"\2" + weights[9:],
    }
    for name, content in wrong.items():
        (tmp_path / name).write_bytes(content)
    program = build(out, "acl-neon", ROOT / "tests/programs/acl_class.cpp")
    files = [
        out / "counter.weights",
        tmp_path / "missing",
        *(tmp_path / name for name in wrong),
        other,
    ]
    lines = emulate(program, "acl-neon", *files).splitlines()
    assert lines[:5] == ["4", "8", "4", "1 1 1", "128"]
    assert [line.partition(";")[0] for line in lines[5:]] == [
        "an index is out of range in 'pick'",
        "no input or output has the name 'nothing'",
        "no input or output has the index 1",
        f"cannot read '{tmp_path}/missing': No such file or directory",
        f"the weights have {len(weights) - 1} bytes, not {len(weights)}",
        f"the weights have {len(weights) + 1} bytes, not {len(weights)}",
        "these are not weights of nnweld's",
        "the weights are of another version of nnweld",
        "the weights are of another model, or of other options",
    ]


@thorough
def test_a_layer_that_acl_rejects_is_named(tmp_path: Path) -> None:
    m = Model()
    m.output(m.Relu(fed(m, 3), name="gate"))
    out = generate(m, tmp_path, "acl-neon", "--main")
    source = out / "net.cpp"
    source.write_text(source.read_text().replace("Type::F32", "Type::S32"))
    arguments = ["--weights", out / "net.weights", "-o", tmp_path, tmp_path / "x.npy"]
    said = emulate(build(out, "acl-neon"), "acl-neon", *arguments, status=1)
    assert "error: the Arm Compute Library rejects step 1, 'gate': " in said


def beyond_acl() -> Model:
    """Layers on both sides of steps on the host, in a loop too."""
    m = Model()
    x = conv(m, fed(m, 1, 3, 1, 7), 5, 3, 1, 1, name="before")
    x = conv(m, x, 5, 1, 1, 3, group=5, name="one_row")
    x = m.Erf(m.Mul(conv(m, x, 4, 5, 1, 1, pads=[1, 0, 0, 2], name="padded"), 0.1), name="erf")
    x = m.Reshape(conv(m, x, 6, 4, 1, 1, name="after"), [6, 2, 7])
    x = m.LayerNormalization(m.MatMul(x, fed(m, 7, 3), name="dynamic"), m.weight(3), name="norm")
    return m.output(
        m.NonZero(m.Relu(x)),
        m.GRU(x, m.weight(1, 12, 3), m.weight(1, 12, 4), hidden_size=4, name="loop"),
    )


def test_what_acl_cannot_do_runs_on_the_host(tmp_path: Path) -> None:
    m = beyond_acl()
    steps = inspect(m, "--target", "acl-neon")["steps"]
    places = {(node, step["backend"]) for step in steps for node in step["nodes"]}
    assert {(node, "cpu") for node in ("one_row", "padded", "erf", "dynamic", "norm")} <= places
    assert {(node, "acl") for node in ("before", "after", "loop")} <= places
    assert "while" in [step["kernel"] for step in steps]
    assert_outputs(run_on_acl(m, tmp_path, "acl-neon"), run(m, "--backend", "ref"))


def test_every_kernel_that_the_host_may_need_is_cxx_too(tmp_path: Path) -> None:
    host = (generate(beyond_acl(), tmp_path, "acl-neon") / "net_host.cpp").read_text()
    call = re.compile(r"typedef struct \{[^}]*\} nw_call;")
    contract = shutil.copytree(ROOT / "src/kernel", tmp_path / "kernel") / "contract.h"
    contract.write_text(call.sub(call.findall(host)[0], contract.read_text()))
    headers = [
        ROOT / "src/backend/acl/cxx/address.hpp",
        *(f"kernel/{kind}/all.h" for kind in ("generic", "f32", "i8")),
    ]
    (tmp_path / "all.cpp").write_text("".join(f'#include "{header}"\n' for header in headers))
    layers = [
        '-DNW_VECTOR_LAYER="kernel/simd/aarch64.h"',
        '-DNW_INTEGER_LAYER="kernel/simd/integer/aarch64.h"',
    ]
    execute(
        require_tool(COMPILER),
        "-std=c++17",
        "-fsyntax-only",
        "-I",
        tmp_path,
        *layers,
        tmp_path / "all.cpp",
    )


def kernels_of(m: Model) -> list[str]:
    steps = inspect(m, "--target", "acl-neon")["steps"]
    return [step["kernel"] for step in steps if step["kernel"] != "transfer"]


@pytest.mark.parametrize(("channels", "joins"), [(16, []), (10, ["ConcatenateLayer"])])
def test_a_concat_of_whole_vectors_is_no_layer(channels: int, joins: list[str]) -> None:
    m = Model()
    x = m.Relu(conv(m, fed(m, 1, 3, 6, 6), channels, 3, 3, 3))
    parts = [m.MaxPool(x, kernel_shape=[3, 3]), conv(m, x, 16, channels, 3, 3)]
    m.output(conv(m, m.Concat(*parts, axis=1), 5, channels + 16, 1, 1))
    layers = ["ConvolutionLayer", "PoolingLayer", "ConvolutionLayer", *joins, "ConvolutionLayer"]
    assert kernels_of(m) == ["Permute", *layers, "Permute"]


def test_what_is_wrong_on_opencl_goes_to_the_host() -> None:
    m = Model()
    x = fed(m, 2, 3, 5, 4)
    m.output(m.AveragePool(x, kernel_shape=[3, 2], pads=[2, 0, 0, 1], count_include_pad=1))
    m.output(m.Pad(x, [0, 0, 0, 0, 1, 0, 0, 0]))
    m.output(m.Pad(fed(m, 1, 4), [1, 0, 0, 0]))
    m.output(conv(m, fed(m, 1, 3, 1, 4), 5, 3, 3, 3, pads=[1, 1, 1, 1]))
    assert not {"PoolingLayer", "PadLayer", "ConvolutionLayer"} & set(kernels_of(m))


def test_multiply_adds_go_to_the_layers_that_multiply() -> None:
    m = Model()
    x = fed(m, 1, 4, 5, 5)
    m.output(m.Relu(m.Add(conv(m, x, 4, 2, 1, 1, group=2), x)))
    steps = inspect(m, "--target", "acl-neon")["steps"]
    assert [(step["kernel"], step["macs"]) for step in steps if step["macs"]] == [
        ("ConvolutionLayer", 100)
    ] * 2


@pytest.mark.parametrize(
    ("name", "source"), [("model", "model_main.cpp"), ("weights", "weights.cpp")]
)
def test_the_class_may_have_the_name_of_a_variable(name: str, source: str, tmp_path: Path) -> None:
    out = generate(counter(), tmp_path, "acl-neon", "--name", name, "--main")
    compile_cxx("-fsyntax-only", out / source)


def test_a_node_can_be_placed_on_the_host() -> None:
    steps = inspect(counter(), "--target", "acl-cl", "--place", "Mul=cpu")["steps"]
    assert [step["backend"] for step in steps if "Mul_0" in step["nodes"]] == ["cpu"]


def test_each_constant_is_written_once(tmp_path: Path) -> None:
    m = Model()
    shared = m.weight(64, 64)
    m.weight(1000)
    m.output(m.MatMul(m.Sqrt(m.MatMul(fed(m, 2, 64), shared)), shared))
    assert (generate(m, tmp_path, "acl-cl") / "net.weights").stat().st_size == 64 + 64 * 64 * 4


def test_no_file_of_other_options_is_left(tmp_path: Path) -> None:
    def files(m: Model, target: str, *options: str) -> set[str]:
        return {path.name for path in generate(m, tmp_path, target, *options).iterdir()}

    m = Model()
    m.output(m.Relu(fed(m, 3)))
    in_c = files(m, "portable", "--main")
    least = {"net.h", "net.cpp", "net.weights", "net_compat.h", "net_support.h"}
    assert files(beyond_acl(), "acl-neon", "--main") == least | {"net_host.cpp", "net_main.cpp"}
    assert files(m, "acl-cl") == least
    assert files(m, "portable", "--main") == in_c


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["compile", "--weights", "embed"], "reads its weights from a file"),
        (["compile", "--name", "run"], "cannot have the name 'run'"),
        (["compile", "--max-memory", "9999"], "has one plan"),
        (["inspect", "--optimize", "memory"], "has one plan"),
        (["inspect", "--place", "Mul=opencl"], "cannot use the back end opencl"),
        (["bench"], "only writes source code"),
    ],
)
def test_refusals(words: list[str], message: str, tmp_path: Path) -> None:
    model = model_path(counter(), tmp_path)
    assert message in nnweld(*words, model, "--target", "acl-neon", status=1, cwd=tmp_path).stderr
    assert list(tmp_path.iterdir()) == [model]
