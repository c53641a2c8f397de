"""Small models, for the tests that are about a command and not about arithmetic."""

from pathlib import Path

import numpy as np

from .model import Model

SMALL_NETWORK_MACS = 4 * 8 * 8 * 3 * 3 * 3 + 256 * 5


def small_network() -> Model:
    m = Model()
    x = m.Conv(m.input("image", [1, 3, 8, 8]), m.weight(4, 3, 3, 3), pads=[1] * 4, name="conv")
    [features] = m.Relu(x, name="relu", outputs=["features"])
    x = m.Flatten(features, name="flatten")
    return m.output(*m.MatMul(x, m.weight(256, 5), name="dense", outputs=["scores"]))


def difference(first: str = "a", second: str = "b") -> Model:
    """Its inputs cannot be swapped unnoticed."""
    m = Model()
    return m.output(*m.Sub(m.input(first, [2, 3]), m.input(second, [2, 3]), outputs=["y"]))


def lookup(rows: int, indices: list[int]) -> Model:
    m = Model()
    chosen = m.input("indices", np.array(indices, np.int64))
    return m.output(m.Gather(m.weight(rows, 4), chosen, name="embedding"))


def model_named(name: bytes, folder: Path) -> Path:
    """Its input and its node have this name. Protobuf itself writes only UTF-8."""
    stand_in = "@" * len(name)
    m = Model()
    m.output(*m.Relu(m.input(stand_in, [2]), name=stand_in, outputs=["y"]))
    length = m.graph.input[0].SerializeToString()[1:].split(b"@")[0]
    source = m.proto().SerializeToString()
    path = folder / "m.onnx"
    path.write_bytes(source.replace(length + stand_in.encode(), length + name))
    return path
