"""Cuts a graph that fails down to one from which no output and no node can go."""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from support import model_path, oracle, save_inputs

from .graph import Graph, Node, Value


def _needed(graph: Graph, outputs: list[Value], without: list[Node]) -> Graph:
    nodes, needed = [], set(outputs)
    for node in reversed(graph.nodes):
        if node not in without and not needed.isdisjoint(node.outputs):
            nodes.append(node)
            needed.update(node.reads())
    return Graph(graph.opset, nodes[::-1], outputs)


def _stretches(count: int) -> Iterator[slice]:
    """Halves first, and single items last."""
    length = count
    while length > 1:
        length = (length + 1) // 2
        yield from (slice(start, start + length) for start in range(0, count, length))


def _smaller(graph: Graph) -> Iterator[Graph]:
    """The results of nodes that go become inputs, and their operands outputs."""
    for stretch in _stretches(len(graph.outputs)):
        yield _needed(graph, [y for y in graph.outputs if y not in graph.outputs[stretch]], [])
    for stretch in _stretches(len(graph.nodes)):
        gone = graph.nodes[stretch]
        kept = {y for node in graph.nodes if node not in gone for y in node.outputs}
        wanted = dict.fromkeys([*graph.outputs, *(x for node in gone for x in node.reads())])
        if outputs := [y for y in wanted if y in kept]:
            yield _needed(graph, outputs, gone)


def shrink(graph: Graph, fails: Callable[[Graph], object]) -> Graph:
    while smaller := next(filter(fails, _smaller(graph)), None):
        graph = smaller
    return graph


def _listed(values: list[Value | None]) -> str:
    return ", ".join(f"{x.name} {x.array.dtype}{list(x.shape)}" if x else "-" for x in values)


def describe(graph: Graph) -> str:
    lines = []
    for node in graph.nodes:
        plain = {
            k: v for k, v in node.attributes.items() if isinstance(v, int | float | str | list)
        }
        lines.append(f"{_listed(node.outputs)} = {node.op}({_listed(node.inputs)}) {plain or ''}")
    return "\n".join([*lines, f"outputs: {_listed(graph.outputs)}"])


def save(graph: Graph, folder: Path) -> None:
    """The model, its inputs and the oracle's outputs, as `nnweld verify` takes them."""
    folder.mkdir(parents=True, exist_ok=True)
    for stale in folder.glob("*put_*.npy"):
        stale.unlink()
    model = graph.model
    model_path(model, folder)
    save_inputs(model.feeds, folder)
    for index, array in enumerate(oracle(model)):
        np.save(folder / f"output_{index}.npy", array)
