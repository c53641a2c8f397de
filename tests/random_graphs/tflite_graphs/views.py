"""Moves that only rearrange. Ranks stay at four, past which the oracle may end the process."""

import numpy as np

from ..graph import Value
from ..rounding import require
from .grower import TfliteGrower
from .layers import convolve


def transpose(g: TfliteGrower, x: Value) -> Value:
    require(x.rank > 1)
    return g.TRANSPOSE(x, g.dice.sample(range(x.rank), x.rank))


def reshape(g: TfliteGrower, x: Value) -> Value:
    if x.rank < 4 and g.chance(0.5):
        return g.EXPAND_DIMS(x, g.between(-x.rank - 1, x.rank))
    if 1 in x.shape[:-1] and g.chance(0.3):
        return g.SQUEEZE(x, squeeze_dims=[x.shape.index(1)])
    shape = g.new_shape(x)
    require(len(shape) <= 4)
    return g.RESHAPE(x, shape)


def shuffle(g: TfliteGrower, x: Value) -> Value:
    require(x.rank == 4)
    if g.chance(0.6):
        return g.node(g.pick("DEPTH_TO_SPACE", "SPACE_TO_DEPTH"), x, block_size=2)
    blocks = g.pick([2, 2], [1, 3])
    pads = [[1, -(size + 1) % block] for size, block in zip(x.shape[1:3], blocks, strict=True)]
    y = convolve(g, g.SPACE_TO_BATCH_ND(x, blocks, pads), keeps_size=True)
    return g.BATCH_TO_SPACE_ND(y, blocks, pads)


def cut(g: TfliteGrower, x: Value) -> Value:
    require(x.rank > 0)
    starts = [g.pick(0, 0, g.between(0, size - 1)) for size in x.shape]
    if g.chance(0.3):
        sizes = [g.pick(-1, g.between(1, n - at)) for n, at in zip(x.shape, starts, strict=True)]
        return g.SLICE(x, starts, sizes)
    steps = [g.pick(1, 1, 1, 1, 2, -1, -2) for _ in x.shape]
    begins = [at if step > 0 else -1 - at for at, step in zip(starts, steps, strict=True)]
    ends = [g.pick(99, -1, 99) if step > 0 else g.pick(-99, 0, -99) for step in steps]
    masks = {name: g.between(0, 2**x.rank - 1) for name in ("begin_mask", "end_mask")}
    axis = g.axis(x)
    if steps[axis] == 1 and g.chance(0.2):
        masks |= {"shrink_axis_mask": 1 << axis, "begin_mask": 0}
    y = g.STRIDED_SLICE(x, begins, ends, steps, **masks)
    require(y.array.size > 0)
    return y


def split(g: TfliteGrower, x: Value) -> Value:
    axis = g.pick(x.rank - 1, g.axis(x))
    count = g.divisor(x.shape[axis])
    require(1 < count <= 4)
    if count == x.shape[axis]:
        parts = g.UNPACK(x, outputs=count, num=count, axis=axis)
        return g.PACK(*parts[::-1], values_count=count, axis=g.axis(x))
    parts = g.SPLIT(axis, x, out=x, outputs=count, num_splits=count)
    if g.chance(0.5):
        return g.pick(*parts)
    return g.CONCATENATION(*(g.pick(g.RELU(y), y) for y in parts[::-1]), axis=axis)


def concat(g: TfliteGrower, x: Value) -> Value:
    """Only uint8 may be rescaled on the way."""
    axis = g.pick(x.rank - 1, g.axis(x))
    parts = g.concat_parts(x, axis)
    if x.rank == 4 and axis == 3 and g.chance(0.5):
        parts[0] = convolve(g, x, keeps_size=True)
    if g.dtype != np.uint8 or g.chance(0.5):
        parts = [g.rescaled(part, parts[0]) for part in parts]
    return g.CONCATENATION(*parts, axis=axis - g.pick(0, x.rank))


def pad(g: TfliteGrower, x: Value) -> Value:
    require(x.rank > 0)
    pads = [[g.pick(0, g.between(0, min(size - 1, 2))) for _ in range(2)] for size in x.shape]
    return g.PAD(x, pads) if g.chance(0.5) else g.MIRROR_PAD(x, pads, mode=g.pick(0, 1))


def update(g: TfliteGrower, x: Value) -> Value:
    """Writes a part of x over another. A start that is out of range is clamped."""
    require(x.rank > 0)
    sizes = [g.pick(size, g.between(1, size)) for size in x.shape]
    part = g.SLICE(x, [0] * x.rank, sizes)
    part = g.pick(part, g.like(x, g.rng.permuted(part.array)))
    starts = np.int32([g.between(-1, size) for size in x.shape])
    return g.DYNAMIC_UPDATE_SLICE(x, part, g.value(starts, g.chance(0.4)))


def rearrange(g: TfliteGrower, x: Value) -> Value:
    axis, kind = g.axis(x), g.pick("reverse", "tile", "broadcast", "rows", "gather", "gather")
    if kind == "reverse":
        return g.REVERSE_V2(x, [axis])
    if kind == "tile":
        return g.TILE(x, [g.pick(1, 1, 2) for _ in x.shape])
    if kind == "broadcast":
        return g.BROADCAST_TO(x, [g.pick(1, 3) if size == 1 else size for size in x.shape])
    if kind == "rows":
        tuples = g.rng.integers(0, x.shape[: axis + 1], (3, axis + 1), np.int32)
        return g.GATHER_ND(x, g.value(tuples, g.chance(0.5)))
    indices = np.asarray(g.rng.integers(0, x.shape[axis], g.pick((), (1,), (5,))), np.int32)
    return g.GATHER(x, g.value(indices, g.chance(0.5)), axis=axis)
