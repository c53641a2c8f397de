"""Moves with weights or windows, in and just outside the conditions of each fast path."""

import math
from typing import Any

import numpy as np

from ..graph import Value
from ..rounding import require
from .growers import OnnxGrower


def window(g: OnnxGrower, x: Value, sizes: tuple[int, ...]) -> tuple[list[int], dict[str, Any]]:
    """The taps, and the other attributes."""
    require(3 <= x.rank <= 5 and x.array.size > 0)
    axes, is_plain = x.rank - 2, g.chance(0.5)

    def each_axis(*choices: int) -> list[int]:
        return [g.pick(*choices)] * axes if g.chance(0.6) else g.dice.choices(choices, k=axes)

    taps = each_axis(*sizes)
    strides = each_axis(1) if is_plain else each_axis(1, 2, 2, 2, 3)
    dilations = each_axis(1) if is_plain or g.chance(0.6) else each_axis(1, 2, 3)
    reaches = [(tap - 1) * dilation for tap, dilation in zip(taps, dilations, strict=True)]
    attributes = {"strides": strides, "dilations": dilations if max(dilations) > 1 else None}
    # The manual lists how onnxruntime departs from ONNX where a stride is beyond the window.
    if max(dilations) == 1 and max(strides) <= min(taps) and g.chance(0.2):
        return taps, attributes | {"auto_pad": g.pick("SAME_UPPER", "SAME_LOWER", "VALID")}
    same = [reach // 2 for reach in reaches] + [reach - reach // 2 for reach in reaches]
    odd = [g.between(0, reach + g.pick(0, 0, 0, 2)) for reach in reaches * 2]
    return taps, attributes | {"pads": g.pick(same, same, odd, [0] * 2 * axes)}


def convolve(
    g: OnnxGrower, x: Value, filters: int | None = None, keeps_size: bool = False
) -> Value:
    taps, attributes = window(g, x, (1, 1, 1, 2, 3, 3, 3, 3, 4, 5, 7))
    if keeps_size:
        attributes = {"pads": [(tap - 1) // 2 for tap in taps] + [tap // 2 for tap in taps]}
    channels = x.shape[1]
    groups = g.pick(1, 1, 1, 1, channels, channels, g.divisor(channels))
    filters = filters or g.pick(channels, g.channels() if groups == 1 else groups * g.between(1, 3))
    groups = math.gcd(groups, filters)
    depth = channels // groups * math.prod(taps)
    require(x.array.size // channels * filters * depth <= g.scale.most_products)
    op = "ConvTranspose" if not keeps_size and g.chance(0.15) else "Conv"
    if op == "Conv":
        weights = g.weights(filters, channels // groups, *taps, depth=depth)
    else:
        weights = g.weights(channels, filters // groups, *taps, depth=depth, axis=1)
        if "pads" in attributes:
            attributes["output_padding"] = [g.between(0, n - 1) for n in attributes["strides"]]
    y = g.node(op, x, weights, g.bias(x, weights, filters), group=groups, **attributes)
    require(y.array.size > 0)
    return y


def wide_layers(g: OnnxGrower, x: Value) -> Value:
    """Enough channels for Winograd, with any taps and padding, or one thing that forbids it."""
    require(x.rank in (3, 4) and 0 < x.array.size < 400 * x.shape[1])
    channels, filters = g.dice.choices((24, 32, 33, 40), k=2)
    require(x.array.size // x.shape[1] * channels <= g.scale.most_elements)
    x = g.Conv(x, g.weights(channels, x.shape[1], *[1] * (x.rank - 2), depth=x.shape[1]))
    taps, attributes = window(g, x, (1, 3, 3, 3, 3, 4, 5, 6, 7))
    attributes |= {"strides": None, "dilations": None} if g.chance(0.7) else {}
    weights = g.weights(filters, channels, *taps, depth=channels * math.prod(taps))
    y = g.Conv(x, weights, g.bias(x, weights, filters), **attributes)
    require(y.array.size > 0)
    return g.Add(y, x) if y.shape == x.shape and g.chance(0.5) else y


def tower(g: OnnxGrower, x: Value) -> Value:
    """Layers in a row as a stream wants them. Winograd would not join it."""
    require(3 <= x.rank <= 5 and x.array.size > 0)
    for _ in range(g.between(2, 3)):
        channels, kind = x.shape[1], g.pick("pointwise", "depthwise", "depthwise", "pool")
        taps = [1 if kind == "pointwise" else g.pick(2, 3, 3, 5) for _ in x.shape[2:]]
        before = [g.between(0, tap - 1) for tap in taps]
        pads = before + [tap - 1 - pad for tap, pad in zip(taps, before, strict=True)]
        if kind == "pool":
            y = g.node(g.pick("MaxPool", "AveragePool"), x, kernel_shape=taps, pads=pads)
        else:
            groups = channels if kind == "depthwise" else 1
            shape = (channels, channels // groups, *taps)
            weights = g.weights(*shape, depth=math.prod(shape[1:]))
            y = g.Conv(x, weights, g.bias(x, weights, channels), group=groups, pads=pads)
        x = g.finish_move(g.Add(x, y) if g.chance(0.2) else y)
    return x


def pool(g: OnnxGrower, x: Value) -> Value:
    taps, attributes = window(g, x, (1, 2, 2, 3, 3, 4))
    pads = attributes.get("pads", [0] * 2 * len(taps))
    dilations = attributes["dilations"] or [1] * len(taps)
    for axis, (tap, dilation) in enumerate(zip(taps, dilations, strict=True)):
        size = x.shape[2 + axis]  # Each window must lie in the padded data, and meet the data.
        require(dilation <= size > (tap - 1) * dilation - sum(pads[axis :: len(taps)]))
    op = g.pick("MaxPool", "MaxPool", "AveragePool", "AveragePool", "LpPool")
    if op == "AveragePool":
        attributes["count_include_pad"] = g.pick(0, 1)
    # Before, ONNX infers a last window that starts past the data, which onnxruntime then drops.
    if "pads" in attributes and op != "LpPool" and g.opset >= 22:
        attributes["ceil_mode"] = g.pick(0, 0, 1)
    if op == "MaxPool" and g.chance(0.15):
        y, places = g.MaxPool(x, kernel_shape=taps, outputs=2, **attributes)
        return g.Add(y, g.Gather(g.Reshape(x, [-1]), places))
    return g.node(op, x, kernel_shape=taps, **attributes)


def pool_globally(g: OnnxGrower, x: Value) -> Value:
    require(x.array.size > 0)
    y = g.node(g.pick("GlobalAveragePool", "GlobalAveragePool", "GlobalMaxPool"), x)
    return g.Mul(x, g.Sigmoid(convolve(g, y, x.shape[1], True))) if g.chance(0.5) else y


def padded_window(g: OnnxGrower, x: Value) -> Value:
    """Only zeros around the spatial axes fold, and never into a maximum."""
    require(x.rank > 2 and min(x.shape[2:]) > 1)
    pads = [g.between(0, 2) * (axis % x.rank > 1 or g.chance(0.05)) for axis in range(2 * x.rank)]
    y = g.finish_move(g.Pad(x, pads, g.pick(None, 0.0, 0.0, 0.5)))
    if g.chance(0.3):
        return g.node(g.pick("MaxPool", "AveragePool"), y, kernel_shape=[2] * (x.rank - 2))
    return g.pick(convolve, convolve, pool)(g, y)


def residual(g: OnnxGrower, x: Value) -> Value:
    require(x.rank > 2)
    y = convolve(g, x, keeps_size=True) if g.chance(0.5) else x
    y = g.finish_move(g.Relu(y)) if g.chance(0.5) else g.finish_move(y)
    y = g.finish_move(convolve(g, y, x.shape[1], True))
    y = g.node(
        g.pick("Add", "Add", "Add", "Sub"), *[y, g.pick(x, x, g.partner(y))][:: g.pick(1, -1)]
    )
    return g.pick(g.Relu, g.Tanh, g.Identity)(y)


def branches(g: OnnxGrower, x: Value) -> Value:
    """Products that write into a concat."""
    parts = [g.finish_move(convolve(g, x, keeps_size=True)) for _ in range(g.between(1, 3))]
    parts.insert(g.between(0, len(parts)), g.pick(x, x, parts[0], g.Relu(x)))
    y = g.Concat(*parts, axis=1)
    return g.Relu(y) if g.chance(0.5) else y


def dense(g: OnnxGrower, x: Value) -> Value:
    require(x.rank > 0)
    depth, width = x.shape[-1], g.pick(g.channels(), min(x.shape[-1], 64))
    require(x.array.size * width <= g.scale.most_products)
    form = g.pick("right", "right", "right", "left", "batched", "vector", "gemm", "gemm", "data")
    # A sum of no terms is zero, but onnxruntime writes that only for the first of a batch.
    require(x.array.size > 0 or form in ("right", "vector", "gemm"))
    if form == "gemm":
        x = g.finish_move(g.Flatten(x, axis=g.pick(1, x.rank - 1))) if x.rank != 2 else x
        flips = g.pick(0, 0, 0, 1), g.pick(0, 1)
        shape = (x.shape[1 - flips[0]], width)
        weights = g.weights(*shape[:: 1 - 2 * flips[1]], depth=shape[0], axis=1 - flips[1])
        factors = {"alpha": g.pick(None, None, -0.5), "beta": g.pick(None, None, 2.0)}
        bias = g.bias(x, weights, width)
        return g.Gemm(x, weights, bias, transA=flips[0], transB=flips[1], **factors)
    if form == "left" and x.rank > 1:
        return g.MatMul(g.weights(width, x.shape[-2], depth=x.shape[-2]), x)
    if form == "data":
        return g.MatMul(x, g.pick(*(y for y in g.values if y.shape[-2:-1] == (depth,))))
    batch = [g.pick(size, 1) for size in x.shape[:-2]] if form == "batched" else []
    shape = (depth,) if form == "vector" else (*batch, depth, width)
    return g.MatMul(x, g.weights(*shape, depth=depth, axis=len(shape) - 1))


def normalize(g: OnnxGrower, x: Value) -> Value:
    require(x.rank > 1 and x.array.size > 0)
    channels, epsilon = x.shape[1], g.pick(1e-5, 0.1)
    kind = g.pick("batch", "batch", "batch", "layer", "layer", "instance", "response", "length")
    if kind == "batch":
        variance = np.abs(g.normal(channels)) + np.float32(0.2)
        operands = [g.weights(channels) for _ in range(3)]
        return g.BatchNormalization(x, *operands, variance, epsilon=epsilon)
    if kind == "layer":
        require(g.opset >= 17)
        axis = g.pick(-1, -1, g.axis(x))
        # onnxruntime's sums drift: over 9,000 terms it is 5e-4 from float64, and nnweld 2e-6.
        require(math.prod(x.shape[axis:]) <= 500)
        scale, shift = (g.weights(*x.shape[axis:]) for _ in range(2))
        return g.LayerNormalization(x, scale, g.pick(shift, None), axis=axis, epsilon=epsilon)
    if kind == "instance":
        # One element gives the shift, which onnxruntime adds to a huge product and so rounds.
        require(math.prod(x.shape[2:]) > 1)
        return g.InstanceNormalization(x, g.weights(channels), g.weights(channels), epsilon=epsilon)
    if kind == "response":
        return g.LRN(x, size=g.pick(1, 3, 5), alpha=0.3, beta=0.6)
    return g.LpNormalization(x, axis=g.axis(x), p=g.pick(1, 2))


def resize(g: OnnxGrower, x: Value) -> Value:
    require(x.rank == 4 and x.array.size > 0)
    mode = g.pick("nearest", "nearest", "linear", "linear", "cubic")
    attributes = {
        "mode": mode,
        "coordinate_transformation_mode": g.pick(
            "half_pixel", "asymmetric", "align_corners", "pytorch_half_pixel"
        ),
        "nearest_mode": g.pick(None, "floor", "ceil", "round_prefer_ceil"),
    }
    nothing = np.zeros(0, np.float32) if g.opset < 13 else None
    if g.chance(0.5):
        scales = [1.0, 1.0, *g.dice.choices([0.5, 1.0, 1.5, 2.0, 2.0, 3.0], k=2)]
        return g.Resize(x, nothing, scales, **attributes)
    sizes = [*x.shape[:2], *(g.between(1, 2 * size) for size in x.shape[2:])]
    return g.Resize(x, nothing, nothing, sizes, **attributes)


def recur(g: OnnxGrower, x: Value) -> Value:
    require(x.rank == 3 and x.shape[0] <= 12 and x.array.size > 0)
    op, gates = g.pick(("LSTM", 4), ("GRU", 3), ("RNN", 1))
    direction, ways = g.pick(("forward", 1), ("reverse", 1), ("bidirectional", 2))
    units, (steps, batch, depth) = g.between(1, 9), x.shape
    weights = [g.weights(ways, gates * units, size, depth=size) for size in (depth, units)]
    lengths = g.value(g.rng.integers(1, steps + 1, batch, np.int32))
    optional = [g.weights(ways, 2 * gates * units), lengths, g.weights(ways, batch, units)]
    operands = [x, *weights, *(g.pick(each, None) for each in optional)]
    extra = {"linear_before_reset": g.pick(0, 1)} if op == "GRU" else {}
    return g.pick(
        *g.node(op, *operands, outputs=2, hidden_size=units, direction=direction, **extra)
    )
