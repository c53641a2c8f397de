"""Moves that read or write by indices."""

import numpy as np

from ..graph import Value
from ..grower import with_size
from ..rounding import require
from .growers import OnnxGrower


def gather(g: OnnxGrower, x: Value) -> Value:
    axis = g.axis(x)
    size = x.shape[axis]
    require(x.array.size > 0)
    kind = g.pick("slices", "slices", "slices", "elements", "triangle")
    if kind == "triangle":
        return g.Trilu(x, g.between(-2, 2), upper=g.pick(0, 1))
    shape = g.pick((), (1,), (size,), (2, 3)) if kind == "slices" else with_size(x.shape, axis, 2)
    indices = np.asarray(g.rng.integers(-size, size, shape), g.pick(np.int32, np.int64))
    op = "Gather" if kind == "slices" else "GatherElements"
    return g.node(op, x, g.value(indices, g.chance(0.5)), axis=axis)


def by_tuples(g: OnnxGrower, x: Value) -> Value:
    """What is gathered is often written back elsewhere."""
    require(x.array.size > 0)
    leading = x.shape[: g.between(1, min(x.rank, 3))]
    count = g.between(1, min(int(np.prod(leading)), 4))

    def tuples() -> Value:
        places = np.unravel_index(g.rng.choice(np.prod(leading), count, replace=False), leading)
        return g.value(np.stack(places, -1) - g.pick(0, np.array(leading)), g.chance(0.5))

    y = g.GatherND(x, tuples())
    if g.chance(0.3):
        return y
    return g.ScatterND(x, tuples(), g.pick(y, g.Neg(y), g.data(y.shape)), reduction=reduction(g))


def reduction(g: OnnxGrower) -> str | None:
    return g.pick(None, None, "add", "max") if g.opset >= 18 else None


def scatter(g: OnnxGrower, x: Value) -> Value:
    """It may work in place, but not if its updates are a view of its data."""
    require(x.array.size > 0)
    axis = g.axis(x)
    count = g.between(1, x.shape[axis])
    order = g.rng.random(x.shape).argsort(axis).take(range(count), axis)
    updates = g.data(order.shape) if g.chance(0.4) else g.Slice(x, [0], [count], [axis])
    indices = g.value(order, g.chance(0.5))
    return g.ScatterElements(x, indices, updates, axis=axis, reduction=reduction(g))


def boxes(g: OnnxGrower, count: int, side: int) -> Value:
    corners = g.rng.uniform(0, side, (count, 2, 2)).astype(np.float32)
    return g.value(np.sort(corners, 1).reshape(count, 4), g.chance(0.5))


def pool_boxes(g: OnnxGrower, x: Value) -> Value:
    require(x.rank == 4 and x.array.size > 0 and g.opset >= 16)
    count = g.between(1, 3)
    items = g.value(g.rng.integers(0, x.shape[0], count), g.chance(0.5))
    sizes = {"output_height": g.between(1, 4), "output_width": g.between(1, 4)}
    return g.RoiAlign(x, boxes(g, count, min(x.shape[2:])), items, sampling_ratio=2, **sizes)


def suppress(g: OnnxGrower, x: Value) -> Value:
    """The last axis has a score for each box. How many are kept depends on the data."""
    require(x.rank > 0 and 0 < x.array.size <= 500)
    count, values = x.shape[-1], len(g.values)
    corners, scores = g.Reshape(boxes(g, count, 1), [1, count, 4]), g.Reshape(x, [1, -1, count])
    kept = g.NonMaxSuppression(corners, scores, [g.between(1, 4)], [0.2], [-0.25])
    require(kept.array.size > 0)
    y = g.GatherND(scores, kept)
    del g.values[values:]
    return g.Sub(x, g.along("ReduceMean", y, [0]))
