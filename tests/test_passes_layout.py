"""Transposes cancel or reach the edges, and reshapes and concats get out of the way."""

from collections.abc import Callable

import numpy as np
import pytest
from support.model import Model
from support.passes import conv, rewritten, rewritten_inside, start

Build = Callable[[Model, str], str]


def squeeze_and_excite(m: Model, x: str) -> str:
    return str(m.Mul(x, conv(m, m.GlobalAveragePool(x), activation="Sigmoid")))


def shuffle_channels(m: Model, x: str) -> str:
    swapped = m.Transpose(m.Reshape(x, [2, 2, 2, 4, 4]), perm=[0, 2, 1, 3, 4])
    return str(m.Reshape(swapped, [2, 4, 4, 4]))


def swap_halves(m: Model, x: str) -> str:
    return str(m.Concat(*reversed(m.Split(x, axis=1, outputs=2)), axis=1))


BETWEEN: dict[str, tuple[Build, str]] = {
    "broadcast constant": (lambda m, x: m.PRelu(x, m.weight(4, 1, 4)), "prelu"),
    "softmax": (lambda m, x: m.Softmax(x, axis=1), "softmax"),
    "instance norm": (lambda m, x: m.InstanceNormalization(x, [1.0] * 4, [0.0] * 4), "norm"),
    "reflection": (lambda m, x: m.Pad(x, [0, 0, 1, 2, 0, 0, 0, 1], mode="reflect"), "pad"),
    "resize": (lambda m, x: m.Resize(x, None, [1.0, 1.0, 2.0, 3.0], mode="linear"), "resize"),
    "split and concat": (swap_halves, "slice slice concat"),
    "squeeze and excite": (squeeze_and_excite, "reduce conv+sigmoid multiply"),
    "channel shuffle": (shuffle_channels, "reshape transpose reshape"),
    "regrouped pixels": (lambda m, x: m.Reshape(x, [2, 4, 2, 8]), "reshape"),
}


@pytest.mark.parametrize("case", BETWEEN)
def test_channels_stay_last_between_convolutions(case: str) -> None:
    build, expected = BETWEEN[case]
    m, x = start(2, 4, 4, 4)  # Equal sizes, so that only the values show a wrong axis.
    m.output(conv(m, build(m, conv(m, x))))
    assert rewritten(m) == f"transpose conv {expected} conv transpose"


def test_a_pixel_shuffle_is_one_transpose() -> None:
    m, x = start(1, 4, 3, 5)
    y = m.DepthToSpace(m.Conv(x, m.weight(16, 4, 1, 1)), blocksize=2, mode="CRD")
    assert rewritten_inside(m.output(conv(m, y))) == "conv reshape transpose reshape conv"


def test_transposes_merge_and_cancel() -> None:
    m, x = start(3, 3, 3)
    once = m.Transpose(m.Exp(m.Transpose(x, perm=[1, 2, 0])), perm=[1, 2, 0])
    assert rewritten(m.output(m.Abs(m.Transpose(once, perm=[1, 2, 0])))) == "exp abs"


def test_a_transpose_of_axes_of_size_one_is_a_reshape() -> None:
    m, x = start(1, 3, 1, 5)
    assert rewritten(m.output(m.Transpose(x, perm=[2, 1, 3, 0]))) == "reshape"


def test_a_transpose_before_a_flatten_folds_into_the_weights() -> None:
    m, x = start(2, 4, 3, 5)
    y = m.Gemm(m.Flatten(conv(m, x)), m.weight(7, 60), transB=1)
    assert rewritten(m.output(y)) == "transpose conv reshape matmul"


def test_a_transpose_that_mixes_rows_does_not_fold() -> None:
    m, x = start(3, 3, 4)
    y = m.MatMul(m.Flatten(m.Transpose(x, perm=[1, 2, 0])), m.weight(12, 5))
    assert rewritten(m.output(y)) == "transpose reshape matmul"


@pytest.mark.parametrize("other", [(4, 3), (2, 4, 3)])
def test_a_transpose_does_not_sink_where_it_adds_copying(other: tuple[int, ...]) -> None:
    m, x = start(1, 3, 4)
    y = m.Mul(m.Transpose(x, perm=[0, 2, 1]), m.input("y", (1, *other)[-3:]))
    assert rewritten(m.output(y)) == "transpose multiply"


def test_a_bias_and_an_activation_pass_a_reshape() -> None:
    m, x = start(6, 5)
    y = m.Relu(m.Add(m.Reshape(m.MatMul(x, m.weight(5, 4)), [2, 3, 4]), m.weight(4)))
    assert rewritten(m.output(m.Reshape(y, [24]))) == "matmul+bias+clamp reshape"


def test_a_bias_across_the_rows_does_not_pass_a_reshape() -> None:
    m, x = start(6, 5)
    y = m.Add(m.Reshape(m.MatMul(x, m.weight(5, 4)), [4, 6]), m.weight(6))
    assert rewritten(m.output(y)) == "matmul reshape add"


@pytest.mark.parametrize(("axis", "expected"), [(1, "concat"), (0, "concat concat")])
def test_concats_along_one_axis_merge(axis: int, expected: str) -> None:
    m, x = start(2, 3)
    inner = m.Concat(x, m.input("y", [2, 3]), axis=1)
    assert rewritten(m.output(m.Concat(m.input("z", [2, 6]), inner, axis=axis))) == expected


@pytest.mark.parametrize(
    ("bounds", "expected"),
    [((3, 7, 1), "exp"), ((6, 3, -2), "slice exp"), ((2, 7, 1), "concat slice exp")],
)
def test_a_slice_within_one_operand_skips_the_concat(
    bounds: tuple[int, int, int], expected: str
) -> None:
    m, x = start(2, 3)
    joined = m.Concat(x, m.input("y", [2, 4]), axis=1)
    first, end, step = bounds
    assert rewritten(m.output(m.Exp(m.Slice(joined, [first], [end], [1], [step])))) == expected


def test_an_expand_before_a_map_goes() -> None:
    m, x = start(3, 1)
    assert rewritten(m.output(m.Mul(m.Expand(x, [3, 4]), m.input("y", [3, 4])))) == "multiply"


def test_a_constant_that_repeats_counts_as_one_for_each_channel() -> None:
    m, x = start(1, 4, 3, 5)
    scale = np.broadcast_to(m.random(4, 1, 1), (4, 3, 5))
    assert rewritten_inside(m.output(m.Mul(conv(m, x), scale))) == "conv"
