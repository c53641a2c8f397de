"""Grows a graph a move at a time. The oracle gives each node's shape and values as it is added."""

import math
import random
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from support import Array

from .graph import Graph, Node, Shape, Value, Variable, index_type, sources
from .replay import advance, clone
from .rounding import Unsuitable, evaluate, require

T = TypeVar("T")

# It builds on a value and returns its result, or raises Unsuitable.
Move = Callable[[Any, Value], Value]

# On both sides of each limit that docs/passes.md gives.
ODD_NUMBERS = (0.0, -0.0, 1.0, -1.0, 0.5, 6.0, 250.0, 300.0, -4e4, 1e-11, 1e-13, 1e11, 1e13)
EXTREME_NUMBERS = (1e-30, 1e30, -3e38, math.inf, -math.inf, math.nan)


@dataclass(frozen=True)
class Scale:
    """Sizes repeat, since equal ones hide a wrong layout."""

    batches: Sequence[int]
    channels: Sequence[int]
    sides: Sequence[int]
    most_elements: int
    most_products: int  # Of one node.
    moves: range


def with_size(shape: Shape, axis: int, size: int) -> Shape:
    return (*shape[:axis], size, *shape[axis + 1 :])


class Grower:
    """Each operator is a method, as in the builders of `support`."""

    opset: int | None = None

    def __init__(self, seed: int, scale: Scale) -> None:
        self.seed, self.scale = seed, scale
        self.dice, self.rng = random.Random(seed), np.random.default_rng(seed)
        self.nodes: list[Node] = []
        self.values: list[Value] = []  # Those that later moves may build on.
        self.variables: dict[Value, Variable] = {}
        self.made: dict[object, Value] = {}
        self.count = 0

    def pick(self, *choices: T) -> T:
        require(choices)
        return self.dice.choice(choices)

    def chance(self, share: float) -> bool:
        return self.dice.random() < share

    def between(self, low: int, high: int) -> int:
        return self.pick(*range(low, high + 1))

    def axis(self, x: Value) -> int:
        return self.between(0, x.rank - 1)

    def some_axes(self, x: Value) -> list[int]:
        axes = self.dice.sample(range(x.rank), self.between(1, min(x.rank, 3)))
        return self.pick(axes, sorted(axes), [-1], [axis - x.rank for axis in axes])

    def channels(self) -> int:
        return self.pick(*self.scale.channels)

    def divisor(self, number: int) -> int:
        return self.pick(*(n for n in range(1, number + 1) if number % n == 0))

    def normal(self, *shape: int, spread: float = 1) -> Array:
        return np.asarray(self.rng.standard_normal(shape, np.float32) * np.float32(spread))

    def odd(self, shape: Shape, extreme: float) -> Array:
        """Some or all of it is one odd number, which with the given chance is an extreme one."""
        array = self.normal(*shape)
        numbers = EXTREME_NUMBERS if self.chance(extreme) else ODD_NUMBERS
        array[self.rng.random(shape) < self.pick(0.3, 0.3, 1, 1, 1)] = self.pick(*numbers)
        return array

    def value(self, array: ArrayLike, is_constant: bool = False, **quantization: Any) -> Value:
        """An input, unless it is a constant or a node computes it."""
        self.count += 1
        return Value(f"g{self.seed}_{self.count}", np.asarray(array), is_constant, quantization)

    def constant(self, literal: ArrayLike, **quantization: Any) -> Value:
        array = np.asarray(literal)
        if not isinstance(literal, np.ndarray | np.generic):
            array = array.astype({"f": np.float32, "i": index_type(self.opset)}[array.dtype.kind])
        return self.value(array, True, **quantization)

    def shared(self, key: object, make: Callable[[], Value]) -> Value:
        """Often the constant that was last made for this key."""
        if key not in self.made or self.chance(0.6):
            self.made[key] = make()
        return self.made[key]

    def results(self, op: str, operands: Iterable[Any], outputs: list[Value], **rest: Any) -> Any:
        inputs = [x if x is None or isinstance(x, Value) else self.constant(x) for x in operands]
        node = Node(op, inputs, outputs, {k: v for k, v in rest.items() if v is not None})
        evaluate(node, self.opset, self.rng, self.scale.most_elements)
        self.nodes.append(node)
        self.values += [y for y in outputs if self.is_data(y)]
        return outputs

    def __getattr__(self, op: str) -> Callable[..., Any]:
        if not op[0].isupper():
            raise AttributeError(op)
        return partial(self.node, op)

    def node(self, op: str, *operands: Any, **attributes: Any) -> Any:
        raise NotImplementedError

    def is_data(self, value: Value) -> bool:
        """Whether it has the type that moves work on."""
        raise NotImplementedError

    def first_value(self) -> Value:
        raise NotImplementedError

    def finish_move(self, y: Value) -> Value:
        return y

    def broadcast_shape(self, x: Value) -> Shape:
        """One that broadcasts to x, and may be larger where x has size one."""
        kept = self.pick((), (1,), (x.rank - 1,), range(x.rank), self.dice.sample(range(6), 3))
        grows = self.chance(0.15)
        sizes = [3 if grows and n == 1 else n if i in kept else 1 for i, n in enumerate(x.shape)]
        while sizes[:1] == [1] and self.chance(0.7):
            sizes.pop(0)
        return tuple(sizes)

    def partner(self, x: Value) -> Value:
        """An earlier value that broadcasts with x. It may be x."""

        def fits(y: Value) -> bool:
            pairs = zip(x.shape[::-1], y.shape[::-1], strict=False)
            return all(a == b or 1 in (a, b) for a, b in pairs)

        fitting = [y for y in self.values if y is not x and fits(y)]
        return self.pick(x, *fitting * 2, *[y for y in fitting if y.shape == x.shape] * 4)

    def concat_parts(self, x: Value, axis: int) -> list[Value]:
        rest = with_size(x.shape, axis, 0)
        same_rank = [y for y in self.values if y.rank == x.rank]
        fitting = [x, *(y for y in same_rank if with_size(y.shape, axis, 0) == rest)]
        parts = [x, *self.dice.choices(fitting, k=self.pick(1, 1, 2, 3))]
        return self.pick(parts, parts[::-1], [*fitting[1:4], x])

    def new_shape(self, x: Value) -> Shape:
        axis, shape = self.axis(x), x.shape
        factor = self.divisor(shape[axis])
        split = (*shape[:axis], factor, shape[axis] // factor, *shape[axis + 1 :])
        merged = (*shape[:axis], math.prod(shape[axis : axis + 2]), *shape[axis + 2 :])
        flat = (shape[0], math.prod(shape[1:]))
        earlier = [y.shape for y in self.values if y.array.size == x.array.size and y.rank > 0]
        return self.pick(split, merged, flat, shape[::-1], *[self.pick(shape, *earlier)] * 3)

    def attempt(self, move: Move, x: Value) -> Value | None:
        """A move that fails leaves no trace."""
        nodes, values = len(self.nodes), len(self.values)
        variables = dict(self.variables)
        with suppress(Unsuitable):
            return self.finish_move(move(self, x))
        del self.nodes[nodes:], self.values[values:]
        self.variables = variables
        return None

    def extend(self, x: Value, moves: Mapping[Move, int], count: int, wanders: float) -> Value:
        """Makes about so many moves, most of them on the last result, and returns that."""
        for move in self.dice.choices(list(moves), list(moves.values()), k=4 * count):
            y = self.attempt(move, self.pick(*self.values) if self.chance(wanders) else x)
            if y and self.is_data(y) and (y.array.size > 1 or self.chance(0.3)):
                x = y
            count -= y is not None
            if count == 0:
                break
        return x

    def grow(self, moves: Mapping[Move, int], wanders: float, opening: Move | None) -> Graph:
        """Each graph favours some of the moves, so that rare ones meet."""
        x = self.first_value()
        self.values.append(x)
        x = (opening and self.attempt(opening, x)) or x
        while True:
            favoured = {move: share * self.pick(1, 1, 2, 8) for move, share in moves.items()}
            self.extend(x, favoured, self.pick(*self.scale.moves), wanders)
            if len(self.nodes) >= 3:
                break
        graph = Graph(self.opset, self.nodes, self.choose_outputs(), self.variables)
        if graph.variables:
            with suppress(Unsuitable):
                advance(second := clone(graph))
                return second
        return replace(graph, variables={})

    def choose_outputs(self) -> list[Value]:
        """What nothing reads, and at times what is read too, or what no node computes."""
        read = {x for node in self.nodes for x in node.reads()}
        read |= {variable.next for variable in self.variables.values()}
        unread = [node for node in self.nodes if read.isdisjoint(node.outputs)]
        outputs = [self.pick(*node.outputs) for node in unread or self.nodes[-1:]]
        computed = [y for node in self.nodes for y in node.outputs]
        others = [*computed * 6, *sources(self.nodes, []), *[*self.variables] * 6]
        outputs += self.dice.choices(others, k=self.pick(0, 0, 1, 2))
        self.dice.shuffle(outputs)
        return list(dict.fromkeys(outputs))
