"""Moves that compute. They avoid what docs/quantization.md lists as faults of the oracle."""

from typing import Any

import numpy as np
from support.tflite import NONE, SAME, VALID

from ..graph import Value
from ..rounding import require
from .grower import TfliteGrower, real, spread_of

FLOAT_FUNCTIONS = ["NEG", "SQUARE", "FLOOR", "SIN", "COS", "SQRT", "RSQRT", "LOG"]


def window(g: TfliteGrower, x: Value, reaches: list[int], keeps_size: bool) -> dict[str, Any]:
    strides = [1, 1] if keeps_size else g.pick([1, 1], [1, 1], [2, 2], [g.between(1, 3), 2], [2, 1])
    fits = all(size >= reach for size, reach in zip(x.shape[1:3], reaches, strict=True))
    padding = VALID if fits and not keeps_size and g.chance(0.4) else SAME
    return {"padding": padding, "stride_h": strides[0], "stride_w": strides[1], **g.fused()}


def taps_for(g: TfliteGrower, x: Value, *sizes: int) -> list[int]:
    require(x.rank == 4)
    return [g.pick(*sizes)] * 2 if g.chance(0.6) else g.dice.choices(sizes, k=2)


def convolve(g: TfliteGrower, x: Value, filters: int = 0, keeps_size: bool = False) -> Value:
    taps = taps_for(g, x, 1, 1, 1, 2, 3, 3, 3, 3, 4, 5, 7)
    dilations = g.pick(*[[1, 1]] * 6, [2, 2], [1, 3], [2, 1])
    reaches = [(tap - 1) * dilation + 1 for tap, dilation in zip(taps, dilations, strict=True)]
    options = window(g, x, reaches, keeps_size)
    options |= {"dilation_h_factor": dilations[0], "dilation_w_factor": dilations[1]}
    channels = x.shape[3]
    if filters in (0, channels) and g.chance(0.35):
        op, options["depth_multiplier"] = "DEPTHWISE_CONV_2D", 1 if filters else g.pick(1, 1, 2, 3)
        filters = channels * options["depth_multiplier"]
        weights = g.weights(1, *taps, filters, axis=3)
    else:
        groups = g.divisor(channels) if g.dtype != np.uint8 and g.chance(0.15) else 1
        op, filters = "CONV_2D", filters or g.pick(channels, g.channels())
        require(filters % groups == 0)
        weights = g.weights(filters, *taps, channels // groups)
    require(x.array.size // channels * weights.array.size <= g.scale.most_products)
    bias = g.bias(x, weights, filters)
    return g.node(op, x, weights, bias, out=g.spanning(spread_of(x)), **options)


def convolve_back(g: TfliteGrower, x: Value) -> Value:
    taps, filters = taps_for(g, x, 1, 2, 3, 3, 4), g.channels()
    options = window(g, x, [1, 1], False)
    strides = options["stride_h"], options["stride_w"]
    sizes = [
        (size - 1) * stride + (tap if options["padding"] == VALID else 1) + g.between(0, stride - 1)
        for size, tap, stride in zip(x.shape[1:3], taps, strides, strict=True)
    ]
    weights = g.weights(filters, *taps, x.shape[3])
    require(x.array.size * filters * taps[0] * taps[1] <= g.scale.most_products)
    operands = [[x.shape[0], *sizes, filters], weights, x, g.bias(x, weights, filters)]
    return g.TRANSPOSE_CONV(*operands[: g.pick(3, 4)], out=g.spanning(spread_of(x)), **options)


def pool(g: TfliteGrower, x: Value) -> Value:
    taps = g.pick(*[taps_for(g, x, 1, 2, 2, 3, 3, 4)] * 5, list(x.shape[1:3]))
    require(x.array.size * taps[0] * taps[1] <= g.scale.most_products)
    options = window(g, x, taps, False) | {"filter_height": taps[0], "filter_width": taps[1]}
    return g.node(g.pick("MAX_POOL_2D", "AVERAGE_POOL_2D"), x, **options)


def padded_window(g: TfliteGrower, x: Value) -> Value:
    require(x.rank == 4)
    pads = [[g.between(0, 2) * (axis in (1, 2)) for _ in range(2)] for axis in range(4)]
    zero = x.quantization.get("zero_point", 0)
    fill = g.like(x, np.array([g.pick(zero, zero, 1)]), is_constant=True)
    return g.pick(convolve, convolve, pool)(
        g, g.PADV2(x, pads, fill) if g.chance(0.5) else g.PAD(x, pads)
    )


def residual(g: TfliteGrower, x: Value) -> Value:
    require(x.rank == 4)
    y = convolve(g, x, keeps_size=True) if g.chance(0.5) else x
    operands = [x, convolve(g, y, x.shape[3], True)][:: g.pick(1, -1)]
    return g.ADD(*operands, out=g.spanning(1.4 * spread_of(x)), **g.fused())


def tower(g: TfliteGrower, x: Value) -> Value:
    """Layers in a row that keep their size, as a stream wants them."""
    for _ in range(g.between(2, 3)):
        x = convolve(g, x, keeps_size=True)
    return x


def dense(g: TfliteGrower, x: Value) -> Value:
    require(x.rank > 1)
    keeps, units = g.chance(0.5), g.channels()
    depth = x.shape[-1] if keeps else g.pick(x.shape[-1], x.array.size // x.shape[0])
    require(x.array.size * units <= g.scale.most_products)
    weights = g.weights(units, depth)
    operands = [x, weights, g.pick(None, *[g.bias(x, weights, units)] * 3)]
    out = g.spanning(spread_of(x))
    return g.FULLY_CONNECTED(*operands, out=out, keep_num_dims=keeps, **g.fused())


def multiply_batches(g: TfliteGrower, x: Value) -> Value:
    require(x.rank > 1 and g.dtype != np.uint8)
    flips = g.chance(0.3), g.chance(0.5)
    depth, width = x.shape[-1 - flips[0]], g.channels()
    require(x.array.size * width <= g.scale.most_products)
    batch = x.shape[:-2] if flips[0] else g.pick(x.shape[:-2], (), x.shape[-3:-2])
    require(not flips[0] or np.prod(batch) > 1)
    shape = (*batch, *(depth, width)[:: 1 - 2 * flips[1]])
    other = g.data(shape, depth**-0.5, is_constant=g.chance(0.5))
    out = g.spanning(spread_of(x))
    return g.BATCH_MATMUL(x, other, out=out, adj_x=flips[0], adj_y=flips[1])


def arithmetic(g: TfliteGrower, x: Value) -> Value:
    other = g.operand(x)
    op = g.pick(
        *["ADD", "MUL"] * 4, "SUB", "SUB", "MAXIMUM", "MINIMUM", "SQUARED_DIFFERENCE", "PRELU"
    )
    require(np.prod(np.broadcast_shapes(x.shape, other.shape)) <= g.scale.most_elements)
    if op in ("MAXIMUM", "MINIMUM"):
        return g.node(op, x, g.rescaled(other, x))
    if not g.is_quantized and g.chance(0.15):
        return g.DIV(*[x, other][:: g.pick(1, -1)], **g.fused())
    a, b = spread_of(x), spread_of(other)
    require(not g.is_quantized or (1e-2 < a < 1e2 and 1e-2 < b < 1e2))
    if op == "PRELU":
        require(np.broadcast_shapes(x.shape, other.shape) == x.shape)
        return g.PRELU(x, other, out=g.spanning(a))
    operands = [x, other][:: g.pick(1, -1)]
    if op == "SQUARED_DIFFERENCE":
        require(g.dtype in (np.float32, np.int8))
        return g.node(op, *operands, out=g.spanning(2 * (a * a + b * b)))
    options = g.fused() | ({"pot_scale_int16": False} if op != "MUL" else {})
    return g.node(op, *operands, out=g.spanning(a * b if op == "MUL" else a + b), **options)


def activate(g: TfliteGrower, x: Value) -> Value:
    op = g.pick(
        *["RELU", "RELU6", "LOGISTIC", "TANH", "HARD_SWISH", "LEAKY_RELU"] * 2,
        *["RELU_N1_TO_1", "GELU", "ABS", "EXP"],
        *(["QUANTIZE"] * 2 if g.is_quantized else FLOAT_FUNCTIONS),
    )
    require(op not in ("EXP", "SIN", "COS") or np.abs(real(x)).max() < 9)
    wide = g.dtype == np.int16
    out = {
        "LOGISTIC": g.fixed((1 + wide) / 256, -128),
        "TANH": g.fixed(1 / 128, 0),
    }.get(op) or g.pick(x, g.spanning(spread_of(x)))
    options = {
        "LEAKY_RELU": {"alpha": g.pick(0.1, 0.2, 1.5, -0.3)},
        "GELU": {"approximate": g.chance(0.5)},
    }
    return g.node(op, x, out=out, **options.get(op, {}))


def along_channels(g: TfliteGrower, x: Value) -> Value:
    require(x.rank > 0 and x.shape[-1] < 500)
    op = g.pick("SOFTMAX", "SOFTMAX", "LOG_SOFTMAX", "L2_NORMALIZATION")
    if op == "SOFTMAX":
        out = g.fixed((1 + (g.dtype == np.int16)) / 256, -128)
        y = g.SOFTMAX(x, out=out, beta=g.pick(1.0, 1.0, 0.6))
        require(np.isfinite(y.array).all())
        return y
    if op == "LOG_SOFTMAX":
        return g.LOG_SOFTMAX(x, out=g.fixed(1 / 16, 127))
    return g.L2_NORMALIZATION(x, out=g.fixed(1 / 128, 0), fused_activation_function=NONE)


def reduce(g: TfliteGrower, x: Value) -> Value:
    op = g.pick("MEAN", "MEAN", "MEAN", "SUM", "REDUCE_MAX", "REDUCE_MIN")
    require(op != "SUM" or g.dtype in (np.float32, np.uint8))
    axes = g.pick(g.some_axes(x), [1, 2]) if x.rank == 4 else g.some_axes(x)
    spread = {"MEAN": 0.5, "SUM": 4}.get(op)
    out = g.spanning(spread * spread_of(x)) if spread and g.chance(0.7) else x
    y = g.node(op, x, axes, out=out, keep_dims=g.chance(0.7))
    if y.rank < x.rank or g.chance(0.4):
        return y
    return g.MUL(x, y, out=g.spanning(spread_of(x) * spread_of(y)), **g.fused())


def resize(g: TfliteGrower, x: Value) -> Value:
    require(x.rank == 4)
    corners, halves = g.pick((False, False), (True, False), (False, True))
    sizes = [g.pick(2 * size, g.between(1, 2 * size)) for size in x.shape[1:3]]
    op = g.pick("RESIZE_BILINEAR", "RESIZE_NEAREST_NEIGHBOR")
    return g.node(op, x, sizes, align_corners=corners, half_pixel_centers=halves)


def select(g: TfliteGrower, x: Value) -> Value:
    other = g.partner(x)
    # For one element the oracle keeps the shape that the file states, and these state none.
    require(g.dtype != np.int16 and x.array.size > 1)
    require(not g.is_quantized or max(y.quantization["scale"] for y in (x, other)) < 1)
    mask = g.node(g.pick("LESS", "GREATER", "EQUAL"), x, other, out=g.value(False))
    return g.SELECT_V2(mask, x, g.rescaled(g.operand(x), x), out=x)


def leave(g: TfliteGrower, x: Value) -> Value:
    """Results of other types, on which nothing builds."""
    if g.is_quantized and g.chance(0.7):
        return g.DEQUANTIZE(x, out=g.value(np.float32(0)))
    return g.ARG_MAX(x, g.axis(x), out=g.value(np.int32(0)), output_type=2)
