"""The layers of the Arm Compute Library, on the real library, against `ref`."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from support import Model, assert_close, inspect, run
from support.acl import compile_cxx, generate, run_on_acl, thorough
from support.acl_operators import BYTE_CASES, FLOAT_CASES
from support.quantized import BYTES, Dice

# ACL rounds in its own way. But a mean must lean to neither side.
STEPS, BIAS = 1, 0.6


def add_cases(m: Model | Dice, cases: Sequence[Callable[..., Any]]) -> list[str]:
    """Returns a label for each output."""
    labels = []
    for case in cases:
        for index, output in enumerate(case(m)):
            m.output(output)
            labels.append(f"{case.__name__} {index}")
    return labels


def floats(cases: Sequence[Callable[..., Any]] = FLOAT_CASES) -> tuple[Model, list[str]]:
    m = Model()
    return m, add_cases(m, cases)


def bytes_of_both_types(cases: Sequence[Callable[..., Any]] = BYTE_CASES) -> tuple[Dice, list[str]]:
    m, labels = Dice(None), []
    for m.dtype in BYTES:
        labels += [f"{m.dtype.__name__} {label}" for label in add_cases(m, cases)]
    return m, labels


def check_on_acl(m: Model | Dice, labels: list[str], folder: Path, target: str) -> None:
    faults = []
    results = zip(run_on_acl(m, folder, target), run(m, "--backend", "ref"), labels, strict=True)
    for got, want, label in results:
        try:
            if isinstance(m, Dice):
                assert (got.dtype, got.shape) == (want.dtype, want.shape)
                errors = got.astype(int) - want
                assert np.abs(errors).max() <= STEPS
                assert "means" not in label or abs(errors.mean()) <= BIAS
            else:
                assert_close(got, want)
        except AssertionError:
            faults.append(f"{label} is off by {np.abs(got.astype(float) - want).max():g}")
    assert not faults, "\n".join(faults)


@pytest.mark.parametrize("build", [floats, bytes_of_both_types])
def test_acl_computes_every_case_itself(build: Callable[..., Any]) -> None:
    steps = inspect(build()[0], "--target", "acl-neon")["steps"]
    assert [(step["kernel"], step["nodes"]) for step in steps if step["backend"] != "acl"] == []


@pytest.mark.parametrize("dtype", BYTES)
def test_a_product_of_bytes_that_wraps_around_is_left_to_the_host(dtype: Any) -> None:
    m = Model()
    m.output(m.MatMul(m.input("x", [1, 3], dtype), m.random(3, 2, dtype=dtype)))
    assert [step["backend"] for step in inspect(m, "--target", "acl-neon")["steps"]] == ["cpu"]


@pytest.mark.parametrize("build", [floats, bytes_of_both_types])
def test_neon(build: Callable[..., Any], tmp_path: Path) -> None:
    check_on_acl(*build(), tmp_path, "acl-neon")


@pytest.mark.parametrize("build", [floats, bytes_of_both_types])
def test_opencl_builds(build: Callable[..., Any], tmp_path: Path) -> None:
    compile_cxx("-fsyntax-only", generate(build()[0], tmp_path, "acl-cl") / "net.cpp")


@thorough
@pytest.mark.parametrize("case", [*FLOAT_CASES, *BYTE_CASES], ids=lambda case: case.__name__)
def test_opencl(case: Callable[..., Any], tmp_path: Path) -> None:
    build = floats if case in FLOAT_CASES else bytes_of_both_types
    check_on_acl(*build([case]), tmp_path, "acl-cl")
