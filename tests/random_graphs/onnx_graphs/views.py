"""Moves that only rearrange, and so become views, homes in a concat, or copies."""

from functools import partial

import numpy as np

from ..graph import Value
from ..grower import with_size
from ..rounding import require
from .growers import OnnxGrower


def transpose(g: OnnxGrower, x: Value) -> Value:
    require(x.rank > 1)
    channels_last, channels_first = (
        [0, *range(2, x.rank), 1],
        [0, x.rank - 1, *range(1, x.rank - 1)],
    )
    perm = g.pick(channels_last, channels_first, *[g.dice.sample(range(x.rank), x.rank)] * 2, None)
    return g.Transpose(x, perm=perm)


def reshape(g: OnnxGrower, x: Value) -> Value:
    kind = g.pick(*["sizes"] * 5, "open", "computed", "flatten", "squeeze", "unsqueeze")
    if kind == "flatten":
        return g.Flatten(x, axis=g.between(-x.rank, x.rank))
    if kind == "squeeze":
        return g.along("Squeeze", x, [g.pick(*(i for i, n in enumerate(x.shape) if n == 1))])
    if kind == "unsqueeze":
        return g.along("Unsqueeze", x, [g.between(-x.rank - 1, x.rank)])
    require(x.array.size > 0)
    if kind == "computed":
        return g.Reshape(x, g.Concat(g.Slice(g.Shape(x), [0], [g.axis(x)]), [-1], axis=0))
    shape = g.new_shape(x)
    return g.Reshape(
        x, with_size(shape, g.between(0, len(shape) - 1), -1) if kind == "open" else shape
    )


def shuffle(g: OnnxGrower, x: Value) -> Value:
    require(x.rank == 4 and x.array.size > 0)
    kind = g.pick("channels", "to_space", "to_depth")
    if kind == "to_space":
        return g.DepthToSpace(x, blocksize=2, mode=g.pick("DCR", "CRD"))
    if kind == "to_depth":
        return g.SpaceToDepth(x, blocksize=g.pick(2, 2, 3))
    grouped = g.Reshape(x, [x.shape[0], g.divisor(x.shape[1]), -1, *x.shape[2:]])
    return g.Reshape(g.Transpose(grouped, perm=[0, 2, 1, 3, 4]), x.shape)


def cut(g: OnnxGrower, x: Value) -> Value:
    axes, starts, ends, steps = g.some_axes(x)[:2], [], [], []
    for size in (x.shape[axis] for axis in axes):
        steps.append(g.pick(1, 1, 1, 2, 3, -1, -1, -2))
        low, high = (
            g.pick(0, 0, 1, size // 2, -size, -99),
            g.pick(size, size, -1, size // 2 + 1, 999),
        )
        starts.append(low if steps[-1] > 0 else high)
        ends.append(high if steps[-1] > 0 else g.pick(low, -(2**63)))
    y = g.Slice(x, starts, ends, axes, steps)
    require(y.array.size > 0 or g.chance(0.2))
    return y


def split(g: OnnxGrower, x: Value) -> Value:
    """The parts are often changed, and joined again in another order."""
    axis = g.pick(min(1, g.axis(x)), g.axis(x))
    ends = sorted(g.between(0, x.shape[axis]) for _ in range(g.between(1, 2)))
    sizes = np.diff([0, *ends, x.shape[axis]]).tolist()
    require(min(sizes) > 0 or g.chance(0.2))
    operands, attributes = ([sizes], {}) if g.opset >= 13 else ([], {"split": sizes})
    parts = g.Split(x, *operands, axis=axis, outputs=len(sizes), **attributes)
    if g.chance(0.4):
        return g.pick(*parts)
    parts = [g.pick(g.Neg, g.Relu, g.Tanh)(part) if g.chance(0.5) else part for part in parts]
    return g.Concat(*g.dice.sample(parts, len(parts)), axis=axis)


def concat(g: OnnxGrower, x: Value) -> Value:
    axis = g.pick(min(1, x.rank - 1), g.axis(x))
    parts = g.concat_parts(x, axis)
    if g.chance(0.2):
        parts.insert(g.pick(0, 1), g.weights(*with_size(x.shape, axis, g.pick(0, 1, 3))))
    return g.Concat(*parts, axis=axis - g.pick(0, x.rank))


def empty_part(g: OnnxGrower, x: Value) -> Value:
    """Works on no elements, and joins the result to x."""
    axis, values = g.axis(x), len(g.values)
    y = g.Slice(x, [1], [g.pick(0, 1)], [axis])
    y = g.pick(g.Tanh, g.Neg, partial(g.Mul, 2.0), partial(g.Add, y))(y)
    kind = g.pick("concat", "sum", "product")
    del g.values[values + g.pick(0, 0, 2) :]
    if kind == "concat":
        return g.Concat(*g.dice.sample([x, y, y], 3), axis=axis)
    if kind == "sum":
        return g.Add(x, g.along("ReduceSum", y, [axis]))
    require(axis == x.rank - 1 > 0)
    return g.Add(x, g.MatMul(y, g.weights(0, x.shape[-1])))


def compress(g: OnnxGrower, x: Value) -> Value:
    """A size that depends on the data, under operators that the manual lists for it."""
    axis, values = g.axis(x), len(g.values)
    require(x.array.size > 0 and g.depth == 0)
    kept = g.value(g.rng.random(x.shape[axis]) < g.pick(0.3, 0.8))
    require(kept.array.any())
    if g.chance(0.5):
        y = g.Compress(x, kept, axis=axis)
    else:
        y = g.Gather(x, g.Reshape(g.NonZero(kept), [-1]), axis=axis)
    y = g.pick(g.Sigmoid, partial(g.Add, 1.5), partial(g.Softmax, axis=axis), g.Identity)(y)
    y = g.Concat(y, x, y, axis=axis) if g.chance(0.3) else y
    del g.values[values:]
    return g.Sub(x, g.along(g.pick("ReduceSum", "ReduceMean", "ReduceMax"), y, [axis]))


def pad(g: OnnxGrower, x: Value) -> Value:
    mode = g.pick("constant", "constant", "reflect", "edge", "wrap" if g.opset >= 19 else "edge")
    require(x.array.size > 0)
    pads = [0] * 2 * x.rank
    for axis in g.some_axes(x):
        size = x.shape[axis]
        least, most = (-((size - 1) // 2), 3) if mode == "constant" else (0, min(size - 1, 3))
        pads[axis % x.rank :: x.rank] = [g.between(max(least, -1), most) for _ in range(2)]
    return g.Pad(x, pads, g.pick(None, 0.0, -1.5) if mode == "constant" else None, mode=mode)


def repeat(g: OnnxGrower, x: Value) -> Value:
    require(x.rank > 0)
    if g.chance(0.4):
        return g.Tile(x, [g.pick(1, 1, 2, 3) for _ in x.shape])
    return g.Expand(x, [*g.pick([], [], [2]), *(g.pick(1, 3) if n == 1 else 1 for n in x.shape)])
