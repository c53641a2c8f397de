"""The rarer operators against onnxruntime, in forms that the onnx package's own tests leave out."""

from collections.abc import Callable
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from support import Model, assert_outputs, nnweld, oracle, run, run_generated, save_inputs

Builder = Callable[[Model], list[str]]
BUILDERS: list[Builder] = []


def case(builder: Builder) -> Builder:
    BUILDERS.append(builder)
    return builder


@case
def grids(m: Model) -> list[str]:
    image, volume = m.input("image", [2, 3, 4, 5]), m.input("volume", [1, 2, 3, 1, 4])
    flat, deep = m.input("flat", m.random(2, 6, 7, 2) * 2), m.input("deep", [1, 2, 3, 4, 3])
    return [
        m.GridSample(x, grid, mode=mode, padding_mode=padding, align_corners=aligned)
        for x, grid in ((image, flat), (volume, deep))
        for mode in ("nearest", "linear", "cubic")[: 3 if x == image else 2]
        for padding in ("zeros", "border", "reflection")
        for aligned in (0, 1)[: 2 if x == image or padding != "reflection" else 1]
    ]


@case
def affine_grids(m: Model) -> list[str]:
    theta = m.input("theta", [2, 2, 3])
    return [m.AffineGrid(theta, [2, 1, 3, 4], align_corners=aligned) for aligned in (0, 1)]


@case
def boxes(m: Model) -> list[str]:
    x = m.input("x", [2, 3, 9, 11])
    corners = np.array(
        [[1, 2, 17, 15], [-9, -7, 5, 6], [3, 3, 3.5, 3], [9, 7, 300, 200], [40, 40, 70, 90]],
        np.float32,
    )
    images = np.array([0, 1, 1, 0, 1])
    rois, owners = m.input("rois", corners), m.input("owners", images)
    both = m.input("both", np.c_[images, corners].astype(np.float32))
    bins = {"output_height": 2, "output_width": 3, "spatial_scale": 0.5}
    return [m.MaxRoiPool(x, both, pooled_shape=[2, 3], spatial_scale=0.5)] + [
        m.RoiAlign(
            x, rois, owners, mode=mode, sampling_ratio=n, coordinate_transformation_mode=how, **bins
        )
        for mode, n, how in product(("avg", "max"), (0, 2), ("half_pixel", "output_half_pixel"))
    ]


@case
def boxes_that_the_data_picks(m: Model) -> list[str]:
    kept = m.input("kept", np.array([True, False, False, True]))
    rois = m.Compress(m.input("rois", np.sort(m.random(4, 4) * 3 + 4)), kept, axis=0)
    owners = m.Compress([0, 1, 0, 1], kept)
    return [m.RoiAlign(m.input("x", [2, 3, 9, 8]), rois, owners, output_height=2, output_width=2)]


@case
def scales_that_only_a_run_knows(m: Model) -> list[str]:
    def operand(name: str, shape: tuple[int, ...], *channels: int) -> list[str]:
        scales = m.rng.uniform(0.01, 0.03, channels).astype(np.float32)
        return [
            m.input(name, m.rng.integers(0, 256, shape, np.uint8)),
            m.input(f"{name}_scale", scales),
            m.input(f"{name}_zero", np.full(channels, 120, np.uint8)),
        ]

    x, result = operand("x", (2, 3, 5, 6)), (np.float32(0.2), np.uint8(100))
    bias = m.rng.integers(-9999, 9999, 4, np.int32)
    return [
        m.QLinearConv(*x, *operand("w", (4, 3, 2, 2), 4), *result, bias, pads=[1, 0, 1, 1]),
        m.QLinearMatMul(*x, *operand("b", (6, 7), 7), *result),
    ]


@case
def crops(m: Model) -> list[str]:
    x = m.input("x", [2, 3, 6, 7])
    region = m.input("region", np.array([0, 0, -0.2, 0.9, 1, 1, 0.7, 0.1], np.float32))
    how = {"coordinate_transformation_mode": "tf_crop_and_resize", "extrapolation_value": 3.0}
    return [
        m.Resize(x, region, None, [2, 3, height, 10], mode=mode, **how)
        for mode in ("nearest", "linear", "cubic")
        for height in (1, 4)
    ] + [m.CenterCropPad(x, [3, 10], axes=[-2, 3])]


@case
def pooled_indices(m: Model) -> list[str]:
    results = []
    for rank, order in product((1, 2, 3), (0, 1)):
        x = m.input(f"x{rank}{order}", m.random(2, 3, *(5, 6, 7)[:rank]).round())
        window = {"kernel_shape": [2, 3, 2][:rank], "strides": [2] * rank, "ceil_mode": order}
        spread = {"dilations": [2, 1, 1][:rank], "pads": [1] * rank + [0] * rank}
        results += m.MaxPool(x, storage_order=order, outputs=2, **window, **spread)
    window = {"kernel_shape": [2, 2], "strides": [2, 2]}
    pooled = m.MaxPool(m.input("odd", [2, 3, 5, 7]), outputs=2, **window)
    return [*results, m.MaxUnpool(*pooled, [2, 3, 5, 7], **window)]


@case
def patches(m: Model) -> list[str]:
    steps = {"strides": [2, 1], "dilations": [1, 2], "pads": [1, 0, 2, 1]}
    x, weights = m.input("x", [2, 6, 6, 7]), m.weight(4, 3, 3, 2)
    offsets, mask = m.input("offsets", [2, 36, 4, 6]), m.input("mask", [2, 18, 4, 6])
    return [
        m.Col2Im(m.input("columns", [2, 18, 24]), [6, 7], [3, 2], **steps),
        m.DeformConv(x, weights, offsets, m.weight(4), mask, group=2, offset_group=3, **steps),
    ]


@case
def scatters(m: Model) -> list[str]:
    x, updates = m.input("x", [3, 4, 5]), m.input("updates", [2, 3, 2])
    corner = m.input("corner", m.rng.integers(-4, 4, (2, 3, 2)))
    tuples, rows = m.input("tuples", np.array([[2, -1], [0, 1], [-1, 3]])), m.input("rows", [3, 5])
    results = [m.ReverseSequence(x, m.input("lengths", np.array([3, 1, 1, 2])))]
    for how in ("none", "add", "mul", "max", "min"):
        results += [m.ScatterElements(x, corner, updates, axis=1, reduction=how)]
        results += [m.ScatterND(x, tuples, rows, reduction=how)]
    nowhere, nothing = np.zeros((0, 2), np.int64), np.zeros((0, 5), np.float32)
    return [*results, m.ScatterND(x, nowhere, nothing)]


@case
def spectra(m: Model) -> list[str]:
    real, complex_ = m.input("real", [2, 60, 1]), m.input("complex", [7, 3, 2])
    return [
        *(m.DFT(real, length, onesided=half) for length in (1, 37, 64, 90) for half in (0, 1)),
        m.DFT(complex_, None, m.input("axis", np.array(-3)), inverse=1),
        m.STFT(real, 7, m.HannWindow(12), 12),
        m.STFT(real, 5, None, 9, onesided=0),
        m.BlackmanWindow(9, periodic=0),
        m.HammingWindow(8),
        m.MelWeightMatrix(20, 400, m.input("rate", np.array(16000)), 20.0, 7600.0),
    ]


@case
def algebra(m: Model) -> list[str]:
    swaps = m.input("swaps", np.array([[[0, 2], [3, 0]], [[0, 1], [0, 5]]], np.float32))
    return [
        m.Det(m.input("matrices", [2, 3, 7, 7])),
        m.Det(swaps),
        m.Einsum(m.input("cube", [3, 4, 3]), m.input("square", [4, 4]), equation="iji,jj->i"),
        m.CumSum("cube", m.input("axis", np.array(-2)), reverse=1, exclusive=1),
    ]


@case
def integers(m: Model) -> list[str]:
    wide = m.input("wide", np.array([1, 2**63 + 5, 2**64 - 1], np.uint64))
    counts = m.input("counts", np.array([[0], [1], [63]], np.uint64))
    x = m.input("x", m.rng.integers(-9, 9, (3, 4), np.int32))
    return [
        m.BitShift(wide, counts, direction="LEFT"),
        m.BitShift(wide, counts, direction="RIGHT"),
        m.Shrink(x, bias=1.5, lambd=2.5),
        m.ReduceL2(x, [1]),
    ]


@case
def n_grams(m: Model) -> list[str]:
    tokens = m.input("tokens", m.rng.integers(0, 3, (3, 12)))
    pool = {
        "pool_int64s": [0, 2, 1, 1, 0, 2, 2, 0, 1],
        "ngram_counts": [0, 2, 6],
        "ngram_indexes": [3, 0, 1, 4, 2],
        "weights": [0.5, 2.0, 3.0, 5.0, 7.0],
    }
    return [
        m.TfIdfVectorizer(
            tokens, mode=mode, min_gram_length=least, max_gram_length=3, max_skip_count=2, **pool
        )
        for mode, least in (("TF", 1), ("IDF", 1), ("TFIDF", 2))
    ]


@pytest.mark.parametrize("builder", BUILDERS, ids=lambda builder: builder.__name__)
def test_operators(builder: Builder) -> None:
    m = Model(21)
    want = oracle(m.output(*builder(m)))
    for backend in ("ref", "cpu"):
        assert_outputs(run(m, "--backend", backend), want)
    assert_outputs(run_generated(m, "--target", "portable", cc="tcc", flags=()), want)


@pytest.mark.parametrize("length", [None, 9, 15])
def test_inverse_of_half_a_spectrum(length: int | None) -> None:
    """onnxruntime lacks it."""
    m = Model(21)
    m.output(m.DFT(m.input("x", [7, 3, 2]), length, 0, inverse=1, onesided=1))
    assert_outputs(run(m), [np.fft.irfft(m.feeds[0].view(np.complex64), length, axis=0)])


def test_their_kernels_build_without_warnings() -> None:
    m = Model(26)
    x = m.input("x", [1, 2, 4, 2])
    pooled = m.RoiAlign(x, m.input("box", np.array([[0, 0, 2, 3]], np.float32)), [0])
    m.output(pooled, m.DFT(x), m.BitCast(m.Atan(x), to=6))
    assert_outputs(run_generated(m, "--target", "portable"), run(m, "--backend", "ref"))


def test_a_huge_box_costs_no_more_than_the_image() -> None:
    m = Model()
    box = m.input("box", np.array([[-1e9, -1e9, 1e9, 1e9]], np.float32))
    m.output(m.RoiAlign(m.input("x", np.ones((1, 1, 4, 4), np.float32)), box, [0]))
    assert_outputs(run(m), [np.full((1, 1, 1, 1), 25 / 4e18, np.float32)])


def test_half_floats_do_not_overflow_between_steps() -> None:
    m = Model(18)
    x = m.input("x", np.array([[300, 400]], np.float16))
    got = run(m.output(m.ReduceL2(x), m.LpNormalization(x)))
    assert_outputs(got, [np.array([[500]], np.float16), np.array([[0.6, 0.8]], np.float16)])


@pytest.mark.parametrize(
    "build",
    [
        lambda m, x, bad: m.CumSum(x, bad),
        lambda m, x, bad: m.ScatterElements(x, m.Reshape(bad, [1, 1, 1, 1]), m.weight(1, 1, 1, 1)),
        lambda m, x, bad: m.RoiAlign(x, m.weight(1, 4), bad),
        lambda m, x, bad: m.ReverseSequence(x, bad, batch_axis=0, time_axis=1),
        lambda m, x, bad: m.TensorScatter(x, m.weight(1, 2, 1, 3), bad),
    ],
)
def test_an_index_out_of_range_is_an_error(
    build: Callable[[Model, str, str], str], tmp_path: Path
) -> None:
    m = Model(24)
    m.output(build(m, m.input("x", [1, 2, 3, 3]), m.input("bad", np.array([4]))))
    result = nnweld("run", m.save(tmp_path / "m.onnx"), *save_inputs(m.feeds, tmp_path), status=1)
    assert "out of range" in result.stderr
