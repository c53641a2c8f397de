"""Operators that few networks have, each with a kernel or a way through import of its own."""

import numpy as np
from onnx import TensorProto

from ..graph import Value
from ..rounding import require
from .growers import OnnxGrower
from .layers import window


def contract(g: OnnxGrower, x: Value) -> Value:
    """Einsum, which becomes a product between transposes."""
    require(0 < x.rank < 6 and x.array.size > 0 and g.opset >= 12)
    sizes = dict(zip("abcde", x.shape, strict=False))
    left, common = [*sizes], g.dice.sample([*sizes], g.between(1, min(x.rank, 2)))
    sizes["z"] = g.channels()
    require(x.array.size * sizes["z"] <= g.scale.most_products)
    right = g.dice.sample([*common, "z"], len(common) + 1)
    summed = common[: g.between(1, len(common))]
    kept = [label for label in sizes if label not in summed]
    g.dice.shuffle(kept)
    weights = g.weights(*(sizes[label] for label in right), depth=sizes[summed[0]])
    return g.Einsum(x, weights, equation=f"{''.join(left)},{''.join(right)}->{''.join(kept)}")


def multiply_integers(g: OnnxGrower, x: Value) -> Value:
    """Unsigned weights, since onnxruntime may saturate with signed ones."""
    require(x.rank > 1 and x.array.size > 0)
    zeros = [np.uint8(g.between(100, 150)) for _ in range(2)]
    integers, filters = g.QuantizeLinear(x, 0.03, zeros[0]), g.channels()
    op, shape, attributes = "MatMulInteger", (x.shape[-1], filters), {}
    if x.rank > 2 and g.chance(0.6):
        taps, attributes = window(g, x, (1, 2, 3))
        op, shape = "ConvInteger", (filters, x.shape[1], *taps)
    weights = g.value(g.rng.integers(0, 256, shape, np.uint8), g.chance(0.8))
    sums = g.node(op, integers, weights, *zeros[: g.between(0, 2)], **attributes)
    require(sums.array.size > 0)
    return g.Mul(g.Cast(sums, to=TensorProto.FLOAT), 1e-4)


def transform(g: OnnxGrower, x: Value) -> Value:
    """Powers of two, since onnxruntime loses precision at other lengths."""
    require(1 < x.rank < 6 and x.array.size > 0 and g.opset >= 20)
    signal = g.along("Unsqueeze", x, [-1])
    return g.DFT(signal, g.pick(2, 4, 8, 16), g.between(1, x.rank - 1), onesided=g.pick(0, 1))


def decide(g: OnnxGrower, x: Value) -> Value:
    """Trees of three tests and four leaves, over the last axis."""
    require(x.rank > 0 and x.array.size > 0)
    trees, targets = g.between(1, 3), g.between(1, 3)
    return g.TreeEnsembleRegressor(
        g.Reshape(x, [-1, x.shape[-1]]),
        domain="ai.onnx.ml",
        n_targets=targets,
        nodes_treeids=np.repeat(range(trees), 7).tolist(),
        nodes_nodeids=[*range(7)] * trees,
        nodes_modes=["BRANCH_LEQ", "BRANCH_GT", "BRANCH_LT", *["LEAF"] * 4] * trees,
        nodes_featureids=g.rng.integers(0, x.shape[-1], 7 * trees).tolist(),
        nodes_values=g.normal(7 * trees).tolist(),
        nodes_truenodeids=[1, 3, 5, 0, 0, 0, 0] * trees,
        nodes_falsenodeids=[2, 4, 6, 0, 0, 0, 0] * trees,
        target_treeids=np.repeat(range(trees), 4).tolist(),
        target_nodeids=[3, 4, 5, 6] * trees,
        target_ids=g.rng.integers(0, targets, 4 * trees).tolist(),
        target_weights=g.normal(4 * trees).tolist(),
    )
