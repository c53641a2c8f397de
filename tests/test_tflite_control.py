"""TFLite's resource variables, branches and loops, against TensorFlow Lite's own."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import pytest
from support.generated import SANITIZERS, WARNINGS
from support.program import inspect, refusal
from support.streams import check_generated_stream, check_stream, reference_stream
from support.tflite import TANH, Subgraph, Tensor, TfliteModel

Body = Callable[..., Sequence[Tensor]]

SHAPE = [2, 3]


def twin(g: Subgraph, tensor: Tensor) -> Tensor:
    result = g.tensor(shape=tensor.fields.shape)
    result.fields.type = tensor.fields.type
    return result


def define(m: TfliteModel, body: Body, like: Sequence[Tensor] = ()) -> int:
    g = m.subgraph()
    inputs = [twin(g, tensor) for tensor in like]
    g.fields.inputs = [tensor.index for tensor in inputs]
    g.output(*body(g, *inputs))
    return g.index


def branch(m: TfliteModel, g: Subgraph, test: Tensor, x: Tensor, then: Body, other: Body) -> Tensor:
    first, second = define(m, then, [x]), define(m, other, [x])
    y: Tensor = g.IF(test, x, out=twin(g, x), then_subgraph_index=first, else_subgraph_index=second)
    return y


def loop(m: TfliteModel, g: Subgraph, test: Body, body: Body, *values: Tensor) -> list[Tensor]:
    results = [twin(g, value) for value in values]
    indices = {"cond_subgraph_index": define(m, test, values)}
    g.WHILE(*values, out=results, body_subgraph_index=define(m, body, values), **indices)
    return results


def handle(g: Subgraph, name: str, container: str = "") -> Tensor:
    result: Tensor = g.VAR_HANDLE(out=g.tensor("resource"), shared_name=name, container=container)
    return result


def read(g: Subgraph, variable: Tensor) -> Tensor:
    result: Tensor = g.READ_VARIABLE(variable, out=g.tensor(shape=SHAPE))
    return result


def accumulate(g: Subgraph, variable: Tensor, x: Tensor) -> Tensor:
    total: Tensor = g.ADD(g.MUL(read(g, variable), 0.75), x, out=g.tensor(shape=SHAPE))
    g.ASSIGN_VARIABLE(variable, total, out=[])
    return total


def initialize(m: TfliteModel, *variables: tuple[str, ...]) -> None:
    g = m.subgraph()
    for names in variables:
        g.ASSIGN_VARIABLE(handle(g, *names), g.weight(*SHAPE), out=[])
    m.CALL_ONCE(out=[], init_subgraph_index=g.index)


def is_negative(m: TfliteModel) -> Tensor:
    result: Tensor = m.LESS(m.input([1]), 0.0, out=m.tensor(bool, [1]))
    return result


def count_down(g: Subgraph, count: Tensor) -> Tensor:
    result: Tensor = g.SUB(count, 1, out=twin(g, count))
    return result


def is_positive(g: Subgraph, count: Tensor, *_: Tensor) -> list[Tensor]:
    return [g.GREATER(count, 0, out=g.tensor(bool, [1]))]


def variables(m: TfliteModel) -> None:
    """They differ by container, trade values, and are read both before and after they change."""
    initialize(m, ("a", "b"), ("a",), ("fixed",))
    a, b, x = handle(m, "a", "b"), handle(m, "a"), m.input(SHAPE)
    old = read(m, a)
    m.ASSIGN_VARIABLE(a, accumulate(m, b, x), out=[])
    m.ASSIGN_VARIABLE(b, old, out=[])
    m.ASSIGN_VARIABLE(handle(m, "local"), x, out=[])
    m.output(old, read(m, a), read(m, handle(m, "fixed")), read(m, handle(m, "local")))


def branches(m: TfliteModel) -> None:
    initialize(m, ("then",), ("else",))
    y = branch(
        m,
        m,
        is_negative(m),
        m.input(SHAPE),
        lambda g, x: [accumulate(g, handle(g, "then"), x)],
        lambda g, x: [g.ADD(read(g, handle(g, "then")), accumulate(g, handle(g, "else"), x))],
    )
    z = branch(m, m, is_negative(m), y, lambda _, x: [x], lambda g, _: [g.weight(*SHAPE)])
    m.output(y, z, read(m, handle(m, "then")), read(m, handle(m, "else")))


def swapping_loop(m: TfliteModel) -> None:
    """It runs up to nine times, or not at all."""

    def body(g: Subgraph, count: Tensor, a: Tensor, b: Tensor, weights: Tensor) -> list[Tensor]:
        return [count_down(g, count), b, g.TANH(g.FULLY_CONNECTED(a, weights, None)), weights]

    x = m.input(SHAPE)
    values = [m.input([1], np.int32), x, m.input(SHAPE), m.weight(3, 3)]
    results = loop(m, m, is_positive, body, *values)
    m.output(*results[:3], m.ADD(results[1], x))


def nested(m: TfliteModel) -> None:
    """A branch in a loop in a loop, with a variable changed in each and in a condition."""
    initialize(m, ("outer",), ("inner",), ("tests",))

    def test(g: Subgraph, count: Tensor, x: Tensor) -> list[Tensor]:
        accumulate(g, handle(g, "tests"), x)
        return is_positive(g, count)

    def inner(g: Subgraph, count: Tensor, x: Tensor) -> list[Tensor]:
        def then(g: Subgraph, x: Tensor) -> list[Tensor]:
            return [g.TANH(accumulate(g, handle(g, "inner"), x))]

        late = g.LESS(count, 3, out=g.tensor(bool, [1]))
        return [count_down(g, count), branch(m, g, late, x, then, lambda g, x: [g.MUL(x, -0.9)])]

    def outer(g: Subgraph, count: Tensor, x: Tensor) -> list[Tensor]:
        y = loop(m, g, test, inner, count, x)[1]
        return [count_down(g, count), accumulate(g, handle(g, "outer"), y)]

    m.output(loop(m, m, is_positive, outer, m.input([1], np.int32), m.input(SHAPE))[1])
    m.output(*(read(m, handle(m, name)) for name in ("outer", "inner", "tests")))


def handle_through_a_loop(m: TfliteModel) -> None:
    initialize(m, ("passed",))

    def body(g: Subgraph, count: Tensor, variable: Tensor) -> list[Tensor]:
        accumulate(g, variable, g.weight(*SHAPE))
        return [count_down(g, count), variable]

    count = loop(m, m, is_positive, body, m.input([1], np.int32), handle(m, "passed"))[0]
    m.output(count, read(m, handle(m, "passed")))


def random_program(m: TfliteModel) -> None:
    """Views, products, variables and regions in any order, to try the passes and the plan."""
    names = [f"v{len(m.root.subgraphs)}_{index}" for index in range(3)]
    initialize(m, *((name,) for name in names))

    def block(g: Subgraph, values: list[Tensor], depth: int) -> list[Tensor]:
        def inner(g: Subgraph, *values: Tensor) -> list[Tensor]:
            # The interpreter mishandles a result that is an input, or that is given twice.
            return [g.NEG(x, out=twin(g, x)) for x in block(g, list(values), depth - 1)]

        def body(g: Subgraph, count: Tensor, *values: Tensor) -> list[Tensor]:
            return [count_down(g, count), *inner(g, *values)]

        for _ in range(6):
            a, b = (values[i] for i in m.rng.integers(len(values), size=2))
            y, name = g.tensor(shape=SHAPE), names[m.rng.integers(len(names))]
            match m.rng.integers(8 if depth else 6):
                case 0:
                    g.TANH(g.ADD(a, b), out=y)
                case 1:
                    g.RESHAPE(g.TRANSPOSE(a, [1, 0]), SHAPE, out=y)
                case 2:
                    g.SLICE(g.CONCATENATION(a, b, axis=0), [1, 0], SHAPE, out=y)
                case 3:
                    g.FULLY_CONNECTED(a, g.random(3, 3) / 3, None, out=y)
                case 4:
                    y = read(g, handle(g, name))
                case 5:
                    y = accumulate(g, handle(g, name), g.MUL(a, 0.25))
                case 6:
                    first = g.SLICE(g.RESHAPE(b, [-1]), [0], [1])
                    test = g.LESS(first, 0.1, out=g.tensor(bool, [1]))
                    y = branch(m, g, test, a, *[lambda g, x: inner(g, x)[:1]] * 2)
                case _:
                    count = g.constant([m.rng.integers(3)], np.int32)
                    y = loop(m, g, is_positive, body, count, a, g.ABS(b, out=y))[1]
            values.append(y)
        return values[-2:]

    m.output(*block(m, [m.input(SHAPE), m.input(SHAPE)], 2))
    m.output(*(read(m, handle(m, name)) for name in names))


PARTS = [variables, branches, swapping_loop, nested, handle_through_a_loop]


@pytest.mark.parametrize("part", PARTS)
def test_runtime(part: Callable[[TfliteModel], None], tmp_path: Path) -> None:
    m = TfliteModel()
    part(m)
    check_stream(m.save(tmp_path / "model.tflite"), *reference_stream(m, 40))


@pytest.mark.parametrize("seed", range(12))
def test_random_programs(seed: int, tmp_path: Path) -> None:
    m = TfliteModel(seed)
    random_program(m)
    check_stream(m.save(tmp_path / "model.tflite"), *reference_stream(m))


@pytest.mark.parametrize("target", ["native", "portable"])
@pytest.mark.parametrize(("cc", "flags"), [("gcc", ["-O2"]), ("clang", SANITIZERS)])
def test_generated_code(target: str, cc: str, flags: list[str], tmp_path: Path) -> None:
    m = TfliteModel()
    for part in [*PARTS, random_program]:
        part(m)
    model = m.save(tmp_path / "model.tflite")
    check_generated_stream(model, *reference_stream(m, 40), target, cc, [*WARNINGS, *flags])


@pytest.mark.parametrize("truth", [False, True])
def test_a_constant_condition_imports_only_its_branch(truth: bool, tmp_path: Path) -> None:
    def taken(g: Subgraph, x: Tensor) -> list[Tensor]:
        return [g.MUL(x, x)]

    def impossible(g: Subgraph, x: Tensor) -> list[Tensor]:
        return [g.ADD(x, g.weight(7))]

    m = TfliteModel()
    bodies = (taken, impossible) if truth else (impossible, taken)
    m.output(branch(m, m, m.constant([truth]), m.input(SHAPE), *bodies))
    model = m.save(tmp_path / "model.tflite")
    assert len(inspect(model)["steps"]) == 1
    check_stream(model, [m.feeds], [[m.feeds[0] ** 2]])


def assigned_in_one_branch(m: TfliteModel) -> None:
    def then(g: Subgraph, x: Tensor) -> list[Tensor]:
        g.ASSIGN_VARIABLE(handle(g, "v"), x, out=[])
        return [x]

    branch(m, m, is_negative(m), m.input(SHAPE), then, lambda _, x: [x])
    m.output(read(m, handle(m, "v")))


def variable_tensor_in_a_branch(m: TfliteModel) -> None:
    def then(g: Subgraph, x: Tensor) -> list[Tensor]:
        state = g.tensor(shape=SHAPE, is_variable=True)
        weights = [g.weight(3, 3), g.weight(3, 3), g.weight(3)]
        return [g.RNN(x, *weights, state, fused_activation_function=TANH)]

    m.output(branch(m, m, is_negative(m), m.input(SHAPE), then, lambda g, x: [g.MUL(x, x)]))


def forged_handle(m: TfliteModel) -> None:
    initialize(m, ("v",))
    m.output(read(m, m.constant(0)))


def growing_loop(m: TfliteModel) -> None:
    def body(g: Subgraph, count: Tensor, x: Tensor) -> list[Tensor]:
        return [count_down(g, count), g.CONCATENATION(x, x, axis=0)]

    m.output(*loop(m, m, is_positive, body, m.input([1], np.int32), m.input(SHAPE)))


def endless_loop(m: TfliteModel) -> None:
    m.output(*loop(m, m, lambda g, _: [g.constant([True])], lambda _, x: [x], m.input(SHAPE)))


def recursion(m: TfliteModel) -> None:
    g = m.subgraph()
    for caller in (m, g):
        caller.CALL_ONCE(out=[], init_subgraph_index=g.index)
    m.output(m.input(SHAPE))


@pytest.mark.parametrize(
    ("part", "cause"),
    [
        (assigned_in_one_branch, "variable 'v' may be read before it is assigned"),
        (variable_tensor_in_a_branch, "a variable tensor in a branch or a loop"),
        (forged_handle, "does not come straight from VAR_HANDLE"),
        (growing_loop, "a loop whose shapes stay the same"),
        (endless_loop, "would never end"),
        (recursion, "nesting subgraphs"),
    ],
)
def test_refusals(part: Callable[[TfliteModel], None], cause: str, tmp_path: Path) -> None:
    m = TfliteModel()
    part(m)
    assert cause in refusal(m.save(tmp_path / "model.tflite"))
