"""Whether a graph's outputs are right."""

import math

import numpy as np
from support import Array
from support.oracle import load_oracle

from .graph import Graph, Value


def expected(graph: Graph) -> list[Array]:
    return graph.last_outputs(load_oracle(graph.model))


def _excess(y: Value, got: Array, want: Array) -> float:
    """The largest error, in tolerances. Only floats that are finite and inexact have any."""
    if (got.dtype, got.shape) != (want.dtype, want.shape):
        return math.inf
    differs = (got != want) & ~((got != got) & (want != want))
    if not differs.any():
        return 0
    errors = np.abs(got.astype(np.float64) - want) / y.tolerance
    return float(np.nan_to_num(errors, nan=math.inf, posinf=math.inf)[differs].max())


def compare(graph: Graph, got: list[Array], want: list[Array]) -> float:
    """Returns the largest error in tolerances, which must not pass 1."""
    errors = [_excess(*each) for each in zip(graph.outputs, got, want, strict=True)]
    worst = int(np.argmax(errors))
    if errors[worst] > 1:
        a, b = got[worst], want[worst]
        how = (
            f"{errors[worst]:.3g} tolerances"
            if np.isfinite(errors[worst])
            else "more than rounding"
        )
        kinds = f"{a.dtype}{list(a.shape)}, for the oracle's {b.dtype}{list(b.shape)}"
        raise AssertionError(f"output {graph.outputs[worst].name} is off by {how}: {kinds}")
    return errors[worst]
