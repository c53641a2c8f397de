"""The bytes of NumPy files, for tests that damage them or choose their version."""

import io

import numpy as np

from .compare import Array


def npy(array: Array, version: int = 1) -> bytes:
    stream = io.BytesIO()
    np.lib.format.write_array(stream, array, (version, 0))
    return stream.getvalue()
