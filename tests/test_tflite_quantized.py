"""Seeded random quantized operators agree to the bit with TensorFlow Lite's reference kernels.

A model holds several nodes of one operator, which share nothing.
"""

from collections.abc import Callable
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pytest
from support import assert_outputs, oracle, run, run_generated
from support.quantized import ALL, BYTES, I8, I16, SIGNED, U8, Dice
from support.tflite import NONE, SAME, VALID, Tensor, type_code

NODES = 12


def bias_type(dtype: Any) -> dict[str, Any]:
    return {"quantized_bias_type": type_code(dtype)} if dtype else {}


def conv(m: Dice, bias: Any = None) -> Any:
    groups = m.pick(1, 1, 2) if m.dtype in SIGNED else 1
    depth, filters = m.size(1, 20), groups * m.size(2, 20)
    x = m.operand(m.size(1, 2), m.size(5, 12), m.size(5, 12), depth * groups)
    w = m.weights(filters, m.size(1, 3), m.size(1, 3), depth, per_channel=m.pick(True, False))
    if m.pick(False, False, True):
        w.fields.quantization.scale[:] = w.fields.quantization.scale[0]
    options = m.window(dilates=True) | m.fused() | bias_type(bias)
    return m.CONV_2D(x, w, m.bias(x, w, filters, bias), out=m.product(), **options)


def depthwise(m: Dice) -> Any:
    depth, copies = m.size(2, 40), m.pick(1, 1, 2, 3)
    x = m.operand(m.size(1, 2), m.size(5, 12), m.size(5, 12), depth)
    w = m.weights(1, m.size(1, 3), m.size(1, 3), depth * copies, axis=3)
    options = m.window(dilates=True) | m.fused() | {"depth_multiplier": copies}
    return m.DEPTHWISE_CONV_2D(x, w, m.bias(x, w, depth * copies), out=m.product(), **options)


def transposed(m: Dice, bias: Any = None) -> Any:
    depth, filters, taps, stride = m.size(1, 9), m.size(2, 9), m.size(2, 4), m.size(1, 2)
    x, w = m.operand(2, 5, 6, depth), m.weights(filters, taps, taps, depth)
    padding = m.pick(SAME, VALID)
    sizes = [size * stride + (taps - stride) * (padding == VALID) for size in (5, 6)]
    options = {"padding": padding, "stride_w": stride, "stride_h": stride} | m.fused()
    options |= bias_type(bias)
    b = m.bias(x, w, filters, bias)
    return m.TRANSPOSE_CONV([2, *sizes, filters], w, x, b, out=m.product(), **options)


def dense(m: Dice, bias: Any = None) -> Any:
    depth, units = m.size(1, 70), m.size(2, 50)
    x = m.operand(m.size(1, 4), 9, depth)
    w = m.weights(units, depth, per_channel=m.pick(True, False))
    options = m.fused() | bias_type(bias) | {"keep_num_dims": m.pick(True, False)}
    options["asymmetric_quantize_inputs"] = m.pick(True, False)
    b = m.pick(None, m.bias(x, w, units, bias), m.bias(x, w, units, bias))
    return m.FULLY_CONNECTED(x, w, b, out=m.product(), **options)


def batch_matmul(m: Dice) -> Any:
    """The batches that TensorFlow Lite broadcasts wrongly are left out."""
    rows, depth, columns = m.size(1, 20), m.size(1, 30), m.size(1, 20)
    adj_x, adj_y = m.pick(True, False), m.pick(True, False)
    outer = () if m.dtype == np.float32 else (2,)
    x = m.operand(*outer, 3, *((depth, rows) if adj_x else (rows, depth)))
    batch = m.pick((*outer, 3), (3,), (3,) if adj_x else (1,))
    shape = (*batch, *((columns, depth) if adj_y else (depth, columns)))
    y = m.weights(*shape, per_channel=False) if m.dtype == np.float32 else m.data(*shape, reach=1)
    options = {"adj_x": adj_x, "adj_y": adj_y, "asymmetric_quantize_inputs": m.pick(True, False)}
    return m.BATCH_MATMUL(x, y, out=m.product(), **options)


def unscaled_matmul(m: Dice) -> Any:
    return m.BATCH_MATMUL(m.data(2, 5, 9), m.data(2, 9, 7), out=np.int32, adj_x=False)


def pool(op: str, m: Dice) -> Any:
    options = m.window() | m.fused() | {"filter_width": m.size(1, 4), "filter_height": m.size(1, 4)}
    return m.node(op, m.data(2, m.size(4, 9), m.size(4, 9), m.size(1, 20)), **options)


def pair(m: Dice) -> tuple[Tensor, Tensor]:
    shape = (2, m.size(1, 9), 20, m.size(8, 40))
    other = m.pick(shape, shape, shape[-1:], (2, 1, 20, 1), (1,))
    return m.data(*shape), m.data(*other, reach=m.pick(1, 4))


def binary(op: str, m: Dice) -> Any:
    options = {} if op in ("PRELU", "SQUARED_DIFFERENCE") else m.fused()
    return m.node(op, *pair(m), out=m.result(8), **options)


def shifted_binary(op: str, m: Dice) -> Any:
    powers = m.pick((-12, -12), (-15, -12), (-12, -13))
    a, b = (m.input([500], I16, scale=2.0**power) for power in powers)
    options = m.fused() | {"pot_scale_int16": m.pick(True, False)}
    return m.node(op, a, b, out=m.tensor(I16, scale=2.0**-12), **options)


def divide(m: Dice) -> Any:
    """TensorFlow Lite traps on a divisor of zero, and shifts a small quotient too far."""
    a, b = (m.rng.integers(8, 60, 900) * m.rng.choice([-1, 1], 900) for _ in range(2))
    operands = []
    for steps, fields in ((a, m.spanning(4)), (b // 4, m.spanning(4))):
        operands.append(m.input((steps + fields["zero_point"]).astype(m.dtype), **fields))
    return m.DIV(*operands, out=m.result(8), **m.fused())


def compare(op: str, m: Dice) -> Any:
    return m.node(op, *pair(m), out=bool)


def every_number(m: Dice, positive: bool = False) -> Tensor:
    info, fields = np.iinfo(m.dtype), m.spanning(m.pick(1, 4, 12))
    numbers = np.arange(fields["zero_point"] if positive else info.min, info.max + 1)
    return m.input(numbers.astype(m.dtype), **fields)


def unary(op: str, m: Dice) -> Any:
    options: dict[str, Any] = {
        "LEAKY_RELU": {"alpha": m.rng.uniform(-0.5, 1.5)},
        "GELU": {"approximate": m.pick(True, False)},
    }.get(op, {})
    x = every_number(m, positive=op == "RSQRT")
    return m.node(op, x, out=m.result(), **options)


def fractions(m: Dice, dtype: Any, signed: bool = False) -> Tensor:
    """The quantization of a result in [0, 1], or in [-1, 1]."""
    if dtype == I16 and m.dtype == I16:
        return m.tensor(I16, scale=2.0**-15)
    info = np.iinfo(dtype)
    return m.tensor(dtype, scale=(1 + signed) / 2**info.bits, zero_point=info.min + 128 * signed)


def sigmoid(op: str, m: Dice) -> Any:
    x = every_number(m)
    if m.pick(False, False, True):
        x.fields.quantization.scale[0] = m.pick(2.0**-12, 2.0**-11 * 1.0003, 2.0**-12 * 0.9997)
    return m.node(op, x, out=fractions(m, m.dtype, signed=op == "TANH"))


def rows(m: Dice) -> Tensor:
    return m.data(3, 40, m.size(1, 40), reach=m.pick(0.5, 4, 16, 100))


def softmax(m: Dice, dtype: Any = None) -> Any:
    return m.SOFTMAX(rows(m), out=fractions(m, dtype or m.dtype), beta=m.pick(1.0, 0.7, 2.5))


def log_softmax(m: Dice) -> Any:
    out = m.tensor(m.dtype, scale=1 / 16, zero_point=np.iinfo(m.dtype).max)
    return m.LOG_SOFTMAX(rows(m), out=out)


def l2_norm(m: Dice) -> Any:
    out = fractions(m, m.dtype, signed=True)
    return m.L2_NORMALIZATION(rows(m), out=out, fused_activation_function=NONE)


def reduce(op: str, m: Dice) -> Any:
    axes = m.pick([1, 2], [1, 2], [-1], [0, 2], [3, 1], [0, 1, 2, 3])
    x = m.data(3, m.size(1, 7), m.size(1, 7), m.size(1, 30))
    out = m.pick(None, m.result({"MEAN": 2, "SUM": 20}[op])) if op in ("MEAN", "SUM") else None
    return m.node(op, x, axes, out=out, keep_dims=m.pick(True, False))


def reduce_product(m: Dice) -> Any:
    x = m.data(2, 50, m.size(1, 3), reach=2)
    return m.REDUCE_PROD(x, m.pick([0], [2], [0, 2]), out=m.result(), keep_dims=m.pick(True, False))


def resize(m: Dice) -> Any:
    corners, halves = m.pick((False, False), (True, False), (False, True))
    x, size = m.data(2, m.size(1, 9), m.size(1, 9), 5), [m.size(1, 20), m.size(1, 20)]
    return m.RESIZE_BILINEAR(x, size, align_corners=corners, half_pixel_centers=halves)


def concatenate(m: Dice) -> Any:
    return m.CONCATENATION(m.data(30, 9), m.data(30, 40), out=m.pick(None, m.result()), axis=-1)


def quantize(m: Dice) -> Any:
    fields = m.spanning(4)
    ties = (np.arange(-300, 300) / 2 * np.float32(fields["scale"])).astype(np.float32)
    x = np.concatenate([3 * m.random(500), ties, np.nextafter(ties, np.float32(0))])
    return m.QUANTIZE(m.input(x), out=m.tensor(m.dtype, **fields))


def requantize(dtype: Any, m: Dice) -> Any:
    return m.QUANTIZE(every_number(m), out=m.tensor(dtype, **m.spanning(4, dtype)))


def dequantize(m: Dice) -> Any:
    x = every_number(m)
    if m.dtype != I16 and m.pick(True, False):
        zeros = [m.spanning(1)["zero_point"] for _ in range(3)]
        x = m.input([4, 3, 9], m.dtype, scale=m.rng.uniform(0.1, 1, 3), zero_point=zeros, axis=1)
    return m.DEQUANTIZE(x, out=np.float32)


Builder = Callable[[Dice], Tensor]


def each(
    builder: Callable[[str, Dice], Tensor], ops: str, dtypes: tuple[Any, ...]
) -> dict[str, tuple[Builder, tuple[Any, ...]]]:
    return {f"{builder.__name__}_{op}": (partial(builder, op), dtypes) for op in ops.split()}


OPERATORS: dict[str, tuple[Builder, tuple[Any, ...]]] = {
    "conv": (conv, ALL),
    "conv_narrow_bias": (partial(conv, bias=np.int32), (I16,)),
    "depthwise": (depthwise, ALL),
    "transposed": (transposed, ALL),
    "transposed_narrow_bias": (partial(transposed, bias=np.int32), (I16,)),
    "dense": (dense, ALL),
    "dense_narrow_bias": (partial(dense, bias=np.int32), (I16,)),
    "batch_matmul": (batch_matmul, SIGNED),
    "unscaled_matmul": (unscaled_matmul, (I8,)),
    **each(pool, "AVERAGE_POOL_2D MAX_POOL_2D", ALL),
    **each(binary, "ADD SUB MUL", ALL),
    **each(binary, "PRELU", BYTES),
    **each(binary, "SQUARED_DIFFERENCE", (I8,)),
    **each(shifted_binary, "ADD SUB", (I16,)),
    "divide": (divide, (U8,)),
    **each(compare, "EQUAL NOT_EQUAL LESS LESS_EQUAL GREATER GREATER_EQUAL", BYTES),
    **each(unary, "RELU RELU6 LEAKY_RELU", ALL),
    **each(unary, "RELU_N1_TO_1 RELU_0_TO_1 HARD_SWISH GELU", BYTES),
    **each(unary, "ABS EXP LOG RSQRT", SIGNED),
    **each(sigmoid, "LOGISTIC TANH", ALL),
    "softmax": (softmax, ALL),
    "softmax_to_int16": (partial(softmax, dtype=I16), BYTES),
    "log_softmax": (log_softmax, BYTES),
    "l2_norm": (l2_norm, BYTES),
    **each(reduce, "MEAN REDUCE_MAX REDUCE_MIN", ALL),
    **each(reduce, "SUM", (U8,)),
    "reduce_product": (reduce_product, SIGNED),
    "resize": (resize, ALL),
    "concatenate": (concatenate, (U8,)),
    "quantize": (quantize, ALL),
    "requantize_to_int8": (partial(requantize, I8), ALL),
    "requantize_to_uint8": (partial(requantize, U8), BYTES),
    "requantize_to_int16": (partial(requantize, I16), (I16,)),
    "dequantize": (dequantize, ALL),
}


def assert_agreement(m: Dice, tolerance: float = 0) -> None:
    want = oracle(m)
    assert any(len(np.unique(output)) > 1 for output in want)
    for backend in ("cpu", "ref"):
        assert_outputs(run(m, "--backend", backend), want, tolerance)


@pytest.mark.parametrize(
    ("name", "dtype"), [pair for name, (_, t) in OPERATORS.items() for pair in product([name], t)]
)
def test_operator(name: str, dtype: Any) -> None:
    m = Dice(dtype)
    m.output(*(OPERATORS[name][0](m) for _ in range(NODES)))
    assert_agreement(m)


@pytest.mark.parametrize("builder", [conv, depthwise, transposed, dense, batch_matmul])
def test_dynamic_range(builder: Builder) -> None:
    """One byte quantized otherwise would be a hundred times this tolerance."""
    m = Dice(np.float32)
    m.output(*(builder(m) for _ in range(NODES)))
    assert_agreement(m, tolerance=1e-5)


def test_generated_c() -> None:
    m = Dice(I8)
    for builder, dtypes in OPERATORS.values():
        m.dtype = m.pick(*dtypes)
        m.output(builder(m))
    assert_outputs(run_generated(m, flags=["-O1", "-Wall", "-Wextra", "-Werror"]), oracle(m), 0)
