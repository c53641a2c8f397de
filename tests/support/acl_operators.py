"""Each operator that the Arm Compute Library's targets know, in small and odd sizes.

A case adds its own inputs to a model and gives its outputs, so that one program runs many.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from .model import Model
from .quantized import I8, Dice
from .tflite import NONE, RELU, RELU6, SAME, VALID

Outputs = Iterator[Any]


def fed(m: Model, *shape: int, scale: float = 1) -> str:
    return m.input(f"x{len(m.feeds)}", np.asarray(m.random(*shape) * np.float32(scale)))


def conv(m: Model, x: str, *weights: int, **attributes: Any) -> Any:
    return m.Conv(x, m.weight(*weights), m.weight(weights[0]), **attributes)


def arithmetic(m: Model) -> Outputs:
    x, y = fed(m, 2, 3, 5, 7), fed(m, 2, 3, 5, 7)
    for op in ("Add", "Sub", "Mul", "Div", "Max", "Min"):
        yield m.node(op, x, y)
        yield m.node(op, x, fed(m, 3, 1, 7))
        yield m.node(op, fed(m, 2, 1, 5, 1), x)
        yield m.node(op, m.weight(7), x)
    yield m.Sub(fed(m, 5, 1), fed(m, 1, 19))
    yield m.Div(fed(m), fed(m, 1))
    yield m.PRelu(x, m.weight(3, 1, 1))
    yield m.PRelu(x, m.weight(7))
    yield m.BatchNormalization(x, *(m.weight(3, positive=True) for _ in range(4)))


def activations(m: Model) -> Outputs:
    extremes = m.input("extremes", np.float32([-1e4, -100, -20, -0.0, 0, 20, 100, 1e4] * 3)[:-1])
    for x in (fed(m, 3, 5, 7, scale=3), extremes):
        for op in ("Relu", "Sigmoid", "Tanh", "HardSwish", "HardSigmoid", "Abs", "Neg"):
            yield m.node(op, x)
        yield m.Clip(x, 0.0, 6.0)
        yield m.Clip(x, -0.5, 1.25)
        yield m.Clip(x, None, 0.5)
        yield m.LeakyRelu(x, alpha=0.3)
        yield m.Elu(x, alpha=0.7)
        yield m.Sqrt(m.Relu(x))
        yield m.Mul(x, m.Sigmoid(x))


def convolutions(m: Model) -> Outputs:
    x, wide = fed(m, 2, 6, 9, 8), fed(m, 1, 19, 10, 9)
    yield m.Relu(conv(m, x, 5, 6, 3, 3, pads=[1, 1, 1, 1]))
    yield m.Clip(conv(m, x, 7, 6, 3, 2, strides=[2, 1], pads=[0, 1, 2, 0]), -1.0, 2.0)
    yield m.Conv(x, m.weight(3, 6, 1, 1))
    yield conv(m, x, 3, 6, 1, 1, strides=[2, 2])
    yield conv(m, x, 1, 6, 9, 8)
    yield m.Tanh(conv(m, x, 5, 6, 3, 3, dilations=[2, 3], pads=[2, 1, 0, 3]))
    yield m.HardSigmoid(conv(m, x, 9, 2, 3, 3, group=3))
    yield m.Relu(conv(m, fed(m, 1, 14, 4, 4), 21, 2, 1, 1, group=7))
    yield m.Relu(m.Add(conv(m, wide, 19, 19, 3, 3, pads=[1, 1, 1, 1]), wide))
    yield m.LeakyRelu(conv(m, wide, 5, 19, 1, 7, pads=[0, 3, 0, 3]))
    yield m.Relu(conv(m, wide, 5, 19, 5, 5, pads=[2, 2, 2, 2]))
    yield conv(m, wide, 5, 19, 3, 3, pads=[0, 0, 1, 1])
    yield conv(m, fed(m, 2, 3, 11), 5, 3, 4, strides=[2], pads=[1, 2])


def depthwise_convolutions(m: Model) -> Outputs:
    x = fed(m, 2, 7, 9, 8)
    yield m.Clip(conv(m, x, 7, 1, 3, 3, group=7, pads=[1, 1, 1, 1]), 0.0, 6.0)
    yield m.Clip(conv(m, x, 7, 1, 3, 3, group=7, pads=[0, 0, 1, 1], strides=[2, 2]), -1.0, 6.0)
    yield m.Clip(conv(m, x, 7, 1, 3, 3, group=7), 0.0, 2.0)
    yield m.HardSwish(conv(m, x, 7, 1, 5, 5, group=7, pads=[2, 2, 2, 2]))
    yield m.Conv(x, m.weight(7, 1, 3, 3), group=7, dilations=[2, 2], pads=[2, 2, 2, 2])
    yield m.Relu(conv(m, x, 21, 1, 2, 3, group=7, strides=[1, 2], dilations=[2, 1]))
    yield conv(m, x, 7, 1, 3, 3, group=7, pads=[2, 0, 1, 2])
    yield conv(m, x, 7, 1, 3, 3, group=7, pads=[0, 2, 2, 0], strides=[2, 2])
    # This one pads the planes of its input, which the pointwise ones must not see.
    shared = conv(m, x, 5, 7, 1, 1)
    padded = conv(m, shared, 5, 1, 3, 2, group=5, pads=[1, 1, 1, 0])
    yield conv(m, m.Mul(padded, m.Sigmoid(conv(m, shared, 5, 5, 1, 1))), 3, 5, 1, 1)
    yield conv(m, fed(m, 2, 5, 11), 5, 1, 3, group=5)
    # So large a one is done in parts.
    large = fed(m, 1, 48, 90, 90)
    yield m.Relu(conv(m, large, 48, 1, 3, 3, group=48, pads=[1, 1, 1, 1], strides=[2, 2]))


def transposed_convolutions(m: Model) -> Outputs:
    x = fed(m, 2, 6, 5, 4)
    yield m.Relu(m.ConvTranspose(x, m.weight(6, 3, 2, 2), m.weight(3), strides=[2, 2]))
    yield m.ConvTranspose(x, m.weight(6, 5, 4, 4), strides=[2, 2], pads=[1, 1, 1, 1])
    yield m.ConvTranspose(
        x, m.weight(6, 5, 3, 3), strides=[2, 2], pads=[1, 1, 1, 1], output_padding=[1, 1]
    )
    yield m.ConvTranspose(x, m.weight(6, 5, 3, 3), strides=[3, 1], pads=[0, 2, 1, 0])
    yield m.ConvTranspose(x, m.weight(6, 2, 3, 3), group=2)


def fully_connected(m: Model) -> Outputs:
    yield m.Relu(m.Gemm(fed(m, 1, 37), m.weight(11, 37), m.weight(11), transB=1))
    yield m.Clip(m.Gemm(fed(m, 5, 7), m.weight(7, 3), m.weight(3)), -1.0, 0.5)
    yield m.Sigmoid(m.MatMul(fed(m, 3, 9), m.weight(9, 1)))
    yield m.Tanh(m.MatMul(fed(m, 2, 3, 5), m.weight(5, 7)))
    yield m.Add(m.MatMul(fed(m, 4, 1), m.weight(1, 6)), fed(m, 4, 6))


def pools(m: Model) -> Outputs:
    x = m.Sub(fed(m, 2, 7, 9, 8), 2.0)
    for op in ("MaxPool", "AveragePool"):
        yield m.node(op, x, kernel_shape=[2, 2], strides=[2, 2])
        yield m.node(op, x, kernel_shape=[3, 2], strides=[1, 2], pads=[1, 0, 2, 1])
        yield m.node(op, x, kernel_shape=[3, 3], strides=[2, 2], ceil_mode=1)
        yield m.node(op, fed(m, 2, 3, 11), kernel_shape=[3], strides=[2])
    yield m.AveragePool(x, kernel_shape=[3, 3], pads=[1, 1, 1, 1], count_include_pad=1)
    yield m.AveragePool(x, kernel_shape=[3, 2], pads=[2, 1, 1, 0], count_include_pad=1)
    yield m.GlobalAveragePool(x)


def along_axes(m: Model) -> Outputs:
    x = fed(m, 2, 7, 3, 5)
    for axis in range(4):
        yield m.Softmax(x, axis=axis)
        yield m.ReduceMean(x, axes=[axis])
    yield m.Softmax(fed(m, 3, 37, scale=100))
    yield m.ReduceMean(x, keepdims=0)
    yield m.ReduceMean(x, axes=[1, 2], keepdims=0)
    yield m.ReduceSum(x, [1, 3])
    yield m.LRN(x, size=3, alpha=0.5, beta=0.6, bias=2.0)
    yield m.LRN(conv(m, x, 19, 7, 1, 1), size=5, alpha=0.1)


def arrangements(m: Model) -> Outputs:
    x, y = m.Relu(fed(m, 2, 3, 5, 7)), m.Neg(fed(m, 2, 3, 5, 7))
    for axis in range(4):
        yield m.Concat(x, y, m.weight(2, 3, 5, 7), axis=axis)
        yield m.Gather(x, [1, -1, 0, 0], axis=axis)
    yield m.Concat(*(m.Abs(fed(m, 3, 1 + i)) for i in range(8)), axis=1)
    yield from m.Split(x, [2, 4, 1], axis=3, outputs=3)
    yield from m.Split(x, axis=0, outputs=2)
    yield m.Slice(x, [1, 0], [3, 7], [1, 3], [1, 3])
    yield m.Slice(x, [-1], [-9], [3], [-2])
    yield m.Slice(x, [3], [0], [2], [-1])
    yield m.Pad(x, [0, 1, 2, 3, 0, 0, 1, 2], 1.5)
    yield m.Pad(m.Abs(fed(m, 3, 5)), [1, 0, 0, 2])
    yield m.Pad(y, [0, 0, 2, 1, 0, 0, 1, 3], mode="reflect")
    yield m.Reshape(x, [7, 30])
    yield m.Squeeze(m.Abs(fed(m, 1, 3, 1, 5)))
    for perm in ([0, 2, 3, 1], [0, 3, 1, 2], [3, 2, 1, 0], [1, 0, 2, 3], [0, 1, 3, 2]):
        yield m.Transpose(y, perm=perm)
    yield m.Transpose(m.Abs(fed(m, 3, 5)))


def resizes(m: Model) -> Outputs:
    x = conv(m, fed(m, 2, 3, 5, 4), 7, 3, 1, 1)
    for mode, coordinates, rounding in [
        ("nearest", "asymmetric", "floor"),
        ("nearest", "half_pixel", "round_prefer_ceil"),
        ("nearest", "align_corners", "round_prefer_ceil"),
        *(("linear", way, "floor") for way in ("asymmetric", "half_pixel", "align_corners")),
    ]:
        for sizes in ([2, 7, 10, 8], [2, 7, 3, 7]):
            yield m.Resize(
                x,
                None,
                None,
                sizes,
                mode=mode,
                coordinate_transformation_mode=coordinates,
                nearest_mode=rounding,
            )


def sub_tensors(m: Model) -> Outputs:
    """Every kind of layer that takes a part of the channels, as its input and as its output."""
    x = m.Relu(conv(m, fed(m, 2, 3, 6, 5), 48, 3, 1, 1))
    a, b = m.Split(x, [16, 32], axis=1, outputs=2)
    same = {"pads": [1, 1, 1, 1]}
    parts = [
        m.Relu(conv(m, a, 16, 16, 1, 1)),
        m.Tanh(conv(m, b, 16, 32, 3, 3, **same)),
        conv(m, a, 16, 16, 2, 2, pads=[0, 0, 1, 1]),
        conv(m, b, 32, 1, 3, 3, group=32, **same),
        conv(m, a, 32, 1, 1, 3, group=16, pads=[0, 1, 0, 1]),
        m.MaxPool(a, kernel_shape=[3, 3], **same),
        m.AveragePool(b, kernel_shape=[3, 3], **same),
        m.Sigmoid(a),
        m.Mul(b, m.GlobalAveragePool(b)),
        m.Sub(a, m.weight(1, 1, 6, 5)),
        m.LRN(a, size=3),
    ]
    yield conv(m, m.Concat(*parts, axis=1), 3, 240, 1, 1)
    odd = conv(m, x, 10, 48, 1, 1)
    yield m.Concat(m.MaxPool(odd, kernel_shape=[3, 3], **same), m.Relu(odd), axis=1)
    top, bottom = m.Split(conv(m, fed(m, 1, 3, 7, 5), 5, 3, 1, 1), [3, 4], axis=2, outputs=2)
    yield m.Concat(
        conv(m, bottom, 5, 5, 3, 3, **same), m.MaxPool(top, kernel_shape=[3, 3], **same), axis=2
    )


def thin_images(m: Model) -> Outputs:
    """ACL drops the outer axes of size one, and their strides with them."""
    for height, width in [(1, 1), (1, 5), (5, 1)]:
        x = conv(m, fed(m, 1, 1, height, width), 19, 1, 1, 1)
        same = {"kernel_shape": [3, 3], "pads": [1, 1, 1, 1]}
        yield m.Concat(
            conv(m, x, 3, 19, 3, 3, **same) if height > 1 else x,
            m.MaxPool(x, **same),
            m.AveragePool(x, **same),
            m.LRN(x, size=3),
            axis=1,
        )
        yield conv(m, x, 3, 19, 1, 3, pads=[0, 1, 0, 1])
        yield m.ConvTranspose(x, m.weight(19, 3, 2, 2), strides=[2, 2])
        for mode in ("nearest", "linear"):
            yield m.Resize(x, None, [1.0, 1.0, 2.0, 2.0], mode=mode)


def conversions(m: Model) -> Outputs:
    for zero_point in (np.int8(-3), np.uint8(120)):
        steps = m.input(
            f"x{len(m.feeds)}", np.float32(m.rng.integers(-200, 200, (3, 19)) / 4 + 0.05)
        )
        yield m.QuantizeLinear(steps, 0.25, zero_point)
        yield m.DequantizeLinear(
            m.input(f"x{len(m.feeds)}", [3, 19], zero_point.dtype), 0.3, zero_point
        )


FLOAT_CASES: list[Callable[[Model], Outputs]] = [
    arithmetic,
    activations,
    convolutions,
    depthwise_convolutions,
    transposed_convolutions,
    fully_connected,
    pools,
    along_axes,
    arrangements,
    resizes,
    sub_tensors,
    thin_images,
    conversions,
]


def byte_products(m: Dice) -> Outputs:
    x = m.data(2, 7, 6, 5)
    for per_channel, fused in [(True, RELU6), (False, NONE)]:
        for taps, stride, dilation in [(3, 1, 1), (1, 1, 1), (3, 2, 1), (2, 1, 2)]:
            window = {
                "stride_w": stride,
                "stride_h": stride,
                "dilation_w_factor": dilation,
                "dilation_h_factor": dilation,
                "padding": SAME,
                "fused_activation_function": fused,
            }
            w = m.weights(19, taps, taps, 5, per_channel=per_channel)
            yield m.CONV_2D(x, w, m.bias(x, w, 19), out=m.result(8), **window)
            w = m.weights(1, taps, taps, 5 * dilation, axis=3, per_channel=per_channel)
            yield m.DEPTHWISE_CONV_2D(
                x,
                w,
                m.bias(x, w, 5 * dilation),
                out=m.result(8),
                depth_multiplier=dilation,
                **window,
            )
        for rows in (1, 3):
            flat, w = m.data(rows, 37), m.weights(11, 37, per_channel=per_channel)
            yield m.FULLY_CONNECTED(
                flat, w, m.bias(flat, w, 11), out=m.result(8), fused_activation_function=fused
            )
    w = m.weights(3, 3, 3, 5, per_channel=False)
    yield m.TRANSPOSE_CONV(
        [2, 14, 12, 3], w, x, out=m.result(8), stride_w=2, stride_h=2, padding=SAME
    )
    if m.dtype == I8:
        even, w = m.data(1, 4, 5, 6), m.weights(4, 3, 3, 3)
        yield m.CONV_2D(even, w, m.bias(even, w, 4), out=m.result(8), stride_w=1, stride_h=1)


def byte_arithmetic(m: Dice) -> Outputs:
    x = m.data(2, 3, 5, 19)
    for op in ("ADD", "SUB", "MUL"):
        yield m.node(op, x, m.data(2, 3, 5, 19), out=m.result(8))
        yield m.node(op, x, m.data(19), out=m.result(8), fused_activation_function=RELU)
        yield m.node(op, m.data(2, 1, 5, 1), x, out=m.result(8))
        yield m.node(op, x, m.data(1), out=m.result(8))
    for slope in (m.data(19, reach=1), m.data(3, 1, 1, reach=1)):
        yield m.PRELU(x, slope, out=m.result(4))
    yield m.MAXIMUM(x, m.REVERSE_V2(x, [2]))


def byte_activations(m: Dice) -> Outputs:
    x, lowest = m.data(3, 5, 19, reach=8), np.iinfo(m.dtype).min
    yield m.RELU(x)
    yield m.RELU6(x)
    yield m.LOGISTIC(x, out=m.tensor(m.dtype, scale=1 / 256, zero_point=lowest))
    yield m.TANH(x, out=m.tensor(m.dtype, scale=1 / 128, zero_point=lowest + 128))
    yield m.RELU(x, out=m.tensor(m.dtype, scale=0.03, zero_point=lowest))
    for reach in (2, 8, 40):
        result = m.tensor(m.dtype, scale=reach / 200, zero_point=lowest + round(75 / reach))
        yield m.HARD_SWISH(m.data(3, 5, 19, reach=reach), out=result)


def byte_means(m: Dice) -> Outputs:
    """Of int8, all are negative."""
    low = m.input(m.random(1, 5, 5, 19, dtype=m.dtype) | m.dtype(np.iinfo(m.dtype).min), scale=1)
    yield m.AVERAGE_POOL_2D(low, filter_width=3, filter_height=3, stride_w=1, stride_h=1)
    yield m.MEAN(m.data(2, 7, 6, 19), [1, 2], out=m.result(1), keep_dims=True)


def byte_images(m: Dice) -> Outputs:
    x = m.data(2, 7, 6, 19)
    for op in ("MAX_POOL_2D", "AVERAGE_POOL_2D"):
        for padding in (SAME, VALID):
            y = m.node(
                op, x, filter_width=3, filter_height=2, stride_w=2, stride_h=1, padding=padding
            )
            yield y
    yield m.SOFTMAX(
        x, beta=3.0, out=m.tensor(m.dtype, scale=1 / 256, zero_point=np.iinfo(m.dtype).min)
    )
    yield m.RESIZE_NEAREST_NEIGHBOR(x, [12, 6])
    yield m.CONCATENATION(y, y, axis=3)
    yield m.PAD(y, [[0, 0], [1, 2], [0, 1], [3, 0]])
    yield m.TRANSPOSE(y, [0, 3, 1, 2])
    yield m.RESHAPE(y, [19, -1])
    yield m.GATHER(y, [2, 0, 0], axis=1)


BYTE_CASES: list[Callable[[Dice], Outputs]] = [
    byte_products,
    byte_arithmetic,
    byte_activations,
    byte_means,
    byte_images,
]
