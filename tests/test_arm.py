"""What is particular to Arm: the choice of kernels, the compilers' flags, and NEON's gaps."""

import re
from pathlib import Path

import numpy as np
import pytest
from support import Model, assert_outputs, build_generated, execute, oracle, require_tool
from support.generated import WARNINGS, affine, generate
from support.program import STRICT_FLAGS, load_outputs, run_generated, save_inputs

GCC = {"aarch64": "aarch64-linux-gnu-gcc", "armv7": "arm-linux-gnueabihf-gcc"}
QEMU = {"aarch64": "qemu-aarch64", "armv7": "qemu-arm"}


def mixed() -> Model:
    """An 8-bit product that meets every tile and is worth two threads, and then floats."""
    m = Model()
    weights = np.random.default_rng(0).integers(0, 256, (156, 150), np.uint8)
    sums = m.MatMulInteger(m.input("x", (141, 156), np.uint8), weights, np.uint8(120), np.uint8(9))
    return m.output(sums, m.Tanh(m.input("y", (3, 7))))


def run_traced(program: Path, model: Model, folder: Path, processor: str) -> str:
    """Checks the outputs, and gives the emulator's list of the code that ran."""
    qemu = (require_tool("qemu-aarch64"), "-cpu", processor, "-d", "in_asm", "-D", folder / "trace")
    execute(*qemu, program, "-o", folder, *save_inputs(model.feeds, folder))
    assert_outputs(load_outputs(folder), oracle(model))
    return (folder / "trace").read_text()


@pytest.mark.parametrize(
    ("cc", "flags"),
    [(GCC["aarch64"], STRICT_FLAGS), ("clang", ("--target=aarch64-linux-gnu", "-O0", *WARNINGS))],
    ids=["gcc", "clang"],
)
def test_aarch64_picks_its_kernels(tmp_path: Path, cc: str, flags: tuple[str, ...]) -> None:
    require_tool(GCC["aarch64"])
    model, options = mixed(), ("--target", "aarch64", "--threads", "2")
    program = build_generated(model, tmp_path, *options, cc=cc, flags=("-static", *flags))
    for processor, isa in (("max", "i8mm"), ("cortex-a76", "dotprod"), ("cortex-a53", "aarch64")):
        trace = run_traced(program, model, tmp_path, processor)
        assert set(re.findall(r"IN: \w+_steps_([a-z]\w+)", trace)) == {isa}


@pytest.mark.parametrize(
    ("target", "base", "variants"),
    [("aarch64", "aarch64", {"dotprod", "i8mm"}), ("avx512", "avx512", {"avx512vnni"})],
)
def test_variants_hold_only_integer_products(
    tmp_path: Path, target: str, base: str, variants: set[str]
) -> None:
    def holding(out: Path, word: str) -> set[str]:
        return {path.stem[4:] for path in out.glob("net_*.c") if word in path.read_text()}

    out = generate(mixed(), tmp_path, "--target", target)
    assert holding(out, "nw_gemm_i8(") == {base, *variants}
    assert holding(out, "nw_chain_f32(") == {base}
    assert holding(generate(affine(), tmp_path, "--target", target), "net_steps_") == {base}


@pytest.mark.parametrize(
    ("target", "cc", "flags"),
    [
        ("aarch64", GCC["aarch64"], ("-march=armv8.5-a",)),
        ("armv7", GCC["armv7"], ("-mfpu=neon-vfpv4",)),
        ("armv7", "clang", ("--target=arm-linux-gnueabihf", "-mfpu=neon-vfpv4")),
    ],
)
def test_flags_of_the_user(target: str, cc: str, flags: tuple[str, ...]) -> None:
    require_tool(GCC[target])
    model, runner = mixed(), [require_tool(QEMU[target]), "-cpu", "max"]
    options = ("--target", target, "--threads", "2")
    flags = ("-static", *WARNINGS, *flags)
    assert_outputs(run_generated(model, *options, cc=cc, flags=flags, runner=runner), oracle(model))


def test_armv7_refuses_a_processor_without_vfpv4(tmp_path: Path) -> None:
    model, flags = affine(), ("-static", *WARNINGS)
    program = build_generated(model, tmp_path, "--target", "armv7", cc=GCC["armv7"], flags=flags)
    qemu = (require_tool("qemu-arm"), "-cpu", "cortex-a9")
    result = execute(*qemu, program, "-o", tmp_path, *save_inputs(model.feeds, tmp_path), status=1)
    assert "processor" in result.stderr


def test_a_model_beyond_32_bits_does_not_build(tmp_path: Path) -> None:
    m = Model()
    m.output(m.Relu(m.input("x", (1,))))
    m.graph.input[0].type.tensor_type.shape.dim[0].dim_param = "length"
    out = generate(m, tmp_path, "--target", "portable", "--shape", "x=600000000")
    execute(require_tool(GCC["aarch64"]), "-fsyntax-only", out / "net.c")
    result = execute(require_tool(GCC["armv7"]), "-fsyntax-only", out / "net.c", status=1)
    assert "64-bit addresses" in result.stderr


@pytest.mark.parametrize("target", GCC)
def test_special_values_and_exact_arithmetic(target: str) -> None:
    m = Model()
    x, y = m.input("x", (9,)), m.input("y", (9,))
    m.output(m.Div(x, y), m.Sqrt(x), m.Max(x, y), m.Min(x, y), m.Clip(x, 1.0, 7.0))
    a = np.array([6, 49, 0, np.inf, np.nan, 1, 3e38, -4, 2], np.float32)
    b = np.array([3, 7, 0, 2, 1, np.nan, 3e38, np.inf, 0], np.float32)
    flags, runner = ("-static", *STRICT_FLAGS), [require_tool(QEMU[target])]
    got = run_generated(
        m, "--target", target, inputs=[a, b], cc=GCC[target], flags=flags, runner=runner
    )
    with np.errstate(all="ignore"):
        want = [a / b, np.sqrt(a), np.maximum(a, b), np.minimum(a, b), np.clip(a, 1, 7)]
    np.testing.assert_array_equal(got, want)
