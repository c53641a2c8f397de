"""Elementwise moves, and those along an axis."""

import numpy as np
from onnx import TensorProto

from ..graph import Value
from ..rounding import require
from .growers import OnnxGrower


def operand(g: OnnxGrower, x: Value) -> Value:
    """A constant, an input or an earlier value that broadcasts with x."""
    kind = g.pick(*["weights"] * 5, "odd", "odd", "earlier", "earlier", "earlier", "input")
    shape = g.broadcast_shape(x)
    if kind == "odd":
        return g.value(g.odd(shape, extreme=0.3), g.chance(0.85))
    if kind == "input":
        y = g.data(shape)
        return g.Expand(y, list(x.shape or [1])) if g.chance(0.4) else y
    return g.partner(x) if kind == "earlier" else g.weights(*shape)


def positive(g: OnnxGrower, x: Value) -> Value:
    if x.is_constant:
        return g.constant(np.abs(x.array) + np.float32(g.pick(0.25, 1e-20)))
    return g.Add(g.Abs(x), 0.5) if g.chance(0.7) else g.Exp(g.Tanh(x))


def arithmetic(g: OnnxGrower, x: Value) -> Value:
    for _ in range(g.pick(1, 1, 1, 2, 3)):
        op = g.pick(*["Add", "Mul"] * 4, "Sub", "Sub", "Div", "Max", "Min", "PRelu", "Sum", "Mean")
        operands = [x, operand(g, x)][:: 1 if op == "PRelu" else g.pick(1, 1, -1)]
        if op == "Div":
            operands[1] = positive(g, operands[1])
        if op in ("Max", "Min", "Sum") and g.chance(0.3):
            operands.append(operand(g, x))
        require(op != "PRelu" or np.broadcast_shapes(x.shape, operands[1].shape) == x.shape)
        require(op != "Mean" or operands[0].shape == operands[1].shape)
        x = g.node(op, *operands)
    return x


def activate(g: OnnxGrower, x: Value) -> Value:
    op = g.pick(
        *["Relu", "Clip"] * 5,
        *["LeakyRelu", "Sigmoid", "Tanh", "HardSigmoid", "HardSwish", "Gelu"] * 2,
        *["Neg", "Abs", "Erf", "Exp", "Elu", "Selu", "Celu", "Softplus", "Softsign", "Mish"],
        *["Sin", "Cos", "Identity", "ThresholdedRelu"],
    )
    if op == "Clip":
        return g.Clip(x, g.pick(0.0, 0.0, -1.0, 0.7, None), g.pick(6.0, 1.0, 0.5, None))
    require(op not in ("Sin", "Cos", "Exp") or np.abs(x.array).max(initial=0) < 80)
    attributes = {
        "LeakyRelu": {"alpha": g.pick(0.1, 0.0, -0.5, 1.5)},
        "HardSigmoid": {"alpha": g.pick(None, 1 / 6, -0.3)},
        "Gelu": {"approximate": g.pick("none", "tanh")},
        "Elu": {"alpha": g.pick(None, 0.3)},
    }
    return g.node(op, x, **attributes.get(op, {}))


def power(g: OnnxGrower, x: Value) -> Value:
    exponent = g.pick(-1.0, -0.5, 0.5, 1.0, 2.0, 2.0, 3.0, 4.0, 5.0, 0.0, 2.001, -2.0)
    require(np.isfinite(x.array).all())
    x = x if exponent in (1, 2, 3, 4, 5) else positive(g, x)
    if exponent in (-1, 0.5) and g.chance(0.5):
        return g.pick(g.Sqrt, g.Reciprocal, g.Log)(x)
    return g.Pow(x, exponent)


def select(g: OnnxGrower, x: Value) -> Value:
    op = g.pick("Less", "Greater", "Equal", "GreaterOrEqual", "LessOrEqual")
    mask = g.node(op, x, operand(g, x)) if g.chance(0.85) else g.IsNaN(x)
    if g.chance(0.3):
        other = g.value(g.rng.random(g.broadcast_shape(x)) < 0.5, g.chance(0.5))
        mask = g.node(g.pick("And", "Or", "Xor"), g.Not(mask), other)
    if g.chance(0.2):
        return g.Mul(g.Cast(mask, to=TensorProto.FLOAT), x)
    return g.Where(mask, *[x, operand(g, x)][:: g.pick(1, -1)])


def step(g: OnnxGrower, x: Value) -> Value:
    """Functions with jumps, and arithmetic in other types."""
    require(np.abs(x.array).max(initial=0) < 100)
    if g.chance(0.2):
        return g.Cast(g.Cast(x, to=TensorProto.FLOAT16), to=TensorProto.FLOAT)
    if g.chance(0.5):
        return g.node(g.pick("Floor", "Ceil", "Round", "Sign"), x)
    dtype, code = g.pick(
        (np.int32, TensorProto.INT32), (np.int64, TensorProto.INT64), (float, TensorProto.DOUBLE)
    )
    other = g.rng.choice([-7, -2, 1, 3, 4], g.broadcast_shape(x)).astype(dtype)
    op = g.pick("Add", "Sub", "Mul", "Div", "Mod", "Max")
    y = g.node(op, g.Cast(x, to=code), g.value(other, g.chance(0.7)))
    return g.Cast(y, to=TensorProto.FLOAT)


def softmax(g: OnnxGrower, x: Value) -> Value:
    axis = g.pick(-1, g.axis(x))
    require(x.array.size > 0)
    y = g.node(g.pick("Softmax", "Softmax", "LogSoftmax"), x, axis=axis)
    require(np.isfinite(y.array).all())
    return y


def reduce(g: OnnxGrower, x: Value) -> Value:
    kinds = ("Mean", "Mean", "Sum", "Sum", "Max", "Min", "L1", "L2", "SumSquare", "LogSumExp")
    op, keeps = "Reduce" + g.pick(*kinds), g.pick(1, 1, 0)
    require(x.array.size > 0)
    y = g.along(op, x, g.some_axes(x), keepdims=keeps)
    return g.pick(g.Sub, g.Add, g.Mul)(x, y) if keeps and g.chance(0.6) else y


def rank(g: OnnxGrower, x: Value) -> Value:
    axis = g.axis(x)
    require(x.array.size > 0)
    kind = g.pick("position", "top", "running")
    if kind == "running":
        return g.CumSum(x, axis, exclusive=g.pick(0, 1), reverse=g.pick(0, 1))
    if kind == "top":
        count = [g.between(1, min(x.shape[axis], 4))]
        return g.TopK(x, count, axis=axis, largest=g.pick(0, 1), outputs=2)[0]
    op = g.pick("ArgMax", "ArgMin")
    positions = g.node(op, x, axis=axis, select_last_index=g.pick(None, 1))
    return g.GatherElements(x, positions, axis=axis)
