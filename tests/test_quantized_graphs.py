"""Quantized models: the passes on them, their generated C, what TensorFlow Lite cannot judge, and
what is refused."""

import re
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pytest
from support import assert_outputs, check, inspect, nnweld, oracle, refusal, run
from support.compare import Array
from support.quantized import I8, I16, U8, Dice
from support.tflite import RELU, SAME, TANH, VALID, Tensor
from support.tools import execute, require_tool

UNIT_STRIDES = {"stride_w": 1, "stride_h": 1}
FIRST, LAST = [0, 3, 1, 2], [0, 2, 3, 1]


def conv(m: Dice, x: Tensor, padding: int = SAME) -> Tensor:
    w = m.weights(8, 3, 3, 8)
    y: Tensor = m.CONV_2D(x, w, m.bias(x, w, 8), out=m.result(), padding=padding, **UNIT_STRIDES)
    return y


def kernels(m: Dice) -> list[str]:
    return [step["kernel"] for step in inspect(m, "--backend", "ref")["steps"]]


def test_transposes_cancel_around_elementwise_operators() -> None:
    m = Dice(I8)
    x = m.data(1, 5, 6, 8)
    a, b = (m.TRANSPOSE(conv(m, x), FIRST) for _ in range(2))
    gain = m.constant(m.random(8, 1, 1, dtype=I8), **m.spanning(1))
    y = m.ADD(m.HARD_SWISH(a, out=m.result()), m.MUL(gain, b, out=m.result()), out=m.result())
    m.output(conv(m, m.TRANSPOSE(y, LAST)))
    check(m)
    assert "copy" not in kernels(m)


@pytest.mark.parametrize("distance", [0, 1])
def test_only_padding_with_the_zero_point_folds(distance: int) -> None:
    m = Dice(I8)
    x = m.input([1, 5, 6, 8], I8, scale=0.02, zero_point=-7)
    fill = m.constant([distance - 7], I8, scale=0.02, zero_point=-7)
    m.output(conv(m, m.PADV2(x, [[0, 0], [1, 2], [0, 1], [0, 0]], fill), VALID))
    check(m)
    assert len(kernels(m)) == 1 + distance


@pytest.mark.parametrize("dtype", [I8, I16])
def test_integer_models_need_no_floating_point(dtype: type, tmp_path: Path) -> None:
    m = Dice(dtype)
    x = m.data(1, 8, 8, 8)
    y = m.ADD(x, conv(m, x), out=m.result(), fused_activation_function=RELU)
    for pool in ("MAX_POOL_2D", "AVERAGE_POOL_2D"):
        y = m.node(pool, y, filter_width=2, filter_height=2, **UNIT_STRIDES)
    y = m.MEAN(m.LEAKY_RELU(y, out=m.result(), alpha=0.1), [1, 2], keep_dims=False)
    y = m.FULLY_CONNECTED(y, m.weights(5, 8), None, out=m.result(), keep_num_dims=False)
    fields = {"scale": 2.0**-8, "zero_point": -128} if dtype == I8 else {"scale": 2.0**-15}
    m.output(m.SOFTMAX(y, out=m.tensor(dtype, **fields), beta=1.0))
    nnweld("compile", m.save(tmp_path / "net.tflite"), "-o", tmp_path, "--target", "portable")
    # The compiler refuses any floating point with this flag.
    built = tmp_path / "net.o"
    execute(require_tool("gcc"), "-mgeneral-regs-only", "-c", tmp_path / "net.c", "-o", built)
    needed = execute(require_tool("nm"), "--undefined-only", built).stdout
    assert all(re.match(r"mem|net_|__stack_chk|_GLOBAL", name) for name in needed.split()[1::2])


def test_int8_sum_is_that_of_uint8() -> None:
    """TensorFlow Lite's reference kernel takes int8 for uint8 here."""
    models = [Dice(I8), Dice(U8)]
    for m in models:
        m.output(m.SUM(m.data(30, 6, 7), [1], out=m.result(20), keep_dims=False))
    assert_outputs(run(models[0]), [(oracle(models[1])[0] ^ 128).view(I8)])


@pytest.mark.parametrize(
    ("build", "function"),
    [
        (lambda m, x, y: m.ELU(x, out=y), lambda x: np.where(x < 0, np.expm1(x), x)),
        (lambda m, x, y: m.SQRT(x, out=y), lambda x: np.sqrt(x.clip(0))),
        (lambda m, x, y: m.ADD_N(x, x, x, out=y), lambda x: 3 * x),
        (lambda m, x, y: m.SUM(x, [1], out=y, keep_dims=False), lambda x: x.sum(1)),
        (lambda m, x, y: m.CUMSUM(x, 1, out=y, exclusive=True), lambda x: x.cumsum(1) - x),
        (lambda m, x, y: m.SQUARED_DIFFERENCE(x, m.RELU(x), out=y), lambda x: x.clip(max=0) ** 2),
    ],
    ids=["elu", "sqrt", "add_n", "sum", "cumsum", "squared_difference"],
)
def test_without_a_reference_kernel(
    build: Callable[[Dice, Tensor, Tensor], Tensor], function: Callable[[Array], Array]
) -> None:
    m = Dice(I8)
    x = m.input(np.arange(-128, 128, dtype=I8).reshape(4, 64).T, scale=0.03, zero_point=-9)
    m.output(build(m, x, m.tensor(I8, scale=0.047, zero_point=5)))
    want = (function((m.feeds[0] + 9.0) * 0.03) / 0.047 + 5).clip(-128, 127)
    assert np.abs(run(m)[0] - want).max() < 0.54  # Rounding twice moves a tie by 1/32 at most.


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda m: m.ADD(m.data(4), m.input([4], I8)), "has no scale"),
        (lambda m: m.ADD(m.data(4), m.input([4], I8, scale=1, zero_point=200)), "zero point"),
        (lambda m: m.MUL(m.data(4), m.data(4), out=m.tensor(I8, scale=1e-30)), "multiplier"),
        (
            lambda m: m.ADD(m.data(4), m.data(4), fused_activation_function=TANH),
            "cannot apply tanh",
        ),
        (
            lambda m: m.RELU(m.input([2], I8, scale=[1, 2]), out=m.result()),
            "a scale for each channel",
        ),
        (lambda m: m.SOFTMAX(m.data(4), out=m.result(), beta=1.0), "must have 0.00390625 and -128"),
        (lambda m: m.FULLY_CONNECTED(m.data(1, 4), m.weights(3, 4, axis=1), None), "on axis 1"),
        (
            lambda m: m.CONV_2D(m.data(1, 2, 2, 1), m.data(1, 1, 1, 1), None, **UNIT_STRIDES),
            "a zero point in these int8 weights",
        ),
    ],
)
def test_refusal(build: Callable[[Dice], Tensor], message: str) -> None:
    m = Dice(I8)
    m.output(build(m))
    assert message in refusal(m)
