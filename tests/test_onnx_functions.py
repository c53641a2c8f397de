"""A model's own functions."""

from collections.abc import Sequence

import numpy as np
import onnx
from onnx import AttributeProto, helper
from support import Model, assert_outputs, check, refusal, run
from support.bodies import Body, branch

LOCAL = "local"


def function(
    name: str, b: Body, *outputs: str, opset: int = 17, **more: object
) -> onnx.FunctionProto:
    graph = b.gives(*outputs)
    names = [[port.name for port in ports] for ports in (graph.input, graph.output)]
    opsets = [helper.make_opsetid("", opset), helper.make_opsetid(LOCAL, 1)]
    return helper.make_function(LOCAL, name, *names, graph.node, opsets, **more)


def refer(node: onnx.NodeProto, name: str, to: str) -> None:
    node.attribute.append(AttributeProto(name=name, ref_attr_name=to, type=AttributeProto.FLOAT))


def having(m: Model, functions: Sequence[onnx.FunctionProto]) -> onnx.ModelProto:
    model = m.proto()
    model.functions.extend(functions)
    return model


def test_attributes_come_from_the_caller_or_a_default_or_stay_out() -> None:
    leaky = Body()
    x = leaky.takes()
    then = branch("LeakyRelu", x)
    refer(then.node[0], "alpha", "slope")
    y = leaky.If(np.array(True), then_branch=then, else_branch=branch("Neg", x))
    outer = Body()
    z = outer.Leaky(outer.takes(), domain=LOCAL)
    refer(outer.graph.node[0], "slope", "gain")
    functions = [
        function("Leaky", leaky, y, attributes=["slope"]),
        function("Outer", outer, z, attribute_protos=[helper.make_attribute("gain", 0.25)]),
    ]
    m = Model()
    x = m.input("x", [8])
    m.output(m.Leaky(x, domain=LOCAL), m.Leaky(x, slope=0.5, domain=LOCAL))
    m.output(m.Outer(x, domain=LOCAL), m.Outer(x, gain=3.0, domain=LOCAL))
    check(having(m, functions), inputs=m.feeds)


def test_inputs_and_outputs_may_be_left_out() -> None:
    b = Body()
    x, low, high = b.takes(), b.takes(), b.takes()
    bounded = function("Bound", b, b.Neg(x), b.Clip(x, low, high))
    m = Model()
    x = m.input("x", [8])
    m.output(m.Bound(x, None, 0.5, domain=LOCAL, outputs=["", "below"])[1])
    m.output(*m.Bound(x, -0.5, domain=LOCAL, outputs=2))
    [x] = m.feeds
    want = [np.minimum(x, 0.5), -x, np.maximum(x, -0.5)]
    assert_outputs(run(having(m, [bounded]), inputs=m.feeds), want)


def test_each_overload_has_its_own_opset() -> None:
    m, functions = Model(), []
    m.input("x", [2, 3, 4])
    for opset in (11, 13):
        b = Body()
        y = b.Softmax(b.takes(), axis=1)
        functions.append(function("Normalize", b, y, opset=opset, overload=str(opset)))
        m.output(m.Normalize("x", domain=LOCAL))
        m.graph.node[-1].overload = str(opset)
    powers = np.exp(m.feeds[0])
    want = [powers / powers.sum(axes, keepdims=True) for axes in ((1, 2), 1)]
    assert_outputs(run(having(m, functions), inputs=m.feeds), want)


def chain(length: int, last: str, calls: int = 1, **attributes: object) -> onnx.ModelProto:
    """Each function calls the next so many times, and the final one calls `last`."""
    functions = []
    for index in range(length):
        b = Body()
        x, callee = b.takes(), f"F{index + 1}" if index + 1 < length else last
        for _ in range(calls):
            x = b.node(callee, x, domain=LOCAL if callee.startswith("F") else "")
        functions.append(function(f"F{index}", b, x))
    m = Model()
    return having(m.output(m.F0(m.input("x", [2]), domain=LOCAL, **attributes)), functions)


def test_refusals() -> None:
    assert "it calls itself" in refusal(chain(3, "F0"))
    assert "nest deeper than the limit of 64" in refusal(chain(70, "Neg"))
    assert "limit of 262144 nodes" in refusal(chain(40, "Identity", calls=2))
    assert "its function has no attribute 'gain'" in refusal(chain(1, "Neg", gain=1))
    message = refusal(chain(1, "Unheard"))
    assert "node 'F0_0' (F0): these operators are not supported" in message
    twice = chain(1, "Neg")
    twice.functions.append(twice.functions[0])
    assert "function 'F0' is defined twice" in refusal(twice)
    nosy = chain(1, "Neg")
    nosy.functions[0].attribute_proto.append(helper.make_attribute("body", branch("Neg", "x")))
    assert "default graph reads 'x' from outside" in refusal(nosy)
    stray = chain(1, "Elu")
    refer(stray.functions[0].node[0], "alpha", "ghost")
    assert "the attribute 'ghost', which nothing defines" in refusal(stray)


def test_a_function_does_not_see_the_names_of_its_caller() -> None:
    model = chain(1, "Neg")
    model.functions[0].node[0].input[0] = "x"
    assert "nothing defines tensor 'x'" in refusal(model)
