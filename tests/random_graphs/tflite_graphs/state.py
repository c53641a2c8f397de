"""Variables. Their next values may be computed in place, but not while the old ones are needed."""

from ..graph import Value, Variable
from ..grower import with_size
from ..rounding import require
from . import layers, views
from .grower import TfliteGrower, spread_of


def blend(g: TfliteGrower, old: Value, x: Value) -> Value:
    op = g.pick("ADD", "ADD", "SUB", "MUL")
    return g.node(op, *[old, x][:: g.pick(1, -1)], out=g.pick(old, g.spanning(spread_of(x))))


def slide(g: TfliteGrower, old: Value, x: Value) -> Value:
    """A window over time, which is a view of a concat that has the variable in it."""
    axis = g.axis(x)
    both = g.CONCATENATION(*[old, g.rescaled(x, old)][:: g.pick(1, 1, -1)], axis=axis)
    return g.SLICE(both, with_size((0,) * x.rank, axis, g.between(0, x.shape[axis])), x.shape)


def transform(g: TfliteGrower, old: Value, x: Value) -> Value:
    """Layers or views read the variable, and may even give its next value."""
    move = g.pick(layers.residual, layers.tower, layers.activate, views.update, views.rearrange)
    y = move(g, old) if g.chance(0.8) else views.transpose(g, old)
    require(y.shape == x.shape)
    return blend(g, y, x) if g.chance(0.7) else y


def remember(g: TfliteGrower, x: Value) -> Value:
    """Later moves may read the old values too. A next one may be an input, or another variable."""
    require(x.rank > 0)
    olds = [g.like(x, g.rng.permuted(x.array)) for _ in range(g.pick(1, 1, 2))]
    g.values += olds
    for old in olds:
        x = g.pick(blend, slide, transform, transform)(g, old, x)
    recent = [y for y in g.values if y.shape == x.shape][-4:]
    for old in olds:
        others = [y for y in olds if y is not old]
        g.variables[old] = Variable(old.array, g.rescaled(g.pick(x, g.pick(*recent), *others), old))
    return x
