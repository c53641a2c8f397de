"""Sizes that depend on the data, against onnxruntime, from empty to full."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pytest
from onnx import GraphProto, NodeProto, TensorProto, helper, numpy_helper
from support import (
    Model,
    assert_outputs,
    inspect,
    nnweld,
    oracle,
    refusal,
    run,
    run_generated,
    save_inputs,
)

END = np.iinfo(np.int64).max
SCORES = {
    "some": [0.9, 0.1, 0.7, 0.2, 0.8, 0.6],
    "none": [0.1, 0.2, 0.3, 0.1, 0.2, 0.3],
    "one": [0.1, 0.2, 0.3, 0.9, 0.2, 0.3],
    "all": [0.9, 0.6, 0.7, 0.95, 0.8, 0.6],
}


class Kept:
    """The rows of a 6x4 input whose scores pass a threshold."""

    def __init__(self) -> None:
        self.m = m = Model()
        self.scores, self.all_rows = m.input("scores", [6]), m.input("rows", [6, 4])
        self.passes = m.Greater(self.scores, 0.5)
        self.indices = m.Squeeze(m.NonZero(self.passes), [0])
        self.rows = m.Gather(self.all_rows, self.indices)
        self.line = m.Compress(self.scores, self.passes)
        self.count = m.Shape(self.rows, end=1)

    def feeds(self, scores: str) -> list[np.ndarray]:
        return [np.array(SCORES[scores], np.float32), self.m.feeds[1]]


def sizes(k: Kept, *parts: str | list[int]) -> str:
    return str(k.m.Concat(*parts, axis=0))


def best_two(k: Kept, largest: int) -> list[str]:
    return list(k.m.TopK(k.line, k.m.Min(k.count, [2]), largest=largest, outputs=2))


def suppressed(k: Kept) -> str:
    m = k.m
    return str(
        m.NonMaxSuppression(m.Unsqueeze(k.rows, [0]), m.Unsqueeze(k.line, [0, 1]), [END], [0.1])
    )


BUILDERS: dict[str, Callable[[Kept, Model], str | list[str]]] = {
    "as they are": lambda k, m: [k.indices, k.rows, k.line, k.count, m.Size(k.rows)],
    "coordinates": lambda k, m: [m.NonZero(m.Relu(k.rows)), m.NonZero(m.Relu(k.all_rows))],
    "gather_nd": lambda k, m: m.GatherND(k.rows, m.Transpose(m.NonZero(m.Greater(k.rows, 0.0)))),
    "elementwise": lambda k, m: m.Mul(m.Sigmoid(k.rows), m.Unsqueeze(k.line, [1])),
    "inner length": lambda k, m: [m.Transpose(k.rows), m.Flatten(m.Transpose(k.rows), axis=0)],
    "two lengths": lambda k, m: m.MatMul(k.rows, m.Transpose(k.rows)),
    "dense layer": lambda k, m: m.Gemm(k.rows, m.weight(4, 3), m.weight(3)),
    "reductions": lambda k, m: [
        m.ReduceSum(k.rows, [0]),
        m.ReduceMax(k.rows),
        m.ArgMax(k.rows, axis=1),
    ],
    "softmax": lambda k, m: [m.Softmax(k.rows, axis=0), m.Softmax(k.rows, axis=1)],
    "concat": lambda k, m: [
        m.Concat(k.rows, m.weight(2, 4), m.Neg(k.rows), k.rows, axis=0),
        m.Concat(k.rows, m.Unsqueeze(k.line, [1]), axis=1),
    ],
    "split": lambda k, m: list(m.Split(k.rows, [1, 3], axis=1, outputs=2)),
    "slices": lambda k, m: [
        m.Slice(k.rows, [0], [3]),
        m.Slice(k.rows, [-2, 1], [END, 3]),
        m.Slice(k.rows, [-1], [-END], [0], [-2]),
        m.Slice(k.all_rows, k.count, [END]),
    ],
    "reshapes": lambda k, m: [
        m.Reshape(k.rows, [-1, 2]),
        m.Reshape(k.rows, [2, -1]),
        m.Reshape(k.rows, sizes(k, [2], k.count, [2]), allowzero=1),
    ],
    "made to size": lambda k, m: [
        m.ConstantOfShape(m.Shape(k.rows), value=numpy_helper.from_array(np.array([7]))),
        m.Expand(m.weight(3, 1), sizes(k, [1], k.count)),
        m.Expand(k.rows, m.Shape(k.rows)),
        m.Range(0, m.Squeeze(k.count, [0]), 2),
        m.Tile(k.rows, [2, 2]),
        m.Tile(m.weight(2), k.count),
    ],
    "size as a number": lambda k, m: m.Div(
        k.scores, m.Add(m.Cast(k.count, to=TensorProto.FLOAT), 1.0)
    ),
    "top k": lambda k, m: best_two(k, 1) + best_two(k, 0),
    "suppression": lambda k, m: suppressed(k),
}


def built(*names: str) -> Kept:
    k = Kept()
    for name in names:
        outputs = BUILDERS[name](k, k.m)
        k.m.output(*([outputs] if isinstance(outputs, str) else outputs))
    return k


@pytest.mark.parametrize("scores", SCORES)
@pytest.mark.parametrize("name", BUILDERS)
def test_run(name: str, scores: str) -> None:
    k = built(name)
    want = oracle(k.m, k.feeds(scores))
    for options in ([], ["-O0", "--backend", "ref"]):
        assert_outputs(run(k.m, *options, inputs=k.feeds(scores)), want)


def test_generated_c() -> None:
    k = built(*BUILDERS)
    assert_outputs(run_generated(k.m, inputs=k.feeds("some")), oracle(k.m, k.feeds("some")))


@pytest.mark.parametrize("scores", ["some", "one", "all"])
def test_a_mean_and_negative_indices_go_by_the_length(scores: str) -> None:
    k = Kept()
    m = k.m
    m.output(m.ReduceMean(k.rows, axes=[0]), m.ReduceMean(k.indices), m.Gather(k.rows, [-1, 0]))
    m.output(m.Reshape(k.rows, sizes(k, k.count, [2, -1])))
    assert_outputs(run(m, inputs=k.feeds(scores)), oracle(m, k.feeds(scores)))


@pytest.mark.parametrize("sort", [0, 1])
@pytest.mark.parametrize("axis", [None, 0, 1])
def test_unique(axis: int | None, sort: int) -> None:
    m = Model()
    x = m.input("x", [7, 3], np.int64)
    m.output(*m.Unique(x, outputs=4, sorted=sort, **({} if axis is None else {"axis": axis})))
    rows = [[2, 1, 2], [0, 5, 0], [2, 1, 2], [0, 1, 0], [9, 9, 9], [0, 5, 0], [2, 1, 2]]
    assert_outputs(run(m, inputs=[np.array(rows)]), oracle(m, [np.array(rows)]))


@pytest.mark.parametrize("scores", SCORES)
def test_a_branch_for_the_empty_case(scores: str) -> None:
    def branch(node: NodeProto) -> GraphProto:
        result = helper.make_empty_tensor_value_info(node.output[0])
        return helper.make_graph([node], node.output[0], [], [result])

    k = Kept()
    m = k.m
    nothing = numpy_helper.from_array(np.zeros((0, 4), np.float32))
    chosen = m.If(
        m.Equal(k.count, [0]),
        then_branch=branch(helper.make_node("Constant", [], ["nothing"], value=nothing)),
        else_branch=branch(helper.make_node("Gather", [k.rows, m.constant([-1, 0])], ["ends"])),
    )
    m.output(m.Concat(chosen, k.rows, axis=0))
    assert_outputs(run(m, inputs=k.feeds(scores)), oracle(m, k.feeds(scores)))


def test_inspect_gives_the_room() -> None:
    output = inspect(built("elementwise").m)["outputs"][0]
    assert (output["shape"], output["data_dependent"]) == ([6, 4], True)


@pytest.mark.parametrize(
    "build",
    [
        lambda k, m: m.Gather(k.rows, [4]),
        lambda k, m: m.Add(k.rows, k.all_rows),
        lambda k, m: m.Expand(k.line, [3]),
        lambda k, m: m.Expand(m.weight(3), k.count),
        lambda k, m: m.Reshape(k.rows, [-1, 3]),
        lambda k, m: m.Reshape(k.scores, sizes(k, m.Mul(k.count, [2]), [-1])),
        lambda k, m: m.TopK(k.line, [5], outputs=2)[0],
    ],
)
def test_a_size_that_does_not_fit_fails_the_run(
    build: Callable[[Kept, Model], str], tmp_path: Path
) -> None:
    k = Kept()
    k.m.output(build(k, k.m))
    inputs = save_inputs(k.feeds("some"), tmp_path)
    assert "out of range" in nnweld("run", k.m.save(tmp_path / "m.onnx"), *inputs, status=1).stderr


def test_expanding_a_length_of_one_fails_the_run(tmp_path: Path) -> None:
    k = Kept()
    k.m.output(k.m.Expand(k.line, [4]))
    assert_outputs(run(k.m, inputs=k.feeds("some")), oracle(k.m, k.feeds("some")))
    inputs = save_inputs(k.feeds("one"), tmp_path)
    assert "out of range" in nnweld("run", k.m.save(tmp_path / "m.onnx"), *inputs, status=1).stderr


def test_a_shape_that_can_never_fit_is_refused() -> None:
    k = Kept()
    k.m.output(k.m.Reshape(k.scores, sizes(k, k.m.Neg(k.count), [2])))
    assert "never has as many elements" in refusal(k.m)


def test_the_rest_of_a_shape_is_inferred_beside_a_length_of_at_most_one() -> None:
    k = Kept()
    first = k.m.Slice(k.rows, [0], [1])
    k.m.output(k.m.Reshape(first, sizes(k, k.m.Shape(first, end=1), [2, -1])))
    assert_outputs(run(k.m, inputs=k.feeds("some")), oracle(k.m, k.feeds("some")))


def test_an_operator_that_would_see_the_room_is_refused() -> None:
    k = Kept()
    k.m.output(k.m.Trilu(k.rows))
    assert "size depends on the data" in refusal(k.m)
