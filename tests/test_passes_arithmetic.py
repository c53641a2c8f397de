"""Constant scales and shifts merge, and fold into the weights beside them."""

from collections.abc import Callable

import numpy as np
import pytest
from support.model import Model
from support.passes import conv, rewritten, rewritten_inside, start
from support.program import check

Build = Callable[[Model, str], str]


def per_channel(m: Model, channels: int = 4) -> str:
    return m.weight(channels, 1, 1, positive=True)


def batch_norm(m: Model, x: str, channels: int) -> str:
    scale, bias, mean = (m.weight(channels) for _ in range(3))
    y: str = m.BatchNormalization(x, scale, bias, mean, m.weight(channels, positive=True))
    return y


MERGED: dict[str, tuple[Build, str]] = {
    "adds": (lambda m, x: m.Add(2.0, m.Sub(m.Add(x, per_channel(m)), 0.5)), "add"),
    "multiplies": (lambda m, x: m.Div(m.Mul(per_channel(m), m.Mul(x, 3.0)), 7.0), "multiply"),
    "add sinks": (
        lambda m, x: m.Add(m.Mul(m.Add(m.Mul(x, 2.0), per_channel(m)), per_channel(m)), 1.0),
        "multiply add",
    ),
    "constant minus": (lambda m, x: m.Mul(m.Sub(per_channel(m), x), 3.0), "multiply add"),
    "minus twice": (lambda m, x: m.Sub(1.0, m.Sub(per_channel(m), x)), "add"),
    "negated sum": (lambda m, x: m.Neg(m.Add(x, 2.0)), "subtract"),
    "identities": (lambda m, x: m.Exp(m.Div(m.Sub(m.Add(m.Mul(x, 1.0), 0.0), 0.0), 1.0)), "exp"),
    "inverses": (lambda m, x: m.Exp(m.Div(m.Mul(x, 4.0), 4.0)), "exp"),
}

KEPT: dict[str, tuple[Build, str]] = {
    "constant over": (lambda m, x: m.Mul(m.Div(2.0, x), 3.0), "divide multiply"),
    "lone divide": (lambda m, x: m.Div(x, 3.0), "divide"),
    "rounding idiom": (lambda m, x: m.Sub(m.Add(x, 12582912.0), 12582912.0), "add subtract"),
    "large shift": (lambda m, x: m.Mul(m.Sub(x, 5000.0), 0.3), "subtract multiply"),
    "overflow": (lambda m, x: m.Mul(m.Mul(x, 1e10), 1e30), "multiply multiply"),
    "overflow between": (lambda m, x: m.Mul(m.Mul(x, 3e38), 1e-38), "multiply multiply"),
    "underflow": (lambda m, x: m.Mul(m.Mul(x, 1e-10), 1e-30), "multiply multiply"),
    "infinity": (lambda m, x: m.Mul(m.Add(x, 1.0), np.inf), "add multiply"),
    "division by zero": (lambda m, x: m.Div(m.Add(x, 1.0), 0.0), "add divide"),
    "row and column": (
        lambda m, x: m.Mul(m.Mul(x, m.weight(5, 1)), m.weight(6)),
        "multiply multiply",
    ),
    "before floor": (
        lambda m, x: m.Floor(m.Abs(m.Div(m.Add(x, 0.1), 0.3))),
        "add divide abs floor",
    ),
    "before a comparison": (
        lambda m, x: m.Less(m.Mul(m.Mul(x, 0.1), 3.0), 0.3),
        "multiply multiply less",
    ),
}


@pytest.mark.parametrize("case", [*MERGED, *KEPT])
def test_runs_of_arithmetic(case: str) -> None:
    build, expected = (MERGED | KEPT)[case]
    m, x = start(1, 4, 5, 6)
    assert rewritten(m.output(build(m, x))) == expected


def test_integers_are_left_alone() -> None:
    m = Model()
    x = m.input("x", [8], np.int64)
    assert rewritten(m.output(m.Mul(m.Div(x, 2), 2))) == "divide multiply"


def test_a_zero_that_broadcasts_still_gives_its_shape() -> None:
    m, x = start(1, 4)
    assert rewritten(m.output(m.Add(x, np.zeros((3, 4), np.float32)))) == "expand"


def test_a_value_with_two_readers_is_not_merged() -> None:
    m, x = start(8)
    between = m.Mul(x, 2.0)
    assert rewritten(m.output(m.Mul(between, 3.0), between)) == "multiply multiply"


PRODUCTS: dict[str, tuple[Build, str]] = {
    "dense": (conv, "conv"),
    "grouped": (lambda m, x: m.Conv(x, m.weight(4, 2, 3, 3), group=2), "conv"),
    "depthwise": (lambda m, x: m.Conv(x, m.weight(4, 1, 3, 3), m.weight(4), group=4), "conv"),
    "transposed": (
        lambda m, x: m.ConvTranspose(x, m.weight(4, 2, 2, 3), m.weight(4), group=2, strides=[2, 1]),
        "conv_transpose",
    ),
}


@pytest.mark.parametrize("kind", PRODUCTS)
def test_scale_and_shift_fold_into_the_product_before_them(kind: str) -> None:
    build, op = PRODUCTS[kind]
    m, x = start(2, 4, 5, 6)
    y = m.Div(m.Sub(per_channel(m), batch_norm(m, build(m, x), 4)), per_channel(m))
    assert rewritten_inside(m.output(y)) == f"{op}+bias"


@pytest.mark.parametrize("kind", PRODUCTS)
def test_scale_and_shift_fold_into_the_product_after_them(kind: str) -> None:
    build, op = PRODUCTS[kind]
    m, x = start(2, 4, 5, 6)
    m.output(build(m, batch_norm(m, conv(m, x, activation="Relu"), 4)))
    between = "multiply add " if kind == "transposed" else ""
    assert rewritten_inside(m) == f"conv+clamp {between}{op}+bias"


@pytest.mark.parametrize(
    ("op", "expected"), [("Mul", "conv+clamp conv"), ("Add", "conv+clamp add conv")]
)
def test_only_a_scale_passes_into_a_padded_convolution(op: str, expected: str) -> None:
    m, x = start(1, 4, 5, 6)
    y = m.node(op, conv(m, x, activation="Relu"), per_channel(m))
    assert (
        rewritten_inside(m.output(m.Conv(y, m.weight(4, 4, 3, 3), pads=[0, 0, 0, 1]))) == expected
    )


def test_a_dense_layer_takes_arithmetic_from_both_sides() -> None:
    m, x = start(3, 5)
    x = m.Div(m.Sub(x, m.weight(5)), m.weight(5, positive=True))
    y = m.Gemm(x, m.weight(7, 5), m.weight(7), alpha=0.5, beta=2.0, transB=1)
    assert rewritten(m.output(batch_norm(m, y, 7))) == "matmul+bias"


def test_a_shift_stays_before_weights_that_magnify_it() -> None:
    m = Model()
    x = m.input("x", 200 + m.random(3, 2) / 1000)
    assert rewritten(m.output(m.MatMul(m.Sub(x, 200.0), [[999.0], [-999.0]]))) == "subtract matmul"


def test_a_shift_stays_before_batched_weights() -> None:
    m, x = start(2, 3, 5)
    assert rewritten(m.output(m.MatMul(m.Add(x, m.weight(5)), m.weight(2, 5, 4)))) == "add matmul"


def test_a_scale_along_the_width_is_not_one_along_the_channels() -> None:
    m, x = start(1, 4, 4, 4)
    assert rewritten_inside(m.output(m.Mul(conv(m, x), m.weight(4)))) == "conv multiply"


def test_shared_weights_are_neither_changed_nor_stored_twice() -> None:
    m, x = start(3, 5)
    weights = m.weight(5, 5)
    m.output(m.MatMul(m.Tanh(m.Mul(m.MatMul(x, weights), 0.5)), weights))
    assert rewritten(m) == "matmul multiply tanh matmul"


def test_a_product_that_is_an_output_keeps_its_value() -> None:
    m, x = start(3, 5)
    y = m.MatMul(x, m.weight(5, 4))
    assert rewritten(m.output(y, m.Mul(y, 2.0), m.Relu(y))) == "matmul multiply clamp"


def test_weights_that_would_overflow_are_not_scaled() -> None:
    m = Model()
    x = m.input("x", m.random(3, 5) * np.float32(1e-20))
    y = m.MatMul(x, m.random(5, 4) * np.float32(1e20))
    assert rewritten(m.output(m.Mul(y, 1e30))) == "matmul multiply"


def test_a_scale_stays_out_of_a_sum_whose_terms_would_overflow() -> None:
    m = Model()
    y = m.MatMul(m.input("x", np.float32([[4, -3.5]])), np.float32([[1], [1]]))
    assert rewritten(m.output(m.Mul(y, 3e38))) == "matmul multiply"


def test_the_rounding_idiom_stays_out_of_a_bias() -> None:
    m, x = start(3, 5)
    y = m.Sub(m.Add(m.MatMul(x, m.weight(5, 4)), 12582912.0), 12582912.0)
    assert rewritten(m.output(y)) == "matmul add subtract"


def test_layers_with_the_weights_on_the_left_fold_like_any_other() -> None:
    m, x = start(6, 2)
    for rows, depth in [(5, 6), (4, 5)]:
        scaled = m.Mul(m.MatMul(m.weight(rows, depth), x), m.weight(rows, 1))
        x = m.Relu(m.Add(scaled, m.weight(rows, 1)))
    m.output(x)
    assert rewritten_inside(m) == "matmul+bias+clamp matmul+bias+clamp"


def test_a_scale_may_be_too_large_to_expand() -> None:
    m, x = start(1, 2**22 + 1)
    sparse = np.zeros((1, 2**22 + 1), np.float32)
    sparse[0, :3] = 1, 2, 3
    m.output(m.MatMul(m.Mul(x, 2.0), sparse.T), m.ReduceSum(m.Mul(m.Mul(x, 3.0), sparse)))
    check(m, "--backend", "ref")
