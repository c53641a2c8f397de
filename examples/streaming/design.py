#!/usr/bin/env python3
"""Write keypad.onnx, which hears the keys of a telephone in 10 ms frames of 8 kHz audio.

A key sounds the tone of its row and that of its column. The weights are designed, not trained.

Needs numpy and onnx.
"""

from pathlib import Path

import numpy as np
import onnx
from numpy.typing import ArrayLike, NDArray
from onnx import numpy_helper, parser

RATE = 8000
TONES = [697, 770, 852, 941, 1209, 1336, 1477, 1633]  # Four rows, then four columns.
WINDOW = 240
MEMORY = 0.5  # How much of a tone's level lasts into the next frame.
LEAST_SHARE = 0.15  # Of the power, for each tone of a key. A clean key gives each a half.

GRAPH = """
<ir_version: 8, opset_import: ["" : 17]>
keypad (float[80] frame, float[160] past, float[1,1,8] levels)
    => (int64 key, float[160] next_past, float[1,1,8] next_levels)
<int64[2] cuts = {80, 160}, int64[4] pairs = {1, 1, 8, 2}, int64[1] all = {-1},
 int64[2] upright = {4, 1}, float quiet = {1e-6}>
{
    window = Concat <axis = 0> (past, frame)
    oldest, next_past = Split (window, cuts)

    spectrum = MatMul (window, waves)
    phases = Reshape (spectrum, pairs)
    powers = ReduceSumSquare <axes = [3], keepdims = 0> (phases)
    squares = Mul (window, window)
    power = MatMul (squares, taper)
    floored = Add (power, quiet)
    shares = Div (powers, floored)
    all_levels, next_levels =
        RNN <hidden_size = 8, activations = ["Relu"]> (shares, new, old, , , levels)

    tones = Reshape (next_levels, all)
    rows, columns = Split (tones)
    stacked = Reshape (rows, upright)
    grid = Min (stacked, columns)
    keys = Reshape (grid, all)
    scores = Concat <axis = 0> (keys, silence)
    key = ArgMax <keepdims = 0> (scores)
}
"""


def waves(taper: NDArray[np.float64]) -> NDArray[np.float64]:
    """A cosine and a sine for each tone, scaled so that their squares add up to its power."""
    angles = 2 * np.pi * np.outer(np.arange(WINDOW), TONES) / RATE
    pairs = np.stack([np.cos(angles), np.sin(angles)], axis=-1).reshape(WINDOW, -1)
    return np.asarray(np.sqrt(2) * taper[:, None] * pairs)


def main() -> None:
    taper = np.hanning(WINDOW) / np.hanning(WINDOW).sum()
    each_alone = np.eye(len(TONES))[None]
    weights: dict[str, ArrayLike] = {
        "waves": waves(taper),
        "taper": taper,
        "new": (1 - MEMORY) * each_alone,
        "old": MEMORY * each_alone,
        "silence": [LEAST_SHARE],
    }
    model = parser.parse_model(GRAPH)
    for name, values in weights.items():
        model.graph.initializer.append(
            numpy_helper.from_array(np.asarray(values, np.float32), name)
        )
    onnx.checker.check_model(model, full_check=True)
    onnx.save(model, Path(__file__).with_name("keypad.onnx"))


if __name__ == "__main__":
    main()
