"""What the passes recognize, spelled in many ways, and often with one thing slightly wrong."""

import math

import numpy as np

from ..graph import Value
from ..rounding import require
from .growers import OnnxGrower
from .layers import convolve, dense


def about(g: OnnxGrower, number: float) -> float:
    return number * g.pick(*[1.0] * 14, 1.002, 0.998, 0.9, -1.0)


def same(g: OnnxGrower, x: Value) -> Value:
    return x if g.chance(0.9) else g.partner(x)


def product(g: OnnxGrower, *factors: Value | float) -> Value:
    """In any order."""
    first, *others = g.dice.sample(factors, len(factors))
    for factor in others:
        first = g.Mul(*[first, factor][:: g.pick(1, -1)])
    return first


def gated_unit(g: OnnxGrower, x: Value) -> Value:
    require(np.abs(x.array).max(initial=0) < 50)
    kind, half, one = g.pick("erf", "tanh", "sigmoid", "exp", "clamp", "hard"), 0.5, about(g, 1)
    if kind == "erf":
        root = about(g, math.sqrt(2))
        gate = g.Erf(g.Div(x, root) if g.chance(0.5) else product(g, x, 1 / root))
        return product(g, same(g, x), g.Add(gate, one), about(g, half))
    if kind == "tanh":
        cube = g.Pow(x, g.pick(3.0, 3.0, 2.0)) if g.chance(0.5) else product(g, x, x, same(g, x))
        inner = g.Add(x, product(g, cube, about(g, 0.044715)))
        gate = g.Tanh(product(g, inner, about(g, math.sqrt(2 / math.pi))))
        return product(g, same(g, x), g.Add(one, gate), about(g, half))
    if kind == "sigmoid":
        return product(g, same(g, x), g.Sigmoid(x if g.chance(0.8) else g.Mul(x, 1.702)))
    if kind == "exp":
        return g.Div(same(g, x), g.Add(g.Exp(g.Neg(x)), abs(one)))
    if kind == "hard":
        return product(g, same(g, x), g.HardSigmoid(x, alpha=about(g, 1 / 6), beta=about(g, half)))
    shifted, top = g.Add(x, about(g, 3)), about(g, 6)
    gate = g.Clip(shifted, 0.0, top) if g.chance(0.5) else g.Min(g.Relu(shifted), top)
    return g.Div(product(g, same(g, x), gate) if g.chance(0.6) else gate, about(g, 6))


def layer_norm(g: OnnxGrower, x: Value) -> Value:
    axes = g.pick([-1], [-1], [1], g.some_axes(x))
    require(x.rank > 1 and x.array.size > 0)
    mean = g.along(g.pick(*["ReduceMean"] * 9, "ReduceMax"), x, axes)
    centred = g.Sub(same(g, x), mean)
    square = g.Pow(centred, 2.0) if g.chance(0.5) else g.Mul(centred, centred)
    variance = g.along("ReduceMean", square, axes if g.chance(0.9) else g.some_axes(x))
    deviation = g.Sqrt(g.Add(variance, g.pick(1e-5, 0.1)))
    scale, shift = (g.weights(*g.pick(x.shape[-1:], g.broadcast_shape(x))) for _ in range(2))
    if g.chance(0.6):
        y = g.Div(centred, deviation)
        return g.Add(product(g, y, scale), shift) if g.chance(0.7) else y
    gain = product(g, g.Reciprocal(deviation), scale)
    sign = g.Sub if g.chance(0.9) else g.Add
    return g.Add(product(g, same(g, x), gain), sign(shift, product(g, mean, gain)))


def attention(g: OnnxGrower, x: Value) -> Value:
    require(x.rank > 1 and x.array.size > 0)
    *batch, rows, depth = x.shape
    count = g.pick(rows, g.channels())
    require(x.array.size * count <= g.scale.most_products)
    shared_batch = [g.pick(size, size, 1) for size in batch]
    keys = x if count == rows and g.chance(0.5) else g.data((*shared_batch, count, depth))
    values = g.pick(keys, g.data((*shared_batch, count, g.channels())))
    keys = g.Transpose(keys, perm=[*range(x.rank - 2), x.rank - 1, x.rank - 2])
    scale = about(g, depth**-0.5)
    if g.chance(0.3):
        scores = g.MatMul(g.Mul(x, scale), g.Mul(keys, 0.7))
    else:
        scores = g.MatMul(x, keys)
        scores = g.Div(scores, 1 / scale) if g.chance(0.5) else product(g, scores, scale)
    if g.chance(0.6):
        shape = g.pick((rows, count), (count,), (rows, 1), g.broadcast_shape(scores))
        mask = g.normal(*shape)
        if shape[-1:] == (count,):  # The first key stays, or the row has no softmax.
            mask[..., 1:][g.rng.random(shape)[..., 1:] < 0.4] = g.pick(-1e4, -3e38, -math.inf)
        operands = [scores, g.value(mask, g.chance(0.5))][:: g.pick(1, -1)]
        scores = g.Add(*operands)
        scores = g.Mul(scores, 0.5) if g.chance(0.1) else scores
    weights = g.Softmax(scores, axis=g.pick(*[-1] * 9, -2))
    if g.chance(0.2):
        weights = g.Where(g.IsNaN(weights), g.pick(0.0, 1.0), weights)
    return g.MatMul(weights, values)


def affine_around_product(g: OnnxGrower, x: Value) -> Value:
    """Scales and shifts fold only along the channels, and shifts not across padding."""
    layer, axis = g.pick((convolve, 1), (dense, -1))

    def affine(y: Value) -> Value:
        require(y.rank > 1)
        for op in g.dice.sample(["Mul", "Add", "Sub", "Mul"], g.between(0, 2)):
            along = g.pick(axis, axis, axis, g.axis(y)) % y.rank
            numbers = g.normal(*g.pick((), *[(y.shape[along], *[1] * (y.rank - along - 1))] * 3))
            y = g.node(op, *[y, numbers][:: g.pick(1, 1, -1)])
        return y

    return affine(layer(g, affine(x)))
