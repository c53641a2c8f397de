"""Sizes at which plain sums drift or overflow. Those of the oracles do, so NumPy is the judge."""

from typing import Any

import numpy as np
import pytest
from support import Array, Model, assert_outputs, run
from support.tflite import TfliteModel


def softmax(x: Array, axis: int = -1) -> Array:
    terms = np.exp(x.astype(np.float64) - x.max(axis, keepdims=True))
    return terms / terms.sum(axis, keepdims=True)


@pytest.mark.parametrize(("shape", "axis"), [((1, 2_000_000), 1), ((1_000_000, 2), 0)])
def test_floats(shape: tuple[int, int], axis: int) -> None:
    """Equal terms all round the same way."""
    data = np.full(shape, 0.7, np.float32)
    data.flat[::1001] = 3
    m = Model()
    x = m.input("x", data)
    m.output(m.Softmax(x, axis=axis), m.ReduceMean(x, axes=[axis]))
    want = [softmax(data, axis), data.mean(axis, np.float64, keepdims=True)]
    assert_outputs(run(m), [array.astype(np.float32) for array in want])


def unit_length(x: Array) -> Array:
    return x / np.linalg.norm(x)


@pytest.mark.parametrize(
    ("op", "function", "dtypes", "scale", "zero_point", "length"),
    [
        ("SOFTMAX", softmax, (np.int8, np.int16), 2**-16, -32768, 20_000),
        ("SOFTMAX", softmax, (np.int16, np.int16), 2**-15, 0, 150_000),
        ("LOG_SOFTMAX", lambda x: np.log(softmax(x)), (np.int8, np.int8), 2**-4, 127, 20_000),
        ("L2_NORMALIZATION", unit_length, (np.int8, np.int8), 2**-7, 0, 68_000),
    ],
)
def test_quantized(
    op: str, function: Any, dtypes: Any, scale: float, zero_point: int, length: int
) -> None:
    m = TfliteModel()
    data = m.rng.integers(124, 128, (1, length)).astype(dtypes[0])
    zero = -128 if dtypes[0] == np.int8 else 0
    x = m.input(data, scale=0.02, zero_point=zero)
    out = m.tensor(dtypes[1], scale=scale, zero_point=zero_point)
    m.output(m.node(op, x, out=out, **({"beta": 1.0} if op == "SOFTMAX" else {})))
    want = function((data.astype(np.float64) - zero) * 0.02) / scale + zero_point
    np.testing.assert_allclose(run(m)[0], want, rtol=0, atol=1)


@pytest.mark.parametrize(("taps", "dilation", "pad"), [(3, 6000, 6000), (1, 2**31 - 1, 0)])
def test_a_huge_dilation_needs_no_huge_scratch(taps: int, dilation: int, pad: int) -> None:
    """Only the middle tap meets the image."""
    m = Model()
    x, weights = m.input("x", [1, 8, 3, 4], np.uint8), m.random(8, 1, taps, taps, dtype=np.uint8)
    m.output(m.ConvInteger(x, weights, group=8, dilations=[dilation] * 2, pads=[pad] * 4))
    middle = weights[:, :, taps // 2, taps // 2, None].astype(np.int32)
    assert_outputs(run(m), [m.feeds[0] * middle])
