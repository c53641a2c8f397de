"""Operators against onnxruntime, in the forms that the onnx package's own tests leave out."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from support import Array, Model, assert_outputs, oracle, run

INT64_MAX = 2**63 - 1
NO_FLOATS = np.zeros(0, np.float32)


def agree(m: Model, want: Sequence[Array] | None = None) -> None:
    want = oracle(m) if want is None else want
    for backend in ("ref", "cpu"):
        assert_outputs(run(m, "--backend", backend), want)


@dataclass
class Fed:
    """An operand that is an input of the model: a shape, or the array to feed."""

    like: Sequence[int] | Array


@dataclass
class Weight:
    shape: Sequence[int]


def fed(*shape: int) -> Fed:
    return Fed(shape)


def weight(*shape: int) -> Weight:
    return Weight(shape)


def single(opset: int, op: str, *operands: object, outputs: int = 1, **attributes: object) -> Model:
    m = Model(opset)
    made = [
        m.input(f"x{index}", operand.like)
        if isinstance(operand, Fed)
        else m.weight(*operand.shape, positive=True)
        if isinstance(operand, Weight)
        else operand
        for index, operand in enumerate(operands)
    ]
    return m.output(*getattr(m, op)(*made, outputs=outputs, **attributes))


IMAGE = fed(2, 4, 5, 6)
CUBE = fed(3, 4, 5)
EXTREMES = Fed(np.array([-np.inf, -1e30, -2, 0, 2, 1e30, np.inf], np.float32))
INTEGERS = Fed(np.array([-(2**62) - 1, -7, 0, 7, 2**62 + 1]))
TIES = Fed(np.array([[1, 3, 3, 0], [2, 2, 2, 2]], np.float32))

MODELS = [
    single(6, "Clip", CUBE, min=-0.5),
    single(13, "Clip", EXTREMES, None, 1.0),
    single(13, "Clip", CUBE, 1.0, -1.0),
    single(13, "Clip", INTEGERS, -(2**62), 2**62),
    single(14, "Relu", Fed(np.array([-3, 2**31 - 1], np.int32))),
    single(16, "PRelu", IMAGE, weight(4, 1, 1)),
    single(12, "Celu", CUBE, alpha=0.5),
    single(12, "Celu", Fed(np.array([3e38, -3e38], np.float32)), alpha=0.5),
    single(20, "IsInf", EXTREMES, detect_negative=0, detect_positive=0),
    single(15, "Pow", CUBE, 3),
    single(15, "Pow", Fed(np.array([-1, -2], np.float32)), 2**24 + 1),
    single(15, "Pow", Fed(np.array([-1, -2], np.float32)), Fed(np.array([2**24 + 1, 3]))),
    single(15, "Pow", Fed(np.array([4, 9], np.int32)), 0.5),
    single(13, "Mod", INTEGERS, -5),
    single(13, "Mean", fed(3, 1), fed(1, 4), weight(4)),
    single(13, "Greater", fed(3, 1), fed(4)),
    single(11, "Softmax", CUBE),
    single(11, "LogSoftmax", IMAGE, axis=-2),
    single(13, "Softmax", IMAGE, axis=1),
    single(11, "Hardmax", CUBE),
    single(11, "ReduceSum", IMAGE, axes=[0, -1], keepdims=0),
    single(13, "ReduceSum", IMAGE, [1, 3]),
    single(13, "ReduceMean", IMAGE, axes=[2, 3], keepdims=0),
    single(18, "ReduceMax", IMAGE, [0, 2]),
    single(18, "ReduceMean", CUBE, noop_with_empty_axes=1),
    single(13, "ReduceLogSumExp", Fed(np.array([[500, 501], [-500, -501]], np.float32)), axes=[1]),
    single(13, "ArgMax", TIES, axis=1, keepdims=0),
    single(13, "ArgMin", TIES, axis=-1, select_last_index=1),
    single(14, "CumSum", fed(3, 11), 1, exclusive=1, reverse=1),
    single(14, "CumSum", Fed(np.arange(18).reshape(9, 2)), 0),
    single(13, "LpNormalization", Fed(np.array([[0, 0], [3, -4]], np.float32)), p=1),
    single(9, "BatchNormalization", IMAGE, *[weight(4)] * 4, epsilon=0.1),
    single(7, "BatchNormalization", CUBE, *[weight(4, 5)] * 4, spatial=0),
    single(15, "BatchNormalization", fed(3, 4), *[weight(4)] * 4),
    single(6, "InstanceNormalization", CUBE, weight(4), weight(4)),
    single(18, "GroupNormalization", IMAGE, weight(2), weight(2), num_groups=2),
    single(21, "GroupNormalization", IMAGE, weight(4), weight(4), num_groups=2),
    single(17, "LayerNormalization", CUBE, weight(4, 5), axis=1, outputs=3),
    single(17, "LayerNormalization", CUBE, weight(3, 1, 5), weight(5)),
    single(13, "LRN", IMAGE, size=3, alpha=0.5, beta=0.6, bias=2.0),
    single(13, "Gemm", fed(4, 3), weight(5, 4), weight(3, 1), transA=1, transB=1, beta=0.5),
    single(13, "Gemm", fed(3, 4), fed(4, 5), alpha=2.0),
    single(13, "MatMul", fed(2, 1, 3, 4), fed(5, 4, 2)),
    single(13, "MatMul", fed(4), fed(2, 4, 3)),
    single(13, "Einsum", fed(2, 3, 4, 5), fed(2, 6, 4, 5), equation="bqhd,bkhd->bhqk"),
    single(13, "Einsum", fed(2, 3, 4), fed(1, 4, 5), equation="...ij, ...jk"),
    single(13, "Einsum", fed(2, 3), fed(3, 4), fed(4, 5), equation="ab,bc,cd->da"),
    single(13, "Einsum", fed(2, 3), fed(4, 5), equation="ab,cd->ca"),
    single(13, "Einsum", CUBE, equation="kji->ik"),
    single(23, "Attention", fed(2, 4, 3, 8), fed(2, 2, 5, 8), fed(2, 2, 5, 6), fed(3, 5)),
    single(23, "Attention", CUBE, CUBE, CUBE, q_num_heads=1, kv_num_heads=1, is_causal=1),
    single(23, "RotaryEmbedding", IMAGE, weight(2, 5, 3), weight(2, 5, 3), interleaved=1),
    single(13, "Conv", fed(1, 4, 9), weight(6, 2, 3), weight(6), group=2, dilations=[2]),
    single(13, "Conv", fed(1, 2, 4, 5, 6), weight(3, 2, 2, 3, 1), pads=[1, 0, 0, 0, 2, 1]),
    single(13, "Conv", IMAGE, fed(3, 4, 2, 3), fed(3), auto_pad="VALID", strides=[2, 1]),
    single(13, "ConvTranspose", IMAGE, weight(4, 3, 3, 2), weight(6), group=2, strides=[2, 3]),
    single(
        13, "ConvTranspose", CUBE, weight(4, 2, 3), strides=[2], output_padding=[1], pads=[1, 0]
    ),
    single(13, "ConvTranspose", CUBE, weight(4, 2, 3), strides=[2], output_shape=[8]),
    single(13, "ConvTranspose", CUBE, weight(4, 2, 3), strides=[2], auto_pad="SAME_UPPER"),
    single(13, "ConvTranspose", CUBE, weight(4, 2, 3), strides=[2], auto_pad="SAME_LOWER"),
    single(13, "ConvTranspose", CUBE, weight(4, 2, 2), strides=[3], auto_pad="SAME_UPPER"),
    single(13, "MaxPool", IMAGE, kernel_shape=[2, 3], strides=[2, 2], auto_pad="SAME_LOWER"),
    single(18, "LpPool", IMAGE, kernel_shape=[2, 3], strides=[2, 2], ceil_mode=1, p=3),
    single(13, "GlobalLpPool", IMAGE),
    single(13, "GlobalMaxPool", CUBE),
    single(7, "Upsample", IMAGE, scales=[1.0, 1.0, 2.0, 1.5], mode="linear"),
    single(9, "Upsample", IMAGE, [1.0, 1.0, 2.5, 3.0]),
    single(10, "Resize", IMAGE, [1.0, 1.0, 0.7, 1.7]),
    single(10, "Resize", IMAGE, [1.0, 1.0, 0.7, 1.7], mode="linear"),
    single(11, "Resize", IMAGE, NO_FLOATS, NO_FLOATS, [2, 4, 7, 4], mode="linear"),
    single(13, "Resize", IMAGE, None, [1.0, 2.0, 1.5, 1.0], mode="linear"),
    single(13, "Resize", fed(1, 2, 3, 4, 5), None, [1.0, 1.0, 2.0, 1.5, 0.6], mode="linear"),
    single(13, "Resize", CUBE, None, [1.0, 1.0, 2.0], nearest_mode="floor"),
    single(13, "Resize", IMAGE, None, [1.0, 1.0, 1.1, 1.1], mode="linear"),
    single(
        19,
        "Resize",
        fed(1, 1, 3, 3),
        None,
        None,
        [1, 1, 11, 1],
        coordinate_transformation_mode="half_pixel_symmetric",
        nearest_mode="floor",
    ),
    single(7, "Pad", CUBE, pads=[0, 1, 2, 0, 0, 1], value=1.5),
    single(13, "Pad", CUBE, [0, -1, 2, 1, 2, -3], 7.0),
    single(13, "Pad", CUBE, [0, -1, 2, 0, 1, -1], mode="reflect"),
    single(19, "Pad", CUBE, [2, 1], None, [-1], mode="wrap"),
    single(9, "Slice", CUBE, starts=[1, -3], ends=[INT64_MAX, -1], axes=[0, 2]),
    single(13, "Slice", CUBE, [-1], [-INT64_MAX - 1], [1], [-INT64_MAX]),
    single(11, "Split", CUBE, axis=-1, split=[2, 0, 3], outputs=3),
    single(18, "Split", CUBE, axis=2, num_outputs=3, outputs=3),
    single(11, "Squeeze", fed(1, 3, 1)),
    single(11, "Unsqueeze", CUBE, axes=[-1, 0]),
    single(13, "Reshape", CUBE, [0, -1, 2]),
    single(13, "Flatten", CUBE, axis=3),
    single(13, "Expand", fed(3, 1), [2, 1, 4]),
    single(13, "Tile", CUBE, [2, 1, 3]),
    single(13, "DepthToSpace", fed(2, 12, 3, 5), blocksize=2),
    single(13, "DepthToSpace", fed(2, 18, 3, 5), blocksize=3, mode="CRD"),
    single(13, "SpaceToDepth", fed(2, 3, 4, 6), blocksize=2),
    single(13, "Gather", CUBE, -2, axis=1),
    single(13, "Gather", CUBE, Fed(np.array([[4, -5], [1, 1]], np.int32)), axis=-1),
    single(13, "GatherElements", CUBE, Fed(np.array([[[3, -1], [0, 2]]])), axis=1),
    single(13, "GatherND", CUBE, Fed(np.array([[2, -1], [-3, 1]]))),
    single(13, "GatherND", CUBE, Fed(np.array([[[1, 4]], [[0, 2]], [[3, -1]]])), batch_dims=1),
    single(13, "ScatterND", CUBE, [[2, -1], [0, 1]], fed(2, 5)),
    single(13, "OneHot", Fed(np.array([[0, -1], [5, 2]])), 3, [0.5, 2.0], axis=1),
    single(14, "Trilu", CUBE, -1, upper=0),
    single(13, "Range", 10, -3, -4),
    single(13, "Range", 2**60 + 1, 2**60 + 8, 3),
    single(13, "Range", 0.5, 2.0, 0.4),
    single(15, "Shape", IMAGE, start=-3, end=-1),
    single(13, "Constant", value_float=1.5),
    single(13, "Constant", value_floats=[1.5, -2.0]),
    single(13, "Constant", value_int=-(2**40)),
    single(13, "Constant", value_ints=[3, -4]),
]


@pytest.mark.parametrize("m", MODELS, ids=lambda m: f"{m.graph.node[0].op_type}-{m.opset}")
def test_operator(m: Model) -> None:
    agree(m)


def test_broadcast_attributes_before_opset_7() -> None:
    """Equal sizes, so that NumPy's rule would fit too. onnxruntime lacks these versions."""
    m = single(6, "Sub", fed(3, 3, 3), fed(3), broadcast=1, axis=1)
    agree(m, [m.feeds[0] - m.feeds[1][:, None]])
    m = single(6, "PRelu", fed(3, 3, 3), fed(3))
    x, slope = m.feeds
    agree(m, [np.where(x < 0, x * slope[:, None], x)])


@given(
    size=st.integers(1, 9),
    taps=st.integers(1, 4),
    stride=st.integers(1, 4),
    pads=st.tuples(st.integers(0, 3), st.integers(0, 3)),
    ceil_mode=st.integers(0, 1),
)
def test_pools(size: int, taps: int, stride: int, pads: tuple[int, int], ceil_mode: int) -> None:
    begin, end = (pad % taps for pad in pads)
    assume(size + begin + end >= taps)
    m = Model(22)
    x = m.input("x", [1, 2, size])
    window = {"kernel_shape": [taps], "strides": [stride], "pads": [begin, end]}
    m.output(m.MaxPool(x, ceil_mode=ceil_mode, **window))
    for counts in (0, 1):
        m.output(m.AveragePool(x, ceil_mode=ceil_mode, count_include_pad=counts, **window))
    agree(m)


@given(size=st.integers(1, 9), taps=st.integers(1, 4), stride=st.integers(1, 3))
def test_automatic_padding(size: int, taps: int, stride: int) -> None:
    m = Model()
    x, w = m.input("x", [1, 2, size]), m.weight(3, 2, taps)
    for auto_pad in ("SAME_UPPER", "SAME_LOWER"):
        m.output(m.Conv(x, w, strides=[stride], auto_pad=auto_pad))
    agree(m)


def test_automatic_padding_is_never_negative() -> None:
    """onnxruntime would start at the second element, but ONNX and TensorFlow at the first."""
    m = single(13, "MaxPool", fed(1, 2, 8), kernel_shape=[1], strides=[4], auto_pad="SAME_UPPER")
    agree(m, [m.feeds[0][..., ::4]])


def test_every_slice_of_a_short_axis() -> None:
    m = Model()
    x = m.input("x", [4])
    bounds = (-6, -4, -1, 0, 2, 4, 6)
    parts = [
        m.Slice(x, [start], [end], [0], [step])
        for start in bounds
        for end in bounds
        for step in (-3, -1, 1, 2)
    ]
    agree(m.output(m.Concat(*parts, axis=0)))


def test_shape_arithmetic_folds() -> None:
    m = Model()
    x = m.input("x", [2, 3, 4], declared=["batch", 3, 4])
    batch = m.Unsqueeze(m.Gather(m.Shape(m.Relu(x)), 0), [0])
    ones = m.ConstantOfShape(m.Concat(batch, [1], axis=0), value=np.ones(1, np.float32))
    agree(m.output(m.Add(m.Reshape(x, m.Concat(batch, [-1], axis=0)), ones)))


def test_the_span_of_a_range_rounds_as_its_type() -> None:
    m = Model()
    x = m.input("x", [1])
    for bounds in [(0.1, 0.4, 0.1), (0.1, 1.1, 0.5), (0.2, 1.2, 0.25)]:
        m.output(m.Add(m.Range(*bounds), x))
    agree(m)


def test_float64_is_normalized_in_float64() -> None:
    m = Model(opset=23)
    row = np.array([[-1.0, 0.0, 1.0]])
    near, huge = m.input("near", row + 1e9), m.input("huge", row * 1e30)
    m.output(*m.LayerNormalization(near, np.ones(3), epsilon=0.0, outputs=3))
    m.output(m.RMSNormalization(huge, np.ones(3)))
    m.output(m.Scaler(near, offset=[1e9], scale=[2.0], domain="ai.onnx.ml"))
    inverse = np.sqrt(1.5)
    mean, deviation, scaled = (np.array(x, np.float32) for x in ([[1e9]], [[inverse]], 2 * row))
    agree(m, [row * inverse, mean, deviation, row * inverse, scaled])


def test_frames_of_a_complex_signal() -> None:
    m = Model()
    m.output(m.STFT(m.input("x", [1, 8, 2]), 4, None, 4, onesided=0))
    spectra = np.fft.fft(m.feeds[0].view(np.complex64).reshape(1, 2, 4))
    agree(m, [np.stack([spectra.real, spectra.imag], -1).astype(np.float32)])
