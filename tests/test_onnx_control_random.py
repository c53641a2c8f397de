"""Random nests of branches and loops, where the passes and the planner can go wrong together."""

import random

import numpy as np
import pytest
from support import Model, check
from support.bodies import Body

SIDE = 4
SQUARE = [SIDE, SIDE]


def grow(g: Model, seen: list[str], rng: random.Random, depth: int) -> list[str]:
    """Adds nodes that read what is seen, and returns that with their results. All are square."""
    seen = list(seen)

    def any_one() -> str:
        return rng.choice(seen[-4:] if rng.random() < 0.6 else seen)

    def some_of(b: Body, own: list[str], count: int) -> list[str]:
        return rng.choices(grow(b, seen + own, rng, depth - 1)[-6:], k=count)

    def halves() -> list[str]:
        axis = rng.randrange(2)
        parts = [g.Slice(any_one(), [start], [start + 2], [axis]) for start in (2, 0)]
        return [g.Concat(*parts, axis=axis)]

    def choice() -> list[str]:
        then, otherwise = (b.gives(*some_of(b, [], 2)) for b in (Body(), Body()))
        condition = g.Gather("flags", rng.randrange(4))
        return g.If(condition, then_branch=then, else_branch=otherwise, outputs=2)

    def loop() -> list[str]:
        b = Body()
        condition = b.takes_turn()[1]
        body = b.gives(condition, *some_of(b, [b.takes(SQUARE) for _ in range(3)], 3))
        turns = g.Gather("counts", rng.randrange(4))
        return g.Loop(turns, None, any_one(), any_one(), any_one(), body=body, outputs=3)

    def scan() -> list[str]:
        b = Body()
        body = b.gives(*some_of(b, [b.takes(SQUARE), b.takes(SQUARE)], 2))
        for port in body.output:  # onnxruntime asks for their shapes.
            port.type.CopyFrom(body.input[0].type)
        items = g.Concat(*[g.Unsqueeze(any_one(), [0]) for _ in range(5)], axis=0)
        state, steps = g.Scan(any_one(), items, body=body, num_scan_inputs=1, outputs=2)
        return [state, g.ReduceMean(steps, axes=[0], keepdims=0)]

    makers = [
        lambda: [g.Transpose(any_one())],
        lambda: [g.Relu(any_one())],
        lambda: [g.Mul(g.Add(any_one(), any_one()), 0.5)],
        lambda: [g.Tanh(g.Add(g.MatMul(any_one(), "weights"), any_one()))],
        lambda: [g.Sub(0.25, any_one())],
        halves,
        *([choice, loop, scan] if depth > 0 else []),
    ]
    for _ in range(rng.randint(1, 5)):
        seen += rng.choice(makers)()
    return seen


def nest(seed: int) -> Model:
    m, rng = Model(seed=seed), random.Random(seed)
    m.input("flags", [4], np.bool_)
    m.input("counts", np.arange(4))
    m.Identity(m.constant(m.random(*SQUARE) / 4), outputs=["weights"])
    seen = [m.input("a", SQUARE), m.input("b", SQUARE)]
    for _ in range(2):
        seen = grow(m, seen, rng, depth=2)
    return m.output(*[m.Add(name, "a") for name in seen[-4:]], seen[-1])


@pytest.mark.parametrize("seed", range(40))
def test_a_nest_agrees_with_the_oracle(seed: int) -> None:
    check(nest(seed))
