"""Seeded random graphs, thick with what the passes look for, keep their values."""

import math
import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import pytest
from support.compare import assert_outputs
from support.model import Model
from support.oracle import oracle
from support.program import run

GRAPHS = int(os.environ.get("NNWELD_RANDOM_GRAPHS", "150"))
MAX_ELEMENTS = 4000

T = TypeVar("T")
Shape = tuple[int, ...]


@dataclass(frozen=True)
class Tensor:
    name: str
    shape: Shape


def with_size(shape: Shape, axis: int, size: int) -> Shape:
    return (*shape[:axis], size, *shape[axis + 1 :])


class Grower:
    """Each step builds on a tensor and returns the result, or None where it does not apply."""

    def __init__(self, seed: int) -> None:
        self.m = Model(seed=seed)
        shape = (self.pick(1, 1, 2), self.pick(2, 4, 6), self.pick(1, 4, 4, 6), self.pick(3, 4, 4))
        self.tensors = [Tensor(self.m.input("x", shape), shape)]

    def pick(self, *choices: T) -> T:
        return choices[self.m.rng.integers(len(choices))]

    def axis(self, x: Tensor) -> int:
        return int(self.m.rng.integers(len(x.shape)))

    def weights(self, *shape: int, depth: int) -> str:
        return self.m.constant(self.m.random(*shape) / np.float32(math.sqrt(depth)))

    def broadcast_shape(self, x: Tensor) -> Shape:
        kept = self.pick((), (1,), (len(x.shape) - 1,), (self.axis(x), self.axis(x)))
        shape = tuple(size if axis in kept else 1 for axis, size in enumerate(x.shape))
        return shape[1:] if shape[0] == 1 else shape

    def arithmetic(self, x: Tensor) -> Tensor:
        op = self.pick("Add", "Sub", "Mul", "Div", "Add", "Mul", "Max")
        constant = self.m.weight(*self.broadcast_shape(x), positive=op == "Div")
        order = 1 if op == "Div" else self.pick(1, -1)
        return Tensor(self.m.node(op, *[x.name, constant][::order]), x.shape)

    def activation(self, x: Tensor) -> Tensor:
        op = self.pick("Relu", "Relu", "LeakyRelu", "Tanh", "Neg", "Sigmoid", "HardSigmoid")
        y = self.m.node(op, x.name)
        return Tensor(self.m.Mul(x.name, y) if op.endswith("Sigmoid") else y, x.shape)

    def combine(self, x: Tensor) -> Tensor:
        def fits(shape: Shape) -> bool:
            pairs = zip(shape[::-1], x.shape[::-1], strict=False)
            return len(shape) <= len(x.shape) and all(a in (1, b) for a, b in pairs)

        other = self.pick(*(each.name for each in self.tensors if fits(each.shape)))
        if self.pick(True, False, False, False):
            fresh = self.m.input(f"y{len(self.m.feeds)}", self.broadcast_shape(x))
            other = self.m.Expand(fresh, x.shape)
        operands = [x.name, other][:: self.pick(1, -1)]
        return Tensor(self.m.node(self.pick("Add", "Add", "Max"), *operands), x.shape)

    def convolve(self, x: Tensor) -> Tensor | None:
        if len(x.shape) not in (3, 4):
            return None
        batch, channels, *space = x.shape
        groups = self.pick(*(n for n in (1, 1, 2, channels) if channels % n == 0))
        outputs = self.pick(channels, channels, 2 * groups)
        taps = [self.pick(1, min(size, 3)) for size in space]
        pads = [self.pick(0, 1) * (tap // 2) for tap in taps]
        growth = [2 * pad + 1 - tap for pad, tap in zip(pads, taps, strict=True)]
        op, sign, sizes = self.pick(
            *[("Conv", 1, (outputs, channels // groups))] * 3,
            ("ConvTranspose", -1, (channels, outputs // groups)),
        )
        weights = self.weights(*sizes, *taps, depth=channels // groups * math.prod(taps))
        bias = self.pick([], [self.m.weight(outputs)])
        y = self.m.node(op, x.name, weights, *bias, group=groups, pads=pads * 2)
        grown = (size + sign * more for size, more in zip(space, growth, strict=True))
        return Tensor(y, (batch, outputs, *grown))

    def dense(self, x: Tensor) -> Tensor:
        depth = x.shape[-1]
        width = self.pick(min(depth, 8), 4)
        y = self.m.MatMul(x.name, self.weights(depth, width, depth=depth))
        return Tensor(y, (*x.shape[:-1], width))

    def pool(self, x: Tensor) -> Tensor | None:
        if len(x.shape) != 4 or min(x.shape[2:]) < 2:
            return None
        pad = self.pick(0, 1)
        op = self.pick("MaxPool", "AveragePool")
        y = self.m.node(op, x.name, kernel_shape=[2, 2], pads=[pad, 0, 0, pad])
        return Tensor(y, (*x.shape[:2], x.shape[2] - 1 + pad, x.shape[3] - 1 + pad))

    def pad(self, x: Tensor) -> Tensor:
        axis, rank = self.pick(self.axis(x), len(x.shape) - 1), len(x.shape)
        pads = [0] * (2 * rank)
        pads[axis + self.pick(0, rank)] = 2
        y = self.m.Pad(x.name, pads, self.pick(0.0, 0.0, 1.0))
        return Tensor(y, with_size(x.shape, axis, x.shape[axis] + 2))

    def transpose(self, x: Tensor) -> Tensor:
        perm = self.m.rng.permutation(len(x.shape)).tolist()
        return Tensor(self.m.Transpose(x.name, perm=perm), tuple(x.shape[axis] for axis in perm))

    def reshape(self, x: Tensor) -> Tensor | None:
        axis, shape = self.axis(x), x.shape
        factor = self.pick(*(n for n in (1, 2, 2, 3) if shape[axis] % n == 0))
        split = (*shape[:axis], factor, shape[axis] // factor, *shape[axis + 1 :])
        merged = (*shape[:axis], math.prod(shape[axis : axis + 2]), *shape[axis + 2 :])
        flat = (shape[0], math.prod(shape[1:]))
        earlier = [each.shape for each in self.tensors if math.prod(each.shape) == math.prod(shape)]
        target = self.pick(split, merged, flat, shape[::-1], *[self.pick(*earlier)] * 3)
        return Tensor(self.m.Reshape(x.name, target), target) if 1 < len(target) < 7 else None

    def concat(self, x: Tensor) -> Tensor:
        axis = self.pick(1, self.axis(x))
        rest = with_size(x.shape, axis, 0)
        same_rank = [each for each in self.tensors if len(each.shape) == len(rest)]
        fitting = [each for each in same_rank if with_size(each.shape, axis, 0) == rest]
        parts = self.pick([*fitting[:3], x], [x, self.pick(*fitting)])
        y = self.m.Concat(*(part.name for part in parts), axis=axis)
        return Tensor(y, with_size(x.shape, axis, sum(part.shape[axis] for part in parts)))

    def cut(self, x: Tensor) -> Tensor:
        axis = self.pick(1, self.axis(x))
        size = x.shape[axis]
        first, step = self.pick(0, size // 2, size - 1), self.pick(1, 1, 2, -1)
        end = self.pick(size, first + (size + 1) // 2) if step > 0 else -size - 1
        y = self.m.Slice(x.name, [first], [end], [axis], [step])
        return Tensor(y, with_size(x.shape, axis, len(range(size)[first:end:step])))

    def along_axis(self, x: Tensor) -> Tensor:
        axis = self.axis(x)
        if self.pick(True, False):
            return Tensor(self.m.Softmax(x.name, axis=axis), x.shape)
        y = self.m.node(self.pick("ReduceMean", "ReduceMax"), x.name, axes=[axis])
        return Tensor(y, with_size(x.shape, axis, 1))

    def grow(self, steps: int) -> Model:
        moves: list[Callable[[Tensor], Tensor | None]] = [
            *[self.arithmetic, self.convolve] * 4,
            *[self.activation, self.combine, self.reshape] * 2,
            *[self.dense, self.pool, self.pad, self.transpose],
            *[self.concat, self.cut, self.along_axis],
        ]
        unread: dict[Tensor, None] = {}
        while len(self.tensors) <= steps:
            x = self.pick(*[self.tensors[-1]] * 5, self.pick(*self.tensors))
            y = self.pick(*moves)(x)
            if y and math.prod(y.shape) <= MAX_ELEMENTS:
                self.tensors.append(y)
                unread.pop(x, None)
                unread[y] = None
        unread[self.pick(*self.tensors[1:])] = None
        return self.m.output(*(each.name for each in unread))


@pytest.mark.parametrize("seed", range(GRAPHS))
def test_a_random_graph_keeps_its_values(seed: int) -> None:
    m = Grower(seed).grow(steps=6 + seed % 20)
    expected = oracle(m)
    assert_outputs(run(m, "-O0"), expected)
    assert_outputs(run(m), expected)
