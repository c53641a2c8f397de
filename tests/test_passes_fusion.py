"""Products take in their neighbours, repeats and dead nodes go, and maps join into chains."""

import re
from pathlib import Path

import numpy as np
import pytest
from support.model import Model
from support.passes import conv, dumps, ops_of, rewritten, rewritten_inside, start
from support.program import inspect, nnweld


def test_bias_residual_and_activation_fuse() -> None:
    m, x = start(1, 4, 5, 6)
    skip = conv(m, x, activation="Tanh")
    y = m.Relu(m.Add(skip, m.Add(conv(m, skip), m.weight(4, 1, 1))))
    assert rewritten_inside(m.output(y)) == "conv+tanh conv+bias+residual+clamp"


def test_a_bias_that_is_an_input_fuses() -> None:
    m, x = start(3, 5)
    y = m.Add(m.MatMul(x, m.input("weights", [5, 4])), m.input("bias", [4]))
    assert rewritten(m.output(y)) == "matmul+bias"


@pytest.mark.parametrize("addend", [(1, 3, 1), (2, 3, 4)])
def test_a_residual_of_another_shape_does_not_fuse(addend: tuple[int, ...]) -> None:
    m, x = start(1, 3, 5)
    y = m.Add(m.MatMul(x, m.weight(5, 4)), m.input("y", addend))
    assert rewritten(m.output(y)) == "matmul add"


def test_nothing_passes_an_activation() -> None:
    m, x = start(3, 5)
    y = m.Add(m.Mul(m.Relu(m.MatMul(x, m.weight(5, 4))), -2.0), m.input("y", [3, 4]))
    assert rewritten(m.output(y)) == "matmul+clamp multiply add"


@pytest.mark.parametrize("order", [1, -1])
def test_the_product_with_the_smaller_input_takes_the_residual(order: int) -> None:
    m, x = start(3, 50)
    large = m.MatMul(x, m.weight(50, 4), name="large")
    small = m.MatMul(m.input("y", [3, 2]), m.weight(2, 4), name="small")
    m.output(m.Add(*[large, small][::order], name="sum"))
    assert [step["nodes"] for step in inspect(m)["steps"]] == [["large"], ["small", "sum"]]


SPATIAL = [0, 0, 1, 0, 0, 0, 2, 1]


@pytest.mark.parametrize(
    ("pads", "fill", "mode", "expected"),
    [
        (SPATIAL, 0.0, "constant", "conv conv"),
        (SPATIAL, 1.0, "constant", "conv pad conv"),
        (SPATIAL, 0.0, "edge", "conv pad conv"),
        ([1, 0, 1, 0, 0, 0, 0, 0], 0.0, "constant", "conv pad conv"),
    ],
)
def test_only_spatial_zeros_fold_into_a_convolution(
    pads: list[int], fill: float, mode: str, expected: str
) -> None:
    m, x = start(1, 4, 5, 6)
    padded = m.Pad(conv(m, x), pads, fill, mode=mode)
    m.output(m.Conv(padded, m.weight(4, 4, 3, 2), pads=[1, 0, 0, 1], strides=[2, 1]))
    assert rewritten_inside(m) == expected


@pytest.mark.parametrize(
    ("op", "attributes", "expected"),
    [
        ("AveragePool", {"ceil_mode": 1}, "conv pool"),
        ("AveragePool", {"pads": [1, 1, 0, 0], "count_include_pad": 1}, "conv pool"),
        ("AveragePool", {"pads": [1, 1, 0, 0]}, "conv pad pool"),
        ("MaxPool", {}, "conv pad pool"),
    ],
)
def test_zeros_fold_only_into_a_pool_that_counts_them(
    op: str, attributes: dict[str, object], expected: str
) -> None:
    m, x = start(1, 4, 5, 6)
    padded = m.Pad(conv(m, x), SPATIAL)
    m.output(getattr(m, op)(padded, kernel_shape=[2, 2], strides=[2, 2], **attributes))
    assert rewritten_inside(m) == expected


@pytest.mark.parametrize(
    ("pool", "activation", "expected"),
    [
        ("MaxPool", "Relu", "conv+clamp pool"),
        ("MaxPool", "Abs", "conv pool abs"),
        ("AveragePool", "Relu", "conv pool clamp"),
    ],
)
def test_a_rising_activation_passes_a_max_pool(pool: str, activation: str, expected: str) -> None:
    m, x = start(1, 4, 5, 6)
    m.output(m.node(activation, m.node(pool, conv(m, x), kernel_shape=[2, 2])))
    assert rewritten_inside(m) == expected


def test_an_activation_passes_a_concat_of_products() -> None:
    m, x = start(1, 4, 5, 6)
    m.output(m.Tanh(m.Concat(conv(m, x), conv(m, x), axis=1)))
    assert rewritten_inside(m) == "conv+tanh conv+tanh concat"


def test_growing_concats_nest() -> None:
    m, x = start(2, 3)
    parts = [x]
    for _ in range(4):
        parts.append(m.MatMul(m.Concat(*parts, axis=1), m.weight(3 * len(parts), 3)))
    final = dumps(m.output(m.Concat(*parts, axis=1)))[-1][1]
    operands = [found.split(", ") for found in re.findall(r"concat\((.*?)\)", final)]
    assert [len(each) for each in operands] == [2, 2, 2, 2]
    assert len({name for each in operands for name in each}) == 8


@pytest.mark.parametrize(("bound", "expected"), [(0.5, "max exp"), (0.25, "max exp max exp")])
def test_equal_nodes_are_computed_once(bound: float, expected: str) -> None:
    m, x = start(3)
    m.output(m.Exp(m.Max(x, [1.0, 0.0, 0.5])), m.Exp(m.Max(x, [1.0, 0.0, bound])))
    assert rewritten(m) == expected


def test_without_optional_rewrites_only_dead_nodes_go() -> None:
    m, x = start(3)
    m.Exp(x)
    m.output(m.Mul(m.Mul(x, 2.0), 1.0))
    assert ops_of(dumps(m, "-O0")[-1][1]) == "multiply multiply"


def chains(m: Model) -> str:
    return ops_of(dumps(m)[-1][1])


def test_maps_whose_readers_are_all_inside_make_one_chain() -> None:
    m, x = start(3, 5)
    shared = m.Add(m.Mul(x, m.weight(5)), m.weight(5))
    final = dumps(m.output(m.Sub(m.Tanh(shared), m.Abs(shared))))[-1][1]
    assert ops_of(final) == "chain"
    assert "multiply_add" in final


def test_a_value_that_is_read_outside_ends_a_chain() -> None:
    m, x = start(3, 5)
    shared = m.Exp(m.Tanh(x))
    assert chains(m.output(m.Tanh(m.Sqrt(shared)), shared)) == "chain chain"


def test_a_small_operand_is_not_computed_in_a_large_loop() -> None:
    m, x = start(30, 5)
    assert chains(m.output(m.Tanh(m.Mul(x, m.Exp(m.input("y", [1, 5])))))) == "exp chain"


def test_a_chain_stops_at_its_limits() -> None:
    m, x = start(7)
    for index in range(10):
        x = m.Max(x, m.input(f"y{index}", [7]))
    for _ in range(16):
        x = m.Tanh(x)
    assert chains(m.output(x)) == "chain chain chain chain"


def test_a_product_before_floor_is_rounded_on_its_own() -> None:
    m = Model()
    x = m.input("x", np.full(16, 1 + 2**-12, np.float32))
    y = m.Sign(m.Add(m.Mul(x, x), -(1 + 2**-11)))  # Zero, but above it if rounded only once.
    assert "multiply_add" not in dumps(m.output(y))[-1][1]


def test_a_long_graph_settles_in_a_few_sweeps(tmp_path: Path) -> None:
    m, x = start(2, 3)
    for _ in range(1000):
        x = m.Transpose(m.Add(m.Mul(m.Tanh(x), 0.5), 0.25))
    for _ in range(1000):
        x = m.Add(m.Mul(x, 1.001), 0.001)
    nnweld("inspect", m.output(x).save(tmp_path / "model.onnx"), "--dump-passes", tmp_path)
    texts = sorted(tmp_path.glob("*.txt"))
    assert len(texts) < 10
    assert "transpose" not in ops_of(texts[-1].read_text())
