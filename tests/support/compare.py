"""When an output counts as right."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

TOLERANCE = 1e-4


def assert_close(got: Array, want: Array, tolerance: float = TOLERANCE, what: str = "") -> None:
    """Types, shapes, integers, NaNs and infinities must be equal.

    Finite floats may differ by `tolerance` times the largest finite magnitude that is wanted.
    """
    assert (got.dtype, got.shape) == (want.dtype, want.shape), what
    if want.dtype.kind != "f":
        np.testing.assert_array_equal(got, want, err_msg=what)
        return
    largest = float(np.abs(want[np.isfinite(want)]).max(initial=0))
    np.testing.assert_allclose(
        got.astype(np.float64),
        want.astype(np.float64),
        rtol=0,
        atol=tolerance * largest,
        equal_nan=True,
        err_msg=what,
    )


def assert_outputs(
    got: Sequence[Array], want: Sequence[Array], tolerance: float = TOLERANCE
) -> None:
    assert len(got) == len(want) > 0
    for index, pair in enumerate(zip(got, want, strict=True)):
        assert_close(*pair, tolerance, f"output {index}")
