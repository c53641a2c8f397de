"""A graph of either format as plain data, which is easy to cut and to join."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from onnx import GraphProto, ValueInfoProto, helper, numpy_helper
from support import Array, Model
from support.tflite import Subgraph, Tensor, TfliteModel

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


def index_type(opset: int | None) -> type[np.integer]:
    """Of shapes, axes and the like."""
    return np.int64 if opset else np.int32


def sources(nodes: Sequence[Node], outputs: Iterable[Value]) -> list[Value]:
    """What is needed and not computed."""
    computed = {y for node in nodes for y in node.outputs}
    needed = dict.fromkeys([*(x for node in nodes for x in node.reads()), *outputs])
    return [x for x in needed if x not in computed]


@dataclass
class Variable:
    """State: what a value is in the first run, and what it takes over for the second."""

    initial: Array
    next: Value


@dataclass
class Graph:
    """Whatever it does not compute is an input or a constant, so any node may be taken out.

    One with variables runs twice on the same inputs. Its values are those of the second run.
    """

    opset: int | None  # None for TFLite.
    nodes: list[Node]
    outputs: list[Value]
    variables: dict[Value, Variable] = field(default_factory=dict)  # Only in TFLite.

    def results(self) -> list[Value]:
        """What must outlast a run."""
        return [*self.outputs, *(variable.next for variable in self.variables.values())]

    def sources(self) -> list[Value]:
        return sources(self.nodes, [*self.results(), *self.variables])

    def inputs(self) -> list[Value]:
        return [x for x in self.sources() if x.is_fed and x not in self.variables]

    def last_outputs(self, run: Callable[[list[Array]], list[Array]]) -> list[Array]:
        if self.variables:
            run(self.model.feeds)
        return run(self.model.feeds)

    def resumed(self) -> "Graph":
        """The same, with its variables as the first run leaves them."""
        variables = {x: Variable(x.array, each.next) for x, each in self.variables.items()}
        return replace(self, variables=variables)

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
    outputs = [y for graph in graphs for y in graph.outputs]
    variables = {x: each for graph in graphs for x, each in graph.variables.items()}
    return Graph(graphs[0].opset, nodes, outputs, variables)


def _add_onnx_nodes(m: Model, nodes: Iterable[Node]) -> None:
    for node in nodes:
        name = f"{node.op}_{node.outputs[0].name}"
        attributes = {
            key: _onnx_body(each, f"{name}_{key}") if isinstance(each, Body) else each
            for key, each in node.attributes.items()
        }
        inputs = [x and x.name for x in node.inputs]
        m.node(node.op, *inputs, name=name, outputs=[y.name for y in node.outputs], **attributes)


def _port(name: str, like: Value) -> ValueInfoProto:
    element = helper.np_dtype_to_tensor_dtype(like.array.dtype)
    return helper.make_tensor_value_info(name, element, like.shape)


def _onnx_body(body: Body, name: str) -> GraphProto:
    m = Model()
    for x in body.takes:
        m.input(x.name, x.array)
    _add_onnx_nodes(m, body.nodes)
    for index, y in enumerate(body.gives):
        m.graph.output.append(_port(m.Identity(y.name, name=f"{name}_{index}"), y))
    return m.graph


def _onnx_model(graph: Graph) -> Model:
    """The opset also decides whether constants are nodes, or are listed among the inputs."""
    m = Model(graph.opset)
    for x in graph.sources():
        if x.is_fed:
            m.input(x.name, x.array)
        elif graph.opset == 13:
            m.Constant(value=x.array, outputs=[x.name])
        else:
            m.graph.initializer.append(numpy_helper.from_array(x.array, x.name))
            if graph.opset == 11:
                m.graph.input.append(_port(x.name, x))
    _add_onnx_nodes(m, graph.nodes)
    return m.output(*(y.name for y in graph.outputs))


def _handle(m: Subgraph, x: Value) -> Tensor:
    return m.VAR_HANDLE(out=m.tensor("resource"), shared_name=x.name, container="")


def _initialize(m: TfliteModel, variables: dict[Value, Variable]) -> None:
    once = m.subgraph()
    for x, variable in variables.items():
        initial = once.constant(variable.initial, **x.quantization)
        once.ASSIGN_VARIABLE(_handle(once, x), initial, out=[])
    m.CALL_ONCE(out=[], init_subgraph_index=once.index)


def _tflite_model(graph: Graph) -> TfliteModel:
    m, tensors = TfliteModel(), {None: None}
    if graph.variables:
        _initialize(m, graph.variables)
    for x in graph.sources():
        fields = {"name": x.name, **x.quantization}
        if x in graph.variables:
            out = m.tensor(x.array.dtype, x.shape, **fields)
            tensors[x] = m.READ_VARIABLE(_handle(m, x), out=out)
        else:
            tensors[x] = (m.input if x.is_fed else m.constant)(x.array, **fields)
    for node in graph.nodes:
        for y in node.outputs:
            tensors[y] = m.tensor(y.array.dtype, name=y.name, **y.quantization)
        out = [tensors[y] for y in node.outputs]
        m.node(node.op, *(tensors[x] for x in node.inputs), out=out, **node.attributes)
    for x, variable in graph.variables.items():
        m.ASSIGN_VARIABLE(_handle(m, x), tensors[variable.next], out=[])
    m.output(*(tensors[y] for y in graph.outputs))
    return m
