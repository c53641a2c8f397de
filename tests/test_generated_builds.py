"""Generated code builds without a warning, and is right, with each compiler and processor."""

import re
from pathlib import Path

import numpy as np
import pytest
from support.compare import assert_outputs
from support.generated import SANITIZERS, WARNINGS, affine, generate, medley, sources_in
from support.model import Model
from support.oracle import oracle
from support.program import STRICT_FLAGS, build_generated, load_outputs, run_generated, save_inputs
from support.tools import ROOT, execute, require_target, require_tool, runs_here

ISO_C99 = ("-std=c99", "-pedantic-errors", *WARNINGS)


@pytest.mark.parametrize(
    ("target", "weights", "cc", "flags"),
    [
        ("native", "file", "gcc", SANITIZERS),
        ("portable", "embed", "gcc", ("-O2", *ISO_C99)),
        ("portable", "file", "clang", ("-O0", *ISO_C99)),
        ("portable", "embed", "gcc", SANITIZERS),
        ("portable", "embed", "tcc", ("-Wall", "-Werror")),
        ("avx2", "embed", "gcc", ("-flto", *STRICT_FLAGS)),
        ("x86-64", "file", "gcc", ("-O0", *WARNINGS)),
        ("x86-64", "embed", "clang", ("-flto", *STRICT_FLAGS)),
    ],
    ids=lambda value: value if isinstance(value, str) else value[0],
)
def test_values(target: str, weights: str, cc: str, flags: tuple[str, ...]) -> None:
    require_target(target)
    model = medley()
    got = run_generated(model, "--target", target, "--weights", weights, cc=cc, flags=flags)
    assert_outputs(got, oracle(model))


@pytest.fixture(scope="module")
def program_for_any_x86(tmp_path_factory: pytest.TempPathFactory) -> Path:
    require_target("x86-64")
    return build_generated(medley(), tmp_path_factory.mktemp("x86"), "--target", "x86-64")


@pytest.mark.parametrize(
    ("processor", "isa"), [("qemu64", "sse2"), ("Nehalem", "sse2"), ("Haswell", "avx2")]
)
def test_x86_64_picks_its_kernels(
    program_for_any_x86: Path, tmp_path: Path, processor: str, isa: str
) -> None:
    model, trace = medley(), tmp_path / "trace"
    qemu = (require_tool("qemu-x86_64"), "-cpu", processor, "-d", "in_asm", "-D", trace)
    execute(*qemu, program_for_any_x86, "-o", tmp_path, *save_inputs(model.feeds, tmp_path))
    assert_outputs(load_outputs(tmp_path), oracle(model))
    assert set(re.findall(r"IN: \w+_steps_(\w+)", trace.read_text())) == {isa}


def test_x86_64_is_right_with_avx512(program_for_any_x86: Path, tmp_path: Path) -> None:
    model = medley()
    runner = []
    if not runs_here("avx512"):
        require_tool("bochs")
        runner = [ROOT / "tests" / "rigs" / "run-avx512"]
    execute(*runner, program_for_any_x86, "-o", tmp_path, *save_inputs(model.feeds, tmp_path))
    assert_outputs(load_outputs(tmp_path), oracle(model))


@pytest.mark.parametrize(("target", "processor"), [("avx2", "Nehalem"), ("avx512", "Haswell")])
def test_an_older_processor_is_refused(tmp_path: Path, target: str, processor: str) -> None:
    require_target("x86-64")
    model = affine()
    program = build_generated(model, tmp_path, "--target", target, flags=WARNINGS)
    qemu = (require_tool("qemu-x86_64"), "-cpu", processor)
    result = execute(*qemu, program, "-o", tmp_path, *save_inputs(model.feeds, tmp_path), status=1)
    assert "processor" in result.stderr


def test_portable_has_no_extension(tmp_path: Path) -> None:
    out = generate(medley(), tmp_path, "--target", "portable")
    for path in out.iterdir():
        text = re.sub(r"#ifdef \w+_SECTION\n.*", "", path.read_text("ascii"))  # On request only.
        assert not re.search(r"__(?!cplusplus)|\basm\b|[Pp]ragma|intrin", text), path.name


def test_portable_weights_may_hold_any_bytes(tmp_path: Path) -> None:
    """Long runs with no zero byte, and with nothing else, in strings that keep their ends."""
    m = Model()
    weights = np.repeat(np.array([7, 0, 255, 34, 92, 63], np.uint8), 5000)
    m.output(m.BitwiseXor(m.input("x", [weights.size], np.uint8), weights))
    out = generate(m, tmp_path, "--target", "portable")
    execute(require_tool("gcc"), *ISO_C99, "-Wc++-compat", "-fsyntax-only", out / "net_weights_0.c")
    assert_outputs(run_generated(m, "--target", "portable", flags=ISO_C99), [m.feeds[0] ^ weights])


@pytest.mark.parametrize("target", ["portable", "avx512"])
def test_no_writable_data_no_large_frame_and_only_its_own_symbols(
    tmp_path: Path, target: str
) -> None:
    require_target("portable" if target == "portable" else "x86-64")
    out = generate(medley(), tmp_path, "--target", target)
    flags = ("-O2", "-fPIC", "-Werror=stack-usage=32768")
    execute(require_tool("gcc"), *flags, "-c", *sources_in(out), cwd=tmp_path)
    listing = execute(require_tool("nm"), "-P", *tmp_path.glob("*.o")).stdout
    symbols = re.findall(r"^(\S+) (\w)\b", listing, re.MULTILINE)
    assert {kind for _, kind in symbols} <= set("TtRrU")
    assert all(name.startswith("net_") for name, kind in symbols if kind in "TR")
    assert not {name for name, _ in symbols} & {"malloc", "calloc", "free", "printf", "abort"}


@pytest.mark.parametrize("op", ["Relu", "Neg", "Erf", "Softplus", "Softmax", "Transpose", "Not"])
def test_a_lone_operator_leaves_nothing_unused(tmp_path: Path, op: str) -> None:
    require_target("x86-64")
    m = Model()
    m.output(m.node(op, m.input("x", (3, 37), np.bool_ if op == "Not" else np.float32)))
    out = generate(m, tmp_path, "--target", "avx2")
    execute(require_tool("clang"), *WARNINGS, "-Wunused-macros", "-fsyntax-only", *sources_in(out))


def test_it_holds_only_the_kernels_and_functions_that_it_uses(tmp_path: Path) -> None:
    m = Model()
    m.output(m.Sin(m.input("x", (5,))))
    text = (generate(m, tmp_path, "--target", "portable") / "net_portable.c").read_text()
    functions = set(re.findall(r"case (NW_FN_\w+):", text))
    assert functions - {"NW_FN_IDENTITY"} == {"NW_FN_SIN"}
    assert not re.search(r"nw_\w*(conv|pool|gemm|matmul|softmax|gather)", text)
    assert not re.search(r"\b(cos|erfc?|pow)f?\(", text)


@pytest.mark.parametrize("cc", ["gcc", "tcc"])
def test_float_parameters_are_exact(cc: str) -> None:
    limits = np.finfo(np.float32)
    extremes = [float(limits.max), float(limits.smallest_subnormal), -np.inf, np.nan]
    slopes = [0.1, 1 / 3, 16777215.0, 1e10, *extremes]
    m = Model()
    x = m.input("x", np.array([-1, 2], np.float32))
    m.output(*(m.LeakyRelu(x, alpha=slope) for slope in slopes))
    got = run_generated(m, "--target", "portable", cc=cc, flags=WARNINGS)
    np.testing.assert_array_equal(got, np.array([[-slope, 2] for slope in slopes], np.float32))


@pytest.mark.parametrize(
    ("target", "weights"), [("portable", "embed"), ("native", "embed"), ("native", "file")]
)
@pytest.mark.parametrize("lacks", ["weights", "steps", "inputs", "elements"])
def test_degenerate_models(target: str, weights: str, lacks: str) -> None:
    m = Model()
    if lacks == "inputs":
        m.output(m.Neg(m.weight(2, 3)))
    elif lacks == "elements":
        m.output(m.Neg(m.Slice(m.input("x", (2, 3)), [1], [1])))
    else:
        x = m.input("x", ())
        m.output(x if lacks == "steps" else m.Neg(x))
    flags = ISO_C99 if target == "portable" else WARNINGS
    got = run_generated(m, "--target", target, "--weights", weights, flags=flags)
    assert_outputs(got, oracle(m))
