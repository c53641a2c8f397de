"""If, Loop, Scan, sequences and optionals, against onnxruntime."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper
from support import (
    Model,
    assert_outputs,
    build_generated,
    check,
    execute,
    inspect,
    load_outputs,
    nnweld,
    oracle,
    refusal,
    run,
    save_inputs,
)
from support.bodies import Body, branch

TRUE = np.array(True)

Part = Callable[[Model], list[str]]


def fed(m: Model, like: object) -> str:
    """An input, from a list of sizes or from its value."""
    return m.input(f"x{len(m.feeds)}", like if isinstance(like, list) else np.asarray(like))


def is_positive(m: Model, x: str) -> str:
    return m.Greater(m.ReduceSum(x, keepdims=0), 0.0)


def nested_branches(m: Model) -> list[str]:
    x, y = fed(m, [2, 5]), fed(m, [2, 5])
    outer = m.Tanh(x)  # Only the innermost graph reads it.
    then, otherwise = Body(), Body()
    inner = then.If(
        is_positive(then, y),
        then_branch=branch("Mul", outer, y),
        else_branch=branch("MatMul", x, m.weight(5, 5)),
    )
    return m.If(
        is_positive(m, x),
        then_branch=then.gives(inner, x),
        else_branch=otherwise.gives(y, otherwise.weight(2, 5)),
        outputs=2,
    )


def while_loop(m: Model) -> list[str]:
    b = Body()
    b.takes_turn()
    x, turns = b.takes([3]), b.takes([], np.int64)
    grown = b.Add(b.Mul(b.Abs(x), 1.5), 0.1)
    body = b.gives(b.Less(b.ReduceSum(grown, keepdims=0), 100.0), grown, b.Add(turns, 1))
    start = fed(m, [3])
    return m.Loop(None, is_positive(m, start), start, 0, body=body, outputs=2)


def ended_without_a_first_condition(m: Model) -> list[str]:
    b = Body()
    index = b.takes([1], np.int64)
    b.takes([1], np.bool_)
    x = b.Add(b.takes([1]), b.Cast(index, to=onnx.TensorProto.FLOAT))
    return [m.Loop(50, None, fed(m, [1]), body=b.gives(b.Less(x, 20.0), x))]


def fed_count_and_swap(m: Model) -> list[str]:
    b = Body()
    index, condition = b.takes_turn()
    one, other = b.takes([4]), b.takes([4])
    body = b.gives(condition, b.Add(other, b.Cast(index, to=onnx.TensorProto.FLOAT)), one)
    return m.Loop(fed(m, 7), None, fed(m, [4]), fed(m, [4]), body=body, outputs=2)


def loop_with_scans(turns: int) -> Part:
    def part(m: Model) -> list[str]:
        table, b = m.Sin(fed(m, [9, 3])), Body()
        index, condition = b.takes_turn()
        x = b.Tanh(b.Add(b.MatMul(b.takes([2, 3]), m.weight(3, 3)), b.Gather(table, index)))
        x = b.If(is_positive(b, x), then_branch=branch("Neg", x), else_branch=branch("Exp", x))
        body = b.gives(condition, x, x, index)
        return m.Loop(turns, TRUE, fed(m, [2, 3]), body=body, outputs=3)

    return part


def counted_by_its_condition(m: Model) -> list[str]:
    """As TensorFlow's loops are exported: the limit is a stand-in for none."""
    b = Body()
    b.takes_turn()
    counter, x = b.Add(b.takes([], np.int64), 1), b.Cos(b.takes([2]))
    body = b.gives(b.Less(counter, 12), counter, x, x)
    return m.Loop(2**63 - 1, TRUE, 0, fed(m, [2]), body=body, outputs=3)


def nested_loops(m: Model) -> list[str]:
    outer, inner = Body(), Body()
    index, condition = outer.takes_turn()
    inner_body = inner.gives(inner.takes_turn()[1], inner.Cos(inner.takes([3])))
    x = outer.Loop(index, TRUE, outer.Mul(outer.takes([3]), 2.0), body=inner_body)
    return m.Loop(6, TRUE, fed(m, [3]), body=outer.gives(condition, x, x), outputs=2)


def shape_from_a_loop(m: Model) -> list[str]:
    b = Body()
    body = b.gives(b.takes_turn()[1], b.Add(b.takes([2], np.int64), [1, 0]))
    return [m.Reshape(fed(m, [18]), m.Loop(9, TRUE, [0, -1], body=body))]


def empty_values(m: Model) -> list[str]:
    x, b = fed(m, [3]), Body()
    nothing, condition = m.Slice(x, [0], [0]), b.takes_turn()[1]
    body = b.gives(condition, b.Neg(b.takes([0])), b.Cos(b.takes([3])))
    looped = m.Loop(fed(m, 3), None, nothing, x, body=body, outputs=2)
    then, otherwise = Body().gives(*looped), Body().gives(nothing, x)
    return m.If(is_positive(m, x), then_branch=then, else_branch=otherwise, outputs=2)


def over_what_passes_a_test(m: Model) -> list[str]:
    x, b = fed(m, [6]), Body()
    kept = m.Compress(x, m.Greater(x, 0.5))
    index, condition = b.takes_turn()
    body = b.gives(condition, b.Sub(b.Gather(kept, index), b.takes([6])))
    return [m.Loop(m.Size(kept), TRUE, x, body=body)]


def growing_tensor(m: Model) -> list[str]:
    b = Body()
    condition, x = b.takes_turn()[1], b.takes()
    body = b.gives(condition, b.Concat(x, b.ReduceSum(x), axis=0))
    return [m.Loop(6, TRUE, fed(m, [2]), body=body)]


def growing_sequence(m: Model) -> list[str]:
    parts, b = m.SplitToSequence(fed(m, [2, 6]), axis=1, keepdims=0), Body()
    index, condition = b.takes_turn()
    item = b.Neg(b.SequenceAt(parts, index))
    body = b.gives(condition, b.SequenceInsert(b.takes_sequence(), item, 0))
    grown = m.Loop(m.SequenceLength(parts), TRUE, m.SequenceEmpty(), body=body)
    return [m.ConcatFromSequence(grown, axis=-1, new_axis=1)]


def scan(length: int) -> Part:
    def part(m: Model) -> list[str]:
        b = Body()
        state, first, second = b.takes([2, 3]), b.takes([2, 3]), b.takes([3])
        state = b.Add(b.Mul(b.Tanh(state), first), second)
        return m.Scan(
            fed(m, [2, 3]),
            fed(m, [2, length, 3]),
            fed(m, [3, length]),
            body=b.gives(state, state, b.ReduceMax(state, axes=[0], keepdims=0)),
            num_scan_inputs=2,
            scan_input_axes=[1, -1],
            scan_input_directions=[0, 1],
            scan_output_axes=[-1, 0],
            scan_output_directions=[1, 0],
            outputs=3,
        )

    return part


def sequences(m: Model) -> list[str]:
    x, b = fed(m, [7, 2]), Body()
    parts = m.SequenceErase(m.SequenceInsert(m.SplitToSequence(x, 3), m.Neg(x), -1), 0)
    body = b.gives(b.Mul(b.takes(), b.takes([2])))
    body.output[0].type.CopyFrom(body.input[0].type)  # onnxruntime does not infer it.
    mapped = m.SequenceMap(parts, fed(m, [2]), body=body)
    alike = m.SequenceConstruct(x, m.Abs(x), m.Exp(x))
    return [
        m.ConcatFromSequence(mapped, axis=0),
        m.SequenceAt(m.SplitToSequence(x, [2, 0, 5]), -1),
        m.SequenceAt(alike, fed(m, -2)),
    ]


def branches_of_sequences(m: Model) -> list[str]:
    x = fed(m, [4, 2])
    chosen = m.If(
        is_positive(m, x),
        then_branch=branch("SplitToSequence", x, [1, 3]),
        else_branch=branch("SplitToSequence", m.Exp(x), [1, 3]),
    )
    return [m.SequenceAt(chosen, 1), m.SequenceAt(chosen, 0)]


def optionals(m: Model) -> list[str]:
    held = m.Optional(m.Neg(fed(m, [3])))
    empty = m.Optional(type=helper.make_tensor_type_proto(onnx.TensorProto.FLOAT, [3]))
    return [m.OptionalGetElement(held), m.OptionalHasElement(held), m.OptionalHasElement(empty)]


PARTS = {
    "nested_branches": nested_branches,
    "while_loop": while_loop,
    "ended_without_a_first_condition": ended_without_a_first_condition,
    "fed_count_and_swap": fed_count_and_swap,
    "short_loop": loop_with_scans(2),
    "long_loop": loop_with_scans(9),
    "counted_by_its_condition": counted_by_its_condition,
    "nested_loops": nested_loops,
    "shape_from_a_loop": shape_from_a_loop,
    "empty_values": empty_values,
    "over_what_passes_a_test": over_what_passes_a_test,
    "growing_tensor": growing_tensor,
    "growing_sequence": growing_sequence,
    "short_scan": scan(1),
    "long_scan": scan(7),
    "sequences": sequences,
    "branches_of_sequences": branches_of_sequences,
    "optionals": optionals,
}


def model_of(*parts: Part) -> Model:
    m = Model()
    for part in parts:
        m.output(*part(m))
    return m


def variations(m: Model) -> list[list[np.ndarray]]:
    """Inputs whose signs take every branch."""
    return [
        [np.abs(x) * signs[i % 2] if x.dtype.kind == "f" else x for i, x in enumerate(m.feeds)]
        for signs in ((1, 1), (1, -1), (-1, 1))
    ]


@pytest.mark.parametrize("name", PARTS)
def test_run(name: str) -> None:
    m = model_of(PARTS[name])
    assert len(inspect(m)["inputs"]) == len(m.feeds)
    for inputs in variations(m):
        check(m, inputs=inputs)
    check(m, "--backend", "ref", "-O0")


def test_generated_c(tmp_path: Path) -> None:
    m = model_of(*PARTS.values())
    program = build_generated(m, tmp_path, "--target", "portable")
    for inputs in variations(m):
        execute(program, "-o", tmp_path / "out", *save_inputs(inputs, tmp_path))
        assert_outputs(load_outputs(tmp_path / "out"), oracle(m, inputs))


@pytest.mark.parametrize("part", [scan(500), counted_by_its_condition])
def test_a_long_loop_is_not_unrolled(part: Part) -> None:
    report = inspect(model_of(part))
    assert report["weights_bytes"] < 1000  # The room for its outputs is not among them.
    kernels = [step["kernel"] for step in report["steps"]]
    assert kernels.count("while") == 1
    assert len(kernels) < 30


def test_no_turns_leave_empty_scan_outputs() -> None:
    m = model_of(loop_with_scans(0))
    assert [port["shape"] for port in inspect(m)["outputs"]] == [[2, 3], [0, 2, 3], [0]]
    assert [y.shape for y in run(model_of(scan(0)))] == [(2, 3), (2, 3, 0), (0, 3)]


def test_scan_of_opset_8_has_a_batch_and_lengths() -> None:
    m, b = Model(opset=8), Body()
    total = b.Add(b.takes([3]), b.takes([3]))
    body = b.gives(total, b.Neg(total))
    operands = [6, 2], fed(m, [2, 3]), fed(m, [2, 6, 3])
    check(m.output(*m.Scan(*operands, body=body, num_scan_inputs=1, directions=[1], outputs=2)))


def test_a_body_has_its_own_initializers() -> None:
    m, b = Model(), Body()
    b.graph.initializer.append(numpy_helper.from_array(m.random(3), "own"))
    x = fed(m, np.ones(3, np.float32))
    then = b.gives(b.Add(x, "own"))
    check(m.output(m.If(is_positive(m, x), then_branch=then, else_branch=branch("Neg", x))))


def test_a_dead_branch_may_hold_anything() -> None:
    m = Model()
    x = fed(m, [3])
    wrong = branch("Unheard", x)
    m.output(m.If(m.Equal(m.Size(x), 3), then_branch=branch("Neg", x), else_branch=wrong))
    assert len(inspect(m)["steps"]) == 1


def choice_of(otherwise: Callable[[str], onnx.GraphProto]) -> Model:
    m = Model()
    x, flag = m.input("x", [2, 3]), m.input("flag", TRUE)
    return m.output(m.If(flag, then_branch=branch("Neg", x), else_branch=otherwise(x), name="pick"))


def ended_by_the_data(m: Model) -> list[str]:
    b = Body()
    b.takes_turn()
    x = b.Add(b.takes([]), 1.0)
    body = b.gives(b.Less(x, 5.0), x, x)
    return m.Loop(2**63 - 1, TRUE, fed(m, np.float32(-2)), body=body, outputs=2)


def reshaped_in_a_loop(m: Model) -> list[str]:
    shape, b = fed(m, np.array([3, 2])), Body()
    condition, x = b.takes_turn()[1], b.takes([2, 3])
    body = b.gives(condition, b.Transpose(b.Reshape(x, shape)))
    return [m.Loop(9, TRUE, fed(m, [2, 3]), body=body)]


SPECIALIZED = [
    (choice_of(lambda x: branch("Transpose", x)), "float32[2x3] in one branch and", "flag"),
    (choice_of(lambda x: branch("Reshape", x, [5])), "(Reshape) in node 'pick' (If)", "flag"),
    (model_of(ended_by_the_data), "it has scan outputs, so its count of turns must be", "x0"),
    (model_of(reshaped_in_a_loop), "the value of 'x0' must be known", "x0"),
]


@pytest.mark.parametrize(("m", "cause", "wanted"), SPECIALIZED, ids=range(len(SPECIALIZED)))
def test_run_specializes_where_inspect_asks(
    m: Model, cause: str, wanted: str, tmp_path: Path
) -> None:
    message = refusal(m)
    assert cause in message
    assert message.endswith(f"fix it with --const {wanted}=FILE\n")
    path, files = m.save(tmp_path / "m.onnx"), save_inputs(m.feeds, tmp_path)
    notice = nnweld("run", path, *files, "-o", tmp_path).stderr
    assert f"the value of '{wanted}'" in notice
    assert_outputs(load_outputs(tmp_path), oracle(m))
    assert nnweld("bench", path, *files, "--seconds", "0.01").stderr == notice


def endless_growth(m: Model) -> str:
    b = Body()
    condition, x = b.takes_turn()[1], b.takes()
    return m.Loop(5000, TRUE, "x", body=b.gives(condition, b.Pad(x, [0, 1])))


def deep_loops(m: Model) -> str:
    graph = branch("Neg", "x")
    for _ in range(20):
        b = Body()
        condition = b.takes_turn()[1]
        is_first = len(graph.input) == 0
        inner = b.Identity("x") if is_first else b.Loop(4, TRUE, "x", body=graph)
        b.takes([3])
        graph = b.gives(condition, inner)
    return m.Loop(4, TRUE, "x", body=graph)


REFUSALS: list[tuple[Callable[[Model], str], str]] = [
    (lambda m: m.SequenceConstruct("x"), "is a sequence; export the model with a tensor there"),
    (lambda m: m.Neg(m.SequenceConstruct("x")), "(Neg): its input 0 is a sequence"),
    (lambda m: m.SequenceLength("x"), "its input 0 is not a sequence"),
    (lambda m: m.SequenceAt(m.SequenceConstruct("x"), 1), "a sequence of 1 has no position 1"),
    (lambda m: m.SequenceLength(m.SequenceErase(m.SequenceEmpty())), "a sequence of 0 has no"),
    (lambda m: m.SequenceLength(m.SplitToSequence("x", [1, 1])), "do not add up to 3"),
    (lambda m: m.ConcatFromSequence(m.SequenceEmpty(), axis=0), "its sequence is empty"),
    (lambda m: m.OptionalGetElement(m.Optional()), "its optional is empty"),
    (lambda m: m.If("x", then_branch=branch("Neg", "x"), else_branch=branch("Neg", "x")), "bool"),
    (lambda m: m.If(TRUE, then_branch=branch("Neg", "x"), else_branch=Body().graph), "1 outputs"),
    (lambda m: m.Loop(1, TRUE, "x", body=branch("Neg", "x")), "too few inputs or outputs"),
    (lambda m: m.Scan("x", body=branch("Neg", "x"), num_scan_inputs=2), "not have 2 scan inputs"),
    (lambda m: m.Scan("x", body=branch("Neg", "x"), num_scan_inputs=1), "0 inputs, where 1 belong"),
    (endless_growth, "changes its shape, and it has more than the limit of 1024 turns"),
    (deep_loops, "limit of 262144 nodes"),
    (lambda m: m.StringNormalizer("x"), "StringNormalizer, which works on strings"),
    (lambda m: m.Adam("x", domain="ai.onnx.preview.training"), "Adam, which is for training"),
]


@pytest.mark.parametrize(("build", "cause"), REFUSALS, ids=[cause for _, cause in REFUSALS])
def test_refusals(build: Callable[[Model], str], cause: str) -> None:
    m = Model()
    m.input("x", [3])
    assert cause in refusal(m.output(build(m)))
