"""Random TFLite layers with state. Each function adds one, with its input and outputs."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .tflite import RELU, TANH, Subgraph, Tensor


@dataclass(frozen=True)
class Cell:
    arithmetic: str = "float"  # Or "hybrid", "asymmetric" or "integer".
    coupled: bool = False
    peephole: bool = False
    projected: bool = False
    normalized: bool = False
    clipped: bool = False

    @property
    def integer(self) -> bool:
        return self.arithmetic == "integer"

    @property
    def options(self) -> dict[str, Any]:
        return {"asymmetric_quantize_inputs": self.arithmetic == "asymmetric"}


def _size(m: Subgraph, low: int, high: int) -> int:
    return int(m.rng.integers(low, high, endpoint=True))


def _integers(m: Subgraph, dtype: type[np.signedinteger[Any]], bound: float, *shape: int) -> Tensor:
    top = np.iinfo(dtype).max
    values = m.random(*shape, dtype=dtype).clip(-top)
    return m.constant(values, scale=bound * m.rng.uniform(0.5, 1.5) / top)


def _matrix(m: Subgraph, cell: Cell, *shape: int) -> Tensor:
    size = shape[-1] ** -0.5
    if cell.arithmetic == "float":
        return m.constant(m.random(*shape) * np.float32(size))
    return _integers(m, np.int8, 2 * size, *shape)


def _bias(m: Subgraph, cell: Cell, size: int) -> Tensor:
    if cell.integer:
        return m.constant(m.rng.integers(-9000, 9000, size), np.int32)
    return m.weight(size)


def _int8(m: Subgraph, bound: float) -> dict[str, Any]:
    scale = bound * m.rng.uniform(0.8, 1.2) / 128
    return {"dtype": np.int8, "scale": scale, "zero_point": _size(m, -20, 20)}


def _input(m: Subgraph, cell: Cell, *shape: int) -> Tensor:
    return m.input(shape, **(_int8(m, 3) if cell.integer else {}))


def _sequence(m: Subgraph, cell: Cell, op: str, batch: int, width: int) -> tuple[Tensor, Any]:
    """The input of a layer, and the options that go with it."""
    if "SEQUENCE" not in op:
        return _input(m, cell, batch, width), cell.options
    steps, time_major = _size(m, 1, 4), bool(_size(m, 0, 1))
    shape = (steps, batch, width) if time_major else (batch, steps, width)
    options = {**cell.options, "time_major": time_major}
    if "BIDIRECTIONAL" in op:
        options["merge_outputs"] = bool(_size(m, 0, 1))
        # Keep clear of the faults of TensorFlow Lite that docs/tflite.md lists.
        if op.endswith("LSTM"):
            options["merge_outputs"] &= time_major or batch == 1
        elif cell.arithmetic == "float":
            options["merge_outputs"] |= time_major
        else:
            options["time_major"], shape = False, (batch, steps, width)
    return _input(m, cell, *shape), options


def _outputs(m: Subgraph, options: dict[str, Any], **kind: Any) -> list[Tensor]:
    outputs = [m.tensor(**kind) for _ in range(1 if options.get("merge_outputs", True) else 2)]
    m.output(*outputs)
    return outputs


def _lstm_weights(m: Subgraph, cell: Cell, width: int, units: int, size: int) -> list[Any]:
    def peephole() -> Tensor:
        return _integers(m, np.int16, 1, units) if cell.integer else _matrix(m, cell, units)

    gates = [not cell.coupled, True, True, True]
    return [
        *(_matrix(m, cell, units, width) if gate else None for gate in gates),
        *(_matrix(m, cell, units, size) if gate else None for gate in gates),
        *(peephole() if gate and cell.peephole else None for gate in gates[:3]),
        *(_bias(m, cell, units) if gate else None for gate in gates),
        _matrix(m, cell, size, units) if cell.projected else None,
        _bias(m, cell, size) if cell.projected and _size(m, 0, 1) else None,
    ]


def _norm_scales(m: Subgraph, cell: Cell, units: int) -> list[Tensor | None]:
    def scale() -> Tensor:
        return _integers(m, np.int16, 2, units) if cell.integer else m.weight(units)

    gates = [not cell.coupled, True, True, True]
    return [scale() if gate and cell.normalized else None for gate in gates]


def lstm(m: Subgraph, op: str, cell: Cell) -> None:
    batch, width, units = _size(m, 1, 3), _size(m, 1, 20), _size(m, 4, 20)
    size = _size(m, 2, units) if cell.projected else units
    x, options = _sequence(m, cell, op, batch, width)
    directions = range(2 if "BIDIRECTIONAL" in op else 1)
    hidden: dict[str, Any] = {}
    memory: dict[str, Any] = {}
    if cell.integer:
        hidden, memory = _int8(m, 1), {"dtype": np.int16, "scale": 2.0 ** _size(m, -15, -9)}
        sums = [m.tensor(np.int16, scale=m.rng.uniform(1e-4, 1e-3)) for _ in range(4)]
        unprojected = _int8(m, 1) if cell.projected else hidden
        options["intermediates"] = [*sums, m.tensor(**unprojected)]
    if cell.clipped:
        options |= {"cell_clip": 0.8, "proj_clip": 0.4}
    operands = [part for _ in directions for part in _lstm_weights(m, cell, width, units, size)]
    for _ in directions:
        operands.append(m.tensor(shape=[batch, size], is_variable=True, **hidden))
        operands.append(m.tensor(shape=[batch, units], is_variable=True, **memory))
    operands += [None] * 9 if len(directions) == 2 else _norm_scales(m, cell, units)
    options["fused_activation_function"] = TANH if cell.integer else _size(m, 2, TANH)
    m.node(op, x, *operands, out=_outputs(m, options, **hidden), **options)


def rnn(m: Subgraph, op: str, cell: Cell) -> None:
    batch, width = _size(m, 1, 3), _size(m, 1, 20)
    x, options = _sequence(m, cell, op, batch, width)

    def direction() -> list[Tensor | None]:
        units = _size(m, 2, 20)
        state = m.tensor(shape=[batch, units], is_variable=True)
        weights = [_matrix(m, cell, units, columns) for columns in (width, units)]
        return [*weights, m.weight(units), state]

    operands = direction()
    if "BIDIRECTIONAL" in op:
        operands += [*direction(), None, None, None]
    options["fused_activation_function"] = _size(m, 0, TANH)
    m.node(op, x, *operands, out=_outputs(m, options), **options)


def svdf(m: Subgraph, cell: Cell) -> None:
    batch, width, units = _size(m, 1, 3), _size(m, 1, 20), _size(m, 2, 9)
    rank, runs = _size(m, 1, 3), _size(m, 1, 5)
    filters = units * rank
    memory: dict[str, Any] = {"dtype": np.int16, "scale": 5e-4} if cell.integer else {}
    m.SVDF(
        _input(m, cell, batch, width),
        _matrix(m, cell, filters, width),
        _integers(m, np.int16, 1, filters, runs)
        if cell.integer
        else _matrix(m, cell, filters, runs),
        _bias(m, cell, units) if _size(m, 0, 1) else None,
        m.tensor(shape=[batch, filters * runs], is_variable=True, **memory),
        out=_outputs(m, {}, **(_int8(m, 6) if cell.integer else {})),
        rank=rank,
        fused_activation_function=RELU if cell.integer else _size(m, 0, TANH),
        **cell.options,
    )
