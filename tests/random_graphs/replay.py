"""Asks the oracle for a whole graph's values again, which may raise Unsuitable."""

from copy import copy, deepcopy
from dataclasses import replace

import numpy as np

from .graph import Graph
from .rounding import evaluate, require


def clone(graph: Graph) -> Graph:
    """Without the model that it may have cached."""
    return deepcopy(replace(graph))


def _evaluate_nodes(graph: Graph) -> None:
    rng = np.random.default_rng(0)
    for node in graph.nodes:
        evaluate(node, graph.opset, rng)


def advance(graph: Graph) -> None:
    """From the values of the first run to those of the second. Noise carries over."""
    nexts = {x: copy(variable.next) for x, variable in graph.variables.items()}
    for x, y in nexts.items():
        require(x.shape == y.shape)
        x.array, x.shadows, x.tolerance = y.array, y.shadows, y.tolerance
    _evaluate_nodes(graph)


def replay(graph: Graph) -> None:
    """After a change to its sources."""
    for x in graph.sources():
        x.array = graph.variables[x].initial if x in graph.variables else x.array
        x.shadows, x.tolerance = (), 0
    _evaluate_nodes(graph)
    if graph.variables:
        advance(graph)
