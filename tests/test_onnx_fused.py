"""The float operators of com.microsoft against onnxruntime, on seeded models."""

from itertools import product
from typing import Any

import numpy as np
import pytest
from support import Array, Model, check, check_generated, refusal

MS = "com.microsoft"
BATCH, LENGTH, HIDDEN, HEADS = 2, 5, 8, 2


def masks(m: Model, keys: int) -> list[Array | None]:
    lengths, bounds = np.array([keys, 3], np.int32), np.array([keys, 4, 0, 0], np.int32)
    padding = (np.arange(keys) < lengths[:, None]).astype(np.int32)
    pairs = m.rng.integers(0, 2, (BATCH, LENGTH, keys), np.int32)
    pairs[..., 0] = 1
    return [None, lengths, bounds, padding, pairs]


def attention(past: int) -> Model:
    m = Model()
    x, keys = m.input("x", [BATCH, LENGTH, HIDDEN]), past + LENGTH
    memory = m.input("past", [2, BATCH, HEADS, past, HIDDEN // HEADS]) if past else None
    layer = (x, m.constant(m.random(HIDDEN, 3 * HIDDEN) / 3), m.weight(3 * HIDDEN))
    shared: dict[str, Any] = {"domain": MS, "num_heads": HEADS}
    for mask, causal in product(masks(m, keys), (0, 1)):
        m.output(*m.Attention(*layer, mask, memory, unidirectional=causal, outputs=2, **shared))
    if not past:
        bias = m.weight(1, HEADS, LENGTH, keys)
        m.output(m.Attention(*layer, np.array([5, 4, 2, 1], np.int32), **shared))
        m.output(m.Attention(*layer, masks(m, keys)[3], None, bias, scale=0.3, **shared))
        m.output(m.Attention(*layer, masks(m, keys)[3], mask_filter_value=-1.0, **shared))
        m.output(m.Attention(*layer, qkv_hidden_sizes=[6, 6, 12], **shared))
    return m


@pytest.mark.parametrize("past", [0, 3])
def test_attention(past: int) -> None:
    check(attention(past))


def test_attention_in_generated_code() -> None:
    check_generated(attention(3), "--target", "portable")


@pytest.mark.parametrize("past", [0, 3])
def test_multi_head_attention(past: int) -> None:
    m = Model()
    q, k, v = (m.input(name, [BATCH, LENGTH, HIDDEN]) for name in "qkv")
    split = [m.input(name, [BATCH, HEADS, 3, HIDDEN // HEADS]) for name in ("keys", "values")]
    shared: dict[str, Any] = {"domain": MS, "num_heads": HEADS}
    bias, score_bias = m.weight(3 * HIDDEN), m.weight(BATCH, 1, LENGTH, past + LENGTH)
    none, lengths, _, padding, pairs = masks(m, past + LENGTH)
    for mask, causal in product((none, lengths, padding, pairs), (0, 1)):
        operands = [q, k, v, bias, mask, score_bias, *(split if past else [])]
        m.output(*m.MultiHeadAttention(*operands, unidirectional=causal, outputs=3, **shared))
    m.output(m.MultiHeadAttention(q, *split, bias, **shared))
    check(m.output(m.MultiHeadAttention(q, k, v, **shared)))


def test_rotary_attention_is_refused() -> None:
    m = Model()
    x = m.input("x", [BATCH, LENGTH, HIDDEN])
    m.output(m.Attention(x, m.weight(HIDDEN, 3 * HIDDEN), num_heads=HEADS, do_rotary=1, domain=MS))
    assert "do_rotary=1" in refusal(m)


def test_normalizations() -> None:
    m = Model()
    x, scale, shift = m.input("x", [BATCH, LENGTH, HIDDEN]), m.weight(HIDDEN), m.weight(HIDDEN)
    for skip in (m.weight(BATCH, LENGTH, HIDDEN), m.weight(LENGTH, HIDDEN)):
        for op, rest in (("Skip", [shift, m.weight(HIDDEN)]), ("SkipSimplified", [shift])):
            name = f"{op}LayerNormalization"
            y, _, _, total = m.node(name, x, skip, scale, *rest, epsilon=0.1, outputs=4, domain=MS)
            m.output(y, total, m.node(name, x, skip, scale, epsilon=1e-5, domain=MS))
    m.output(m.SimplifiedLayerNormalization(x, scale, axis=-1, epsilon=0.1))
    ids, segments, places = (m.input(name, [BATCH, LENGTH], np.int32) for name in "isp")
    words, positions, kinds = (m.weight(10, HIDDEN) for _ in range(3))
    full = (ids, segments, words, positions, kinds, scale, shift, masks(m, LENGTH)[3], places)
    m.output(*m.EmbedLayerNormalization(*full, epsilon=0.1, outputs=3, domain=MS))
    bare = (ids, None, words, positions, None, scale, shift)
    check(m.output(*m.EmbedLayerNormalization(*bare, epsilon=1e-5, outputs=2, domain=MS)))


def test_half_floats() -> None:
    m = Model()
    x, scale = m.input("x", [BATCH, LENGTH, HIDDEN], np.float16), m.random(HIDDEN, dtype=np.float16)
    m.output(m.SkipLayerNormalization(x, x, scale, epsilon=0.1, domain=MS))
    m.output(m.SimplifiedLayerNormalization(x, scale, axis=-1, epsilon=0.1))
    m.output(m.MultiHeadAttention(x, x, x, num_heads=HEADS, domain=MS))
    check(m, tolerance=float(np.finfo(np.float16).eps))


def test_activations_and_products() -> None:
    m = Model()
    x, bias = m.input("x", [3, 3, 3, 3]), m.weight(3)
    m.output(*(m.node(op, x, domain=MS) for op in ("Gelu", "FastGelu", "QuickGelu")))
    m.output(*(m.node(op, x, bias, domain=MS) for op in ("BiasGelu", "FastGelu")))
    convs = {"Relu": None, "Tanh": None, "Sigmoid": None, "LeakyRelu": [0.2], "Clip": [-1.0, 2.0]}
    for name, given in (convs | {"HardSigmoid": [0.3, 0.4]}).items():
        fused = {"activation": name, "activation_params": given, "pads": [1] * 4, "domain": MS}
        m.output(m.FusedConv(x, m.weight(3, 3, 3, 3), bias, x, **fused))
    gemm = (m.input("rows", [2, 4]), m.weight(3, 4), bias)
    for name, alpha in (("Softplus", None), ("LeakyRelu", 0.2), ("Elu", 0.5)):
        m.output(m.FusedGemm(*gemm, transB=1, activation=name, activation_alpha=alpha, domain=MS))
    for values in product((0, 1), repeat=4):
        flags = dict(zip(("transA", "transB", "transBatchA", "transBatchB"), values, strict=True))
        m.output(m.FusedMatMul(x, m.weight(3, 3, 3, 3), alpha=0.5, domain=MS, **flags))
    check(m)


@pytest.mark.parametrize("bits", [2, 4, 8])
def test_products_with_packed_weights(bits: int) -> None:
    m = Model()
    depth, columns, blocks = 40, 6, 3
    x = m.input("x", [2, 3, depth])
    weights = m.rng.integers(0, 256, (columns, blocks, 2 * bits), np.uint8)
    packed = m.rng.integers(0, 256, (columns, -(-blocks * bits // 8)), np.uint8)
    sizes = {"K": depth, "N": columns, "bits": bits, "block_size": 16, "domain": MS}
    for zero in [None, packed] + [m.random(columns, blocks)] * (bits == 4):
        scales = m.weight(columns, blocks)
        m.output(m.MatMulNBits(x, weights, scales, zero, None, m.weight(columns), **sizes))
    check(m)


def test_unidirectional_attention_needs_a_key_for_each_query() -> None:
    m = Model()
    queries, keys = m.input("queries", [1, 2, 4]), m.input("keys", [1, 5, 4])
    m.output(m.MultiHeadAttention(queries, keys, keys, num_heads=2, unidirectional=1, domain=MS))
    assert "2 queries for 5 new keys is not supported" in refusal(m)


def test_a_simplified_norm_has_the_type_of_its_scale() -> None:
    m = Model()
    check(m.output(m.SimplifiedLayerNormalization(m.input("x", [2, 3], np.float16), m.weight(3))))
