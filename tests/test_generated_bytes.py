"""The 8-bit vector kernels in generated code: no warning, exact, and VNNI only where it serves."""

from pathlib import Path

import numpy as np
import pytest
from support.compare import assert_outputs
from support.generated import WARNINGS, affine, generate
from support.model import Model
from support.oracle import oracle
from support.program import build_generated, load_outputs, run_generated, save_inputs
from support.tools import ROOT, execute, require_target, require_tool


def separable() -> Model:
    """A full, a depthwise and a pointwise convolution, and a pool."""
    m = Model()
    random = np.random.default_rng(0)
    x = m.input("x", (1, 3, 8, 9), np.uint8)
    data, scale = (np.float32(0.05), np.uint8(120)), np.float32(0.003)
    layers = ((19, 3, 3, 3), 1, 128), ((19, 1, 3, 3), 19, 131), ((21, 19, 1, 1), 1, 131)
    for shape, group, zero_point in layers:
        weights = random.integers(0, 256, shape, np.uint8)
        x = m.QLinearConv(x, *data, weights, scale, np.uint8(zero_point), *data, group=group)
    return m.output(m.MaxPool(x, kernel_shape=[2, 2]))


@pytest.mark.parametrize(
    ("target", "cc", "flags"),
    [
        ("portable", "gcc", ("-std=c99", "-pedantic-errors", *WARNINGS)),
        ("portable", "tcc", ("-Wall", "-Werror")),
        ("x86-64", "clang", ("-O0", *WARNINGS)),
    ],
)
def test_values(target: str, cc: str, flags: tuple[str, ...]) -> None:
    require_target(target)
    model = separable()
    assert_outputs(run_generated(model, "--target", target, cc=cc, flags=flags), oracle(model))


def test_avx512_is_right_with_and_without_vnni(tmp_path: Path) -> None:
    require_target("x86-64")
    require_tool("bochs")
    model = separable()
    program = build_generated(model, tmp_path, "--target", "avx512")
    inputs = save_inputs(model.feeds, tmp_path)
    for name, options in (("plain", ()), ("vnni", ("--cpu", "icelake"))):
        out = tmp_path / name
        execute(ROOT / "tests" / "rigs" / "run-avx512", *options, program, "-o", out, *inputs)
        assert_outputs(load_outputs(out), oracle(model))


def test_only_integer_products_bring_vnni(tmp_path: Path) -> None:
    for model, wanted in ((separable(), True), (affine(), False)):
        out = generate(model, tmp_path, "--target", "x86-64")
        assert (out / "net_avx512vnni.c").exists() == wanted
