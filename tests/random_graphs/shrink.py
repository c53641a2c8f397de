"""Cuts a graph that fails down, until nothing more can go and no size can be less."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain

import numpy as np

from .graph import Graph, Node, Value, index_type
from .isolation import Crash, isolated
from .replay import clone, replay
from .rounding import Unsuitable


def _replayed(graph: Graph, change: Callable[[Graph], None] = lambda _: None) -> Graph | None:
    """A changed copy, or None if that is no valid graph. The oracle may crash on such a one."""

    def work() -> Graph | None:
        changed = clone(graph)
        change(changed)
        with suppress(Unsuitable):
            replay(changed)
            return changed
        return None

    with suppress(Crash):
        return isolated(work)
    return None


def _needed(graph: Graph, outputs: list[Value], without: list[Node]) -> Graph:
    graph = replace(graph, outputs=outputs)
    nodes, needed = [], set(graph.results())
    for node in reversed(graph.nodes):
        if node not in without and not needed.isdisjoint(node.outputs):
            nodes.append(node)
            needed.update(node.reads())
    return replace(graph, nodes=nodes[::-1])


def _stretches(count: int) -> Iterator[slice]:
    """Halves first, and single items last."""
    length = count
    while length > 1:
        length = (length + 1) // 2
        yield from (slice(start, start + length) for start in range(0, count, length))


def _fewer(graph: Graph) -> Iterator[Graph]:
    """A variable that goes becomes an input. So do a node's results, and its operands outputs."""
    for gone in graph.variables:
        others = {x: each for x, each in graph.variables.items() if x is not gone}
        yield _needed(replace(graph, variables=others), graph.outputs, [])
    for stretch in _stretches(len(graph.outputs)):
        yield _needed(graph, [y for y in graph.outputs if y not in graph.outputs[stretch]], [])
    for stretch in _stretches(len(graph.nodes)):
        gone = graph.nodes[stretch]
        kept = {y for node in graph.nodes if node not in gone for y in node.outputs}
        wanted = dict.fromkeys([*graph.outputs, *(x for node in gone for x in node.reads())])
        if outputs := [y for y in wanted if y in kept]:
            yield _needed(graph, outputs, gone)


def _is_index(graph: Graph, x: Value) -> bool:
    """Whether it is a constant such as a shape, paddings or axes."""
    return x.is_constant and x.array.dtype == index_type(graph.opset) and not x.quantization


def _axes(graph: Graph) -> list[tuple[Value, int]]:
    data = [x for x in graph.sources() if not _is_index(graph, x)]
    return [(x, axis) for x in data for axis in range(x.rank)]


def _cut(graph: Graph, x: Value, axis: int, size: int) -> None:
    x.array = x.array.take(range(size), axis)
    if variable := graph.variables.get(x):
        variable.initial = variable.initial.take(range(size), axis)
    if np.ndim(x.quantization.get("scale")) and axis == x.quantization.get("axis", 0):
        x.quantization["scale"] = x.quantization["scale"][:size]


def _cut_one(index: int, size: int, graph: Graph) -> None:
    _cut(graph, *_axes(graph)[index], size)


def _cut_all(old: int, size: int, graph: Graph) -> None:
    """Sizes that are equal often must be, and operands and attributes may state them too."""
    for x, axis in _axes(graph):
        if x.shape[axis] == old:
            _cut(graph, x, axis, size)
    for x in graph.sources():
        if _is_index(graph, x):
            x.array = np.where(x.array == old, size, x.array)
    for node in graph.nodes:
        if node.attributes.get("group") == old:
            node.attributes["group"] = size


def _below(size: int) -> list[int]:
    """One, and then ever closer."""
    return sorted({1, *(size - (size >> bits) for bits in range(1, size.bit_length()))} - {size})


def _narrower(graph: Graph) -> Iterator[Graph | None]:
    sizes = [x.shape[axis] for x, axis in _axes(graph)]
    for old in sorted(set(sizes) - {0}, reverse=True):
        places = [index for index, size in enumerate(sizes) if size == old]
        cuts = [partial(_cut_all, old), *(partial(_cut_one, index) for index in places)]
        yield from (_replayed(graph, partial(cut, size)) for size in _below(old) for cut in cuts)


def _smaller(graph: Graph) -> Iterator[Graph]:
    """With variables, a value that became an input is another in the first run."""
    fewer = (_replayed(each) if each.variables else each for each in _fewer(graph))
    return filter(None, chain(fewer, _narrower(graph)))


def shrink(graph: Graph, fails: Callable[[Graph], object]) -> Graph:
    while smaller := next(filter(fails, _smaller(graph)), None):
        graph = smaller
    return graph
