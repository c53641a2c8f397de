"""A graph of either format as plain data, which is easy to cut and to join."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from onnx import GraphProto, helper, numpy_helper
from support import Array, Model
from support.tflite import TfliteModel

Shape = tuple[int, ...]


@dataclass(eq=False)
class Value:
    name: str
    array: Array  # As the oracle has it.
    is_constant: bool = False
    quantization: dict[str, Any] = field(default_factory=dict)  # Keywords of a TFLite tensor.

    # What it would be if earlier nodes had rounded otherwise. None of them if it is exact.
    shadows: Sequence[Array] = ()
    tolerance: Array | float = 0

    @property
    def is_fed(self) -> bool:
        """If no node computes it. A size of zero in an ONNX input would be an open one."""
        return not self.is_constant and self.array.size > 0

    @property
    def shape(self) -> Shape:
        return self.array.shape

    @property
    def rank(self) -> int:
        return self.array.ndim


@dataclass(eq=False)
class Node:
    op: str
    inputs: list[Value | None]
    outputs: list[Value]
    attributes: dict[str, Any]

    def reads(self) -> list[Value]:
        bodies = [each for each in self.attributes.values() if isinstance(each, Body)]
        captured = [x for b in bodies for x in sources(b.nodes, b.gives) if x not in b.takes]
        return [*filter(None, self.inputs), *captured]


@dataclass
class Body:
    """Of a branch or a loop."""

    takes: list[Value]
    nodes: list[Node]
    gives: list[Value]


def sources(nodes: Sequence[Node], outputs: Iterable[Value]) -> list[Value]:
    """What is needed and not computed."""
    computed = {y for node in nodes for y in node.outputs}
    needed = dict.fromkeys([*(x for node in nodes for x in node.reads()), *outputs])
    return [x for x in needed if x not in computed]


@dataclass
class Graph:
    """Whatever it does not compute is an input or a constant, so any node may be taken out."""

    opset: int | None  # None for TFLite.
    nodes: list[Node]
    outputs: list[Value]

    def inputs(self) -> list[Value]:
        return [x for x in sources(self.nodes, self.outputs) if x.is_fed]

    @cached_property
    def model(self) -> Model | TfliteModel:
        return _onnx_model(self) if self.opset else _tflite_model(self)

    @cached_property
    def content(self) -> bytes:
        """Of the model's file."""
        return self.model.proto().SerializeToString() if self.opset else self.model.encode()


def join(graphs: Sequence[Graph]) -> Graph:
    """Side by side. They must have one opset and distinct names."""
    nodes = [node for graph in graphs for node in graph.nodes]
    return Graph(graphs[0].opset, nodes, [y for graph in graphs for y in graph.outputs])


def _add_onnx_nodes(m: Model, nodes: Iterable[Node]) -> None:
    for node in nodes:
        name = f"{node.op}_{node.outputs[0].name}"
        attributes = {
            key: _onnx_body(each, f"{name}_{key}") if isinstance(each, Body) else each
            for key, each in node.attributes.items()
        }
        inputs = [x and x.name for x in node.inputs]
        m.node(node.op, *inputs, name=name, outputs=[y.name for y in node.outputs], **attributes)


def _onnx_body(body: Body, name: str) -> GraphProto:
    m = Model()
    for x in body.takes:
        m.input(x.name, x.array)
    _add_onnx_nodes(m, body.nodes)
    for index, y in enumerate(body.gives):
        port = m.Identity(y.name, name=f"{name}_{index}")
        element = helper.np_dtype_to_tensor_dtype(y.array.dtype)
        m.graph.output.append(helper.make_tensor_value_info(port, element, y.shape))
    return m.graph


def _onnx_model(graph: Graph) -> Model:
    m = Model(graph.opset)
    for x in sources(graph.nodes, graph.outputs):
        if x.is_fed:
            m.input(x.name, x.array)
        else:
            m.graph.initializer.append(numpy_helper.from_array(x.array, x.name))
    _add_onnx_nodes(m, graph.nodes)
    return m.output(*(y.name for y in graph.outputs))


def _tflite_model(graph: Graph) -> TfliteModel:
    m, tensors = TfliteModel(), {None: None}
    for x in sources(graph.nodes, graph.outputs):
        tensors[x] = (m.input if x.is_fed else m.constant)(x.array, name=x.name, **x.quantization)
    for node in graph.nodes:
        for y in node.outputs:
            tensors[y] = m.tensor(y.array.dtype, name=y.name, **y.quantization)
        out = [tensors[y] for y in node.outputs]
        m.node(node.op, *(tensors[x] for x in node.inputs), out=out, **node.attributes)
    m.output(*(tensors[y] for y in graph.outputs))
    return m
