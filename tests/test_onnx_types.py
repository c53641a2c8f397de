"""Element types, by turning the onnx package's own tests into tests of other types."""

from collections.abc import Collection
from functools import cache

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper
from support import Array, Model, assert_close, refusal, run
from support.conformance import NAMES, PLAIN_TYPES, OfficialCase, listed, load_tensors

NARROW = set(range(TensorProto.FLOAT8E4M3FN, TensorProto.INT2 + 1))


def element_type(port: onnx.ValueInfoProto) -> int:
    return port.type.tensor_type.elem_type


def moved_inside(case: OfficialCase) -> tuple[onnx.ModelProto, list[Array]]:
    """The model with no narrow or bfloat16 port, and the inputs that it still has."""
    graph, fed = case.model.graph, []
    for port in list(graph.input):
        if element_type(port) in PLAIN_TYPES:
            fed.append(case.inputs[port.name])
        else:
            graph.initializer.append(onnx.load_tensor(case.files[port.name]))
            graph.initializer[-1].name = port.name
            graph.input.remove(port)
    for port in graph.output:
        graph.node.append(helper.make_node("Cast", [port.name], ["wide"], to=TensorProto.FLOAT))
        port.CopyFrom(helper.make_empty_tensor_value_info("wide"))
    return case.model, fed


def test_official_cases_of_narrow_types() -> None:
    count = 0
    for case in (OfficialCase(name) for name in NAMES if "cast" in name or "quantize" in name):
        if NARROW.isdisjoint(
            map(element_type, (*case.model.graph.input, *case.model.graph.output))
        ):
            continue
        (want,) = load_tensors(case.data, "output")
        model, fed = moved_inside(case)
        (got,) = run(model, inputs=fed)
        np.testing.assert_array_equal(got, want.astype(np.float32), case.name, strict=True)
        count += 1
    assert count == 164


@pytest.mark.parametrize("code", sorted(NARROW), ids=TensorProto.DataType.Name)
def test_every_code_decodes_and_survives_a_cast(code: int) -> None:
    dtype = helper.tensor_dtype_to_np_dtype(code)
    bits = int(next(digit for digit in dtype.name if digit.isdigit()))
    values = np.arange(2**bits, dtype=np.uint8).view(dtype)
    m = Model(25)
    again = m.Cast(m.input("x", values.astype(np.float32)), to=code, saturate=0)
    for y in run(m.output(*(m.Cast(x, to=TensorProto.FLOAT) for x in (values, again)))):
        np.testing.assert_array_equal(y, m.feeds[0])


@pytest.mark.parametrize("code", range(TensorProto.FLOAT8E4M3FN, TensorProto.FLOAT8E5M2FNUZ + 1))
def test_casts_round_to_even(code: int) -> None:
    dtype = helper.tensor_dtype_to_np_dtype(code)
    halves = np.arange(2**16, dtype=np.uint16).view(np.float16)
    m = Model(25)
    narrow = m.Cast(m.input("x", halves), to=code, saturate=0)
    (got,) = run(m.output(m.Cast(narrow, to=TensorProto.FLOAT)))
    with np.errstate(invalid="ignore"):
        np.testing.assert_array_equal(got, halves.astype(dtype).astype(np.float32))


def test_a_narrow_type_follows_its_value_until_a_cast() -> None:
    m = Model(25)
    x = m.input("x", np.array([100], np.int32))
    nibbles = m.Transpose(np.zeros((2, 3), helper.tensor_dtype_to_np_dtype(TensorProto.INT4)))
    likes = (m.Cast(nibbles, to=TensorProto.INT8), nibbles)
    m.output(*(m.Cast(m.CastLike(x, like), to=TensorProto.INT32) for like in likes))
    assert run(m) == [100, 4]


def test_narrow_ports_are_refused() -> None:
    m = Model(25)
    assert "int4" in refusal(m.output(m.Cast(m.input("x", [2]), to=TensorProto.INT4)))
    m = Model(25)
    x = m.input("x", np.zeros(2, helper.tensor_dtype_to_np_dtype(TensorProto.FLOAT8E5M2)))
    assert "float8e5m2" in refusal(m.output(m.Cast(x, to=TensorProto.FLOAT)))


@cache
def one_case_for_each_operator() -> list[OfficialCase]:
    chosen = {}
    for case in map(OfficialCase, listed()):
        graph = case.model.graph
        if case.name.startswith("node") and len(graph.node) == 1 and case.is_plain:
            chosen.setdefault(graph.node[0].op_type, case)
    return list(chosen.values())


def retyped(case: OfficialCase, fed: Collection[str], code: int) -> onnx.ModelProto:
    """With inputs of this type, and the others constant. Raises unless ONNX allows that."""
    model = onnx.load(case.path)
    for port in model.graph.input:
        if port.name in fed:
            port.type.tensor_type.elem_type = code
        else:
            model.graph.initializer.append(
                numpy_helper.from_array(case.inputs[port.name], port.name)
            )
    for port in model.graph.output:
        port.ClearField("type")
    return onnx.shape_inference.infer_shapes(model, check_type=True, strict_mode=True)


@pytest.mark.parametrize(
    ("code", "tolerance"),
    [(TensorProto.FLOAT16, 2**-10), (TensorProto.BFLOAT16, 2**-7), (TensorProto.DOUBLE, 1e-5)],
)
def test_operators_round_once_in_other_real_types(code: int, tolerance: float) -> None:
    """Against float32, on inputs that both types hold exactly."""
    dtype, count, passing = helper.tensor_dtype_to_np_dtype(code), 0, listed()
    for case in one_case_for_each_operator():
        fed = {
            port: x.astype(dtype)
            for port, x in case.inputs.items()
            if x.dtype == np.float32 and f"const:{port}" not in passing[case.name]
        }
        try:
            model = retyped(case, fed, code)
        except onnx.shape_inference.InferenceError:
            continue
        if not fed or "cast" in case.name:
            continue
        singles = [x.astype(np.float32) for x in fed.values()]
        wanted = run(retyped(case, fed, TensorProto.FLOAT), inputs=singles)
        results = run(model, inputs=list(fed.values()))
        for port, got, want in zip(model.graph.output, results, wanted, strict=True):
            declared = helper.tensor_dtype_to_np_dtype(element_type(port))
            assert got.dtype in (declared, "V2"), case.name
            with np.errstate(over="ignore"):
                rounded = want.astype(declared).astype(want.dtype)
            assert_close(got.view(declared).astype(want.dtype), rounded, tolerance, case.name)
        count += 1
    assert count > 90


def test_a_narrow_type_cannot_leave_a_branch() -> None:
    m = Model(opset=21)
    x = m.input("x", [4])
    branches = {
        name: helper.make_graph(
            [helper.make_node("Cast", [x], [name], to=TensorProto.INT4)],
            name,
            [],
            [helper.make_empty_tensor_value_info(name)],
        )
        for name in ("then_branch", "else_branch")
    }
    m.output(m.CastLike(x, m.If(m.input("condition", [], np.bool_), **branches)))
    assert "under 8 bits" in refusal(m)
