"""Writes a graph down for a person to look into."""

from pathlib import Path

import numpy as np
from support import model_path, save_inputs

from .graph import Graph, Value
from .verdict import expected


def _listed(values: list[Value | None]) -> str:
    return ", ".join(f"{x.name} {x.array.dtype}{list(x.shape)}" if x else "-" for x in values)


def describe(graph: Graph) -> str:
    lines = []
    for node in graph.nodes:
        plain = {
            k: v for k, v in node.attributes.items() if isinstance(v, int | float | str | list)
        }
        lines.append(f"{_listed(node.outputs)} = {node.op}({_listed(node.inputs)}) {plain or ''}")
    for x, variable in graph.variables.items():
        lines.append(
            f"variable {_listed([x])} becomes {variable.next.name}, and there are two runs"
        )
    return "\n".join([*lines, f"outputs: {_listed(graph.outputs)}"])


def save(graph: Graph, folder: Path) -> None:
    """The model, its inputs and the oracle's outputs, as `nnweld verify` takes them."""
    folder.mkdir(parents=True, exist_ok=True)
    for stale in folder.glob("*put_*.npy"):
        stale.unlink()
    model = graph.model
    model_path(model, folder)
    save_inputs(model.feeds, folder)
    for index, array in enumerate(expected(graph)):
        np.save(folder / f"output_{index}.npy", array)
