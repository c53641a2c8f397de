"""The graph that a seed stands for."""

import random
from dataclasses import replace

import numpy as np

from .graph import Graph
from .grower import Scale
from .onnx_graphs import control, indexing, layers, maps, patterns, rare, views
from .onnx_graphs.growers import OnnxGrower, QdqGrower
from .tflite_graphs import layers as lite_layers
from .tflite_graphs import state
from .tflite_graphs import views as lite_views
from .tflite_graphs.grower import TfliteGrower

# Medium graphs reach Winograd, whole tiles and threads' parts. Large ones pass half the cache, and
# so stream for speed. Batches pass 4 MiB, and so run an item at a time.
SCALES = {
    "small": Scale(
        (1, 1, 2, 4),
        (1, 2, 3, 4, 4, 6, 8, 9),
        (1, 2, 3, 4, 4, 4, 6, 7, 9),
        3000,
        100_000,
        range(3, 13),
    ),
    "medium": Scale(
        (1, 1, 1, 2),
        (3, 7, 8, 15, 16, 17, 24, 32, 33, 48),
        (5, 6, 8, 8, 11, 13, 16, 17),
        30_000,
        3_000_000,
        range(2, 7),
    ),
    "large": Scale((1, 1, 2), (16, 19, 24), (67, 72, 75), 300_000, 20_000_000, range(1, 4)),
    "batch": Scale((3, 4), (12, 16), (120, 131), 1_200_000, 40_000_000, range(1, 2)),
}
SCALE_SHARES = {"small": 660, "medium": 312, "large": 25, "batch": 3}
FAMILY_SHARES = {"onnx": 46, "qdq": 13, "float32": 11, "int8": 17, "uint8": 9, "int16": 4}

ONNX_LAYERS = {
    layers.convolve: 10,
    layers.tower: 2,
    layers.pool: 3,
    layers.residual: 3,
    layers.branches: 2,
    layers.padded_window: 2,
    layers.normalize: 2,
    maps.activate: 6,
    maps.arithmetic: 6,
}
QDQ_MOVES = ONNX_LAYERS | {
    layers.dense: 6,
    layers.pool_globally: 1,
    layers.resize: 1,
    maps.softmax: 1,
    maps.reduce: 2,
    maps.select: 1,
    views.transpose: 3,
    views.reshape: 3,
    views.shuffle: 1,
    views.cut: 3,
    views.split: 2,
    views.concat: 3,
    views.pad: 1,
    views.repeat: 1,
    indexing.gather: 1,
}
ONNX_MOVES = (
    QDQ_MOVES
    | control.CONTROL
    | {
        layers.wide_layers: 4,
        layers.recur: 2,
        views.empty_part: 1,
        views.compress: 1,
        indexing.by_tuples: 1,
        indexing.scatter: 1,
        indexing.pool_boxes: 1,
        indexing.suppress: 1,
        rare.contract: 1,
        rare.multiply_integers: 1,
        rare.transform: 1,
        rare.decide: 1,
        maps.arithmetic: 10,
        maps.power: 1,
        maps.step: 1,
        maps.rank: 1,
        patterns.gated_unit: 4,
        patterns.layer_norm: 2,
        patterns.attention: 2,
        patterns.affine_around_product: 3,
    }
)
TFLITE_LAYERS = {
    lite_layers.convolve: 10,
    lite_layers.tower: 2,
    lite_layers.pool: 3,
    lite_layers.residual: 2,
    lite_layers.padded_window: 2,
    lite_layers.arithmetic: 6,
    lite_layers.activate: 4,
    lite_views.concat: 2,
    state.remember: 3,
}
TFLITE_MOVES = TFLITE_LAYERS | {
    lite_layers.convolve_back: 2,
    lite_layers.dense: 3,
    lite_layers.multiply_batches: 2,
    lite_layers.along_channels: 1,
    lite_layers.reduce: 2,
    lite_layers.resize: 1,
    lite_layers.select: 1,
    lite_layers.leave: 1,
    lite_views.transpose: 3,
    lite_views.reshape: 2,
    lite_views.shuffle: 1,
    lite_views.cut: 3,
    lite_views.split: 2,
    lite_views.pad: 1,
    lite_views.update: 1,
    lite_views.rearrange: 2,
}


def kind_of(seed: int) -> tuple[str, str]:
    """Its family and its scale."""
    dice = random.Random(f"kind {seed}")
    family, scale = (
        dice.choices(list(shares), list(shares.values()))[0]
        for shares in (FAMILY_SHARES, SCALE_SHARES)
    )
    if family == "qdq":  # Among more elements, one always lies at a tie.
        return family, "small"
    return family, "large" if scale == "batch" and family not in ("onnx", "float32") else scale


def graph_for(seed: int) -> Graph:
    family, size = kind_of(seed)
    scale = SCALES[size]
    is_large = size in ("large", "batch")
    is_network = is_large or seed % 4 == 0
    if family in ("onnx", "qdq"):
        grower = (OnnxGrower if family == "onnx" else QdqGrower)(seed, scale)
        moves = ONNX_LAYERS if is_network else ONNX_MOVES if family == "onnx" else QDQ_MOVES
        tower = layers.tower
    else:
        if size == "large" and family != "float32":  # As many bytes as the floats have.
            scale = replace(scale, sides=(131, 144, 150), most_elements=1_200_000)
        grower = TfliteGrower(seed, scale, np.dtype(family).type)
        moves = TFLITE_LAYERS if is_network else TFLITE_MOVES
        tower = lite_layers.tower
    return grower.grow(moves, 0.05 if is_network else 0.2, tower if is_large else None)
