"""Nests of branches and loops, where the passes and the planner can go wrong together."""

import numpy as np

from ..graph import Body, Value
from ..rounding import require
from . import layers, views
from .growers import OnnxGrower

DEEPEST = 2


def blend(g: OnnxGrower, x: Value) -> Value:
    y = g.Mul(g.Add(x, g.partner(x)), 0.5)
    return g.pick(g.Relu, g.Tanh, g.Neg)(y) if g.chance(0.5) else y


def square_product(g: OnnxGrower, x: Value) -> Value:
    require(x.rank > 0)
    return g.Tanh(g.MatMul(x, g.weights(*x.shape[-1:] * 2, depth=x.shape[-1])))


def body(g: OnnxGrower, takes: list[Value], like: list[Value]) -> Body:
    """Noise is added only around a body, so its moves have no jumps and lose no precision."""
    require(g.depth < DEEPEST and all(x.array.size > 0 for x in like))
    nodes, values = len(g.nodes), len(g.values)
    g.values += filter(g.is_data, takes)
    moves = {blend: 4, square_product: 2, layers.residual: 1, views.transpose: 2, views.split: 2}
    g.depth += 1
    g.extend(g.pick(*like, *g.values[values:] * 3), moves | CONTROL, g.between(1, 4), 0.3)
    g.depth -= 1
    gives = [g.pick(*[x, *(y for y in g.values if y.shape == x.shape)][-3:]) for x in like]
    result = Body(takes, g.nodes[nodes:], gives)
    del g.nodes[nodes:], g.values[values:]
    return result


def carried(g: OnnxGrower, x: Value) -> list[Value]:
    return [x, *(g.partner(x) for _ in range(g.between(0, 2)))]


def branch(g: OnnxGrower, x: Value) -> Value:
    like = carried(g, x)
    then, otherwise = (body(g, [], like) for _ in range(2))
    condition = g.value(g.chance(0.5), g.chance(0.15))
    return g.If(condition, then_branch=then, else_branch=otherwise, outputs=len(like))[0]


def loop(g: OnnxGrower, x: Value) -> Value:
    """Up to four turns that are known are unrolled."""
    like = carried(g, x)
    index, condition = g.value(np.int64(0)), g.value(True)
    inner = body(g, [index, condition, *(g.value(y.array) for y in like)], like)
    inner.gives.insert(0, condition)
    turns = g.value(np.int64(g.between(0, 6)), g.chance(0.4))
    return g.Loop(turns, None, *like, body=inner, outputs=len(like))[0]


def scan(g: OnnxGrower, x: Value) -> Value:
    axis = g.axis(x)
    require(0 < x.shape[axis] <= 8 and x.rank > 1)
    first = g.data(np.take(x.array, 0, axis).shape)
    takes = [g.value(first.array), g.value(np.take(x.array, 0, axis))]
    attributes = {
        "body": body(g, takes, takes),
        "scan_input_axes": [axis],
        "scan_output_axes": [axis],
        "scan_input_directions": [g.pick(0, 1)],
    }
    return g.Scan(first, x, num_scan_inputs=1, outputs=2, **attributes)[1]


CONTROL = {branch: 1, loop: 1, scan: 1}
