"""TFLite's float and type-independent operators, against its reference kernels."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import Array, assert_outputs, check, check_generated, oracle, run
from support.tflite import (
    NOT_IN_REFERENCE,
    RELU,
    RELU6,
    RELU_N1_TO_1,
    SAME,
    VALID,
    Tensor,
    TfliteModel,
)

Build = Callable[[TfliteModel], Tensor | list[Tensor]]
IMAGE = [2, 7, 6, 4]


def positive(m: TfliteModel, *shape: int) -> Tensor:
    return m.input(np.abs(m.random(*shape)) + np.float32(0.1))


def ints(m: TfliteModel, *values: object) -> Tensor:
    return m.input(np.array(values, np.int32))


def floats(m: TfliteModel, *values: float) -> Tensor:
    return m.input(np.array(values, np.float32))


def window(padding: int, stride_h: int, stride_w: int, **others: int) -> dict[str, Any]:
    return {"padding": padding, "stride_h": stride_h, "stride_w": stride_w, **others}


def each(ops: str, build: Callable[[TfliteModel, Any], Any], label: str = "") -> dict[str, Build]:
    def bound(op: str) -> Build:
        return lambda m: build(m, getattr(m, op))

    return {f"{op} {label}".strip(): bound(op) for op in ops.split()}


COMPARISONS = "EQUAL NOT_EQUAL LESS LESS_EQUAL GREATER GREATER_EQUAL"
REDUCTIONS = "MEAN SUM REDUCE_PROD REDUCE_MAX REDUCE_MIN"
POOLS = "AVERAGE_POOL_2D MAX_POOL_2D L2_POOL_2D"

ARITHMETIC: dict[str, Build] = {
    **each(
        "ABS CEIL COS ELU EXP FLOOR GELU HARD_SWISH LOGISTIC LOG_SOFTMAX NEG RELU RELU6 "
        "RELU_0_TO_1 RELU_N1_TO_1 ROUND SIGN SIN SQUARE TANH",
        lambda m, op: op(floats(m, -7, -2.5, -0.5, 0, 0.3, 0.5, 1.5, 2.5, 7)),
    ),
    **each("LOG RSQRT SQRT", lambda m, op: op(positive(m, 3, 5))),
    **each(
        "ADD SUB MUL DIV MAXIMUM MINIMUM FLOOR_DIV FLOOR_MOD SQUARED_DIFFERENCE",
        lambda m, op: op(m.input([2, 1, 5]), m.input([3, 1])),
    ),
    **each(
        "ADD SUB MUL DIV",
        lambda m, op: op(m.input([4, 5]), m.weight(5), fused_activation_function=RELU_N1_TO_1),
        "clamped",
    ),
    **each(
        "ADD SUB MUL DIV MAXIMUM FLOOR_DIV FLOOR_MOD BITWISE_XOR",
        lambda m, op: op(ints(m, [7], [-7], [6], [0]), ints(m, 2, -2, 3, -7)),
        "of integers",
    ),
    **each(COMPARISONS, lambda m, op: op(floats(m, 1, 2, 3, np.nan), 2.0, out=bool)),
    **each("LOGICAL_AND LOGICAL_OR", lambda m, op: op(m.input([9], bool), m.input([2, 9], bool))),
    "ADD with relu on integers": lambda m: m.ADD(ints(m, 3, -9), 1, fused_activation_function=RELU),
    "FLOOR_DIV just under an integer": lambda m: m.FLOOR_DIV(floats(m, 1, 2), 0.1),
    "LOGICAL_NOT": lambda m: m.LOGICAL_NOT(m.input([9], bool)),
    "GELU by tanh": lambda m: m.GELU(m.input([40]), approximate=True),
    "LEAKY_RELU": lambda m: m.LEAKY_RELU(m.input([9]), alpha=1.5),
    "PRELU": lambda m: m.PRELU(m.input([2, 3, 5]), m.weight(3, 1)),
    "POW": lambda m: m.POW(positive(m, 3, 5), m.input([5])),
    "ADD_N": lambda m: m.ADD_N(m.input([5]), m.input([5]), m.weight(5)),
    "CAST": lambda m: [m.CAST(floats(m, -2.7, 0, 2.7), out=to) for to in (np.int32, bool)],
    "SELECT": lambda m: m.SELECT(
        m.input(np.array([True, False, True])), m.input([3, 3]), m.input([3, 3]), out=np.float32
    ),
    "SELECT_V2": lambda m: m.SELECT_V2(
        m.input(np.array([True, False, True])), m.input([3, 3]), 0.5, out=np.float32
    ),
    "DEQUANTIZE": lambda m: m.DEQUANTIZE(m.input([5], np.float16), out=np.float32),
    **each(REDUCTIONS, lambda m, op: op(m.input([2, 3, 4]), [0, -1, 2])),
    **each(REDUCTIONS, lambda m, op: op(m.input([2, 3, 4], np.int32), 1, keep_dims=True), "kept"),
    **each("REDUCE_ALL REDUCE_ANY", lambda m, op: op(m.input([9, 2], bool), [1])),
    **each(
        "ARG_MAX ARG_MIN",
        lambda m, op: op(m.input([3, 20, 2], np.int32), -2, out=np.int64, output_type=4),
    ),
    "TOPK_V2": lambda m: m.TOPK_V2(
        m.input([3, 20], np.int32), 4, out=[m.tensor(np.int32), m.tensor(np.int32)]
    ),
    "CUMSUM": lambda m: [
        m.CUMSUM(m.input([2, 7, 3]), 1, exclusive=bool(i & 1), reverse=bool(i & 2))
        for i in range(4)
    ],
    "SOFTMAX": lambda m: m.SOFTMAX(m.input([2, 3, 9]), beta=0.7),
    "L2_NORMALIZATION": lambda m: m.L2_NORMALIZATION(
        m.input(np.array([[0, 0], [3, 4], [1e-7, 0]], np.float32)), fused_activation_function=0
    ),
    "LOCAL_RESPONSE_NORMALIZATION": lambda m: m.LOCAL_RESPONSE_NORMALIZATION(
        m.input([1, 2, 3, 9]), radius=2, bias=1.5, alpha=0.3, beta=0.6
    ),
    **each(
        POOLS,
        lambda m, op: op(m.input(IMAGE), **window(SAME, 2, 1, filter_height=3, filter_width=4)),
    ),
    "CONV_2D": lambda m: m.CONV_2D(
        m.input(IMAGE),
        m.weight(5, 3, 2, 4),
        m.weight(5),
        **window(SAME, 2, 3, fused_activation_function=RELU6),
    ),
    "CONV_2D grouped and dilated": lambda m: m.CONV_2D(
        m.input(IMAGE),
        m.weight(6, 3, 2, 2),
        m.weight(6),
        **window(VALID, 1, 1, dilation_h_factor=2, dilation_w_factor=3),
    ),
    "DEPTHWISE_CONV_2D": lambda m: m.DEPTHWISE_CONV_2D(
        m.input(IMAGE),
        m.weight(1, 2, 3, 12),
        m.weight(12),
        **window(SAME, 1, 2, depth_multiplier=3, dilation_h_factor=2),
    ),
    "CONV_3D": lambda m: m.CONV_3D(
        m.input([1, 5, 4, 6, 3]),
        m.weight(2, 3, 2, 3, 4),
        m.weight(4),
        **window(SAME, 1, 3, stride_d=2, dilation_h_factor=2),
    ),
    "FULLY_CONNECTED": lambda m: m.FULLY_CONNECTED(
        m.input([2, 3, 4]), m.weight(5, 6), m.weight(5), fused_activation_function=RELU
    ),
    "FULLY_CONNECTED keeping axes": lambda m: m.FULLY_CONNECTED(
        m.input([2, 3, 4]), m.input([5, 4]), None, keep_num_dims=True
    ),
    "BATCH_MATMUL": lambda m: [
        m.BATCH_MATMUL(m.input([2, 1, 4, 4]), m.input([3, 4, 4]), adj_x=i & 1, adj_y=i >> 1)
        for i in range(4)
    ],
    "EMBEDDING_LOOKUP of int8": lambda m: [
        m.EMBEDDING_LOOKUP(
            ints(m, 2, 0, 2), m.constant(m.random(3, 4, dtype=np.int8), scale=scale), out=np.float32
        )
        for scale in (0.5, [0.1, 0.2, 0.3])
    ],
    "SCATTER_ND": lambda m: m.SCATTER_ND(
        ints(m, [1, 2], [0, 0], [1, 2]), m.input([3, 4]), [2, 3, 4], out=np.float32
    ),
    "ONE_HOT": lambda m: [
        m.ONE_HOT(ints(m, [0, 2], [-1, 3]), 3, 5.0, -1.0, axis=axis, out=np.float32)
        for axis in (-1, 1)
    ],
    "RANGE": lambda m: [m.RANGE(7, -3, -2), m.RANGE(0.5, 2.0, 0.25)],
    "RANGE beyond 2^53": lambda m: m.RANGE(*np.array([2**60 + 1, 2**60 - 6, -2])),
    "FILL": lambda m: m.FILL([2, 3], m.input([]), out=np.float32),
    "BROADCAST_ARGS": lambda m: m.BROADCAST_ARGS([2, 1, 3], [4, 1]),
    "SLICE from a computed start": lambda m: m.SLICE(
        m.input([4, 5, 3]), ints(m, 1, 3, 0), [2, 2, 3]
    ),
    "STRIDED_SLICE at a computed index": lambda m: m.STRIDED_SLICE(
        m.input([4, 5]),
        ints(m, 0, -2),
        ints(m, 0, -1),
        [1, 1],
        begin_mask=1,
        end_mask=1,
        shrink_axis_mask=2,
    ),
    "STRIDED_SLICE by the extremes of int32": lambda m: m.STRIDED_SLICE(
        m.input([3, 4]), [-(2**31), 2**31 - 1], [2**31 - 1, -(2**31)], [2, -1]
    ),
    "STRIDED_SLICE by offsets": lambda m: m.STRIDED_SLICE(
        m.input([6, 7]), [1, -4], [3, 2], [2, 1], offset=True
    ),
    "STRIDED_SLICE by offsets from beyond the ends": lambda m: m.STRIDED_SLICE(
        m.input([6, 7]), [-8, 9], [3, -4], [1, -1], offset=True
    ),
    "DYNAMIC_UPDATE_SLICE": lambda m: m.DYNAMIC_UPDATE_SLICE(
        m.input([4, 5, 3]), m.input([2, 2, 3]), ints(m, -1, 9, 1)
    ),
}

# Each gets an image, in float and in int8.
MOVES: dict[str, Callable[[TfliteModel, Tensor], Tensor | list[Tensor]]] = {
    "RESHAPE": lambda m, x: [m.RESHAPE(x, [3, -1]), m.RESHAPE(x, new_shape=[-1, 2])],
    "SQUEEZE": lambda m, x: [
        m.SQUEEZE(m.RESHAPE(x, [1, 4, 1, -1, 1]), squeeze_dims=axes) for axes in ([], [-1, 0])
    ],
    "EXPAND_DIMS": lambda m, x: m.EXPAND_DIMS(x, -2),
    "TRANSPOSE": lambda m, x: m.TRANSPOSE(x, [2, 0, -1, 1]),
    "REVERSE_V2": lambda m, x: m.REVERSE_V2(x, [1, 2]),
    "TILE": lambda m, x: m.TILE(x, [2, 1, 3, 2]),
    "BROADCAST_TO": lambda m, x: m.BROADCAST_TO(x, [2, *IMAGE]),
    "SHAPE": lambda m, x: [m.SHAPE(x, out=np.int64, out_type=4), m.RANK(x, out=np.int32)],
    "DEPTH_TO_SPACE": lambda m, x: m.DEPTH_TO_SPACE(x, block_size=2),
    "SPACE_TO_DEPTH": lambda m, x: m.SPACE_TO_DEPTH(m.RESHAPE(x, [1, 6, 4, 14]), block_size=2),
    "CONCATENATION": lambda m, x: m.CONCATENATION(x, m.REVERSE_V2(x, [0]), axis=-2),
    "PACK": lambda m, x: m.PACK(x, m.REVERSE_V2(x, [0]), axis=-2, values_count=2),
    "UNPACK": lambda m, x: m.UNPACK(x, axis=-1, num=4, out=4),
    "SPLIT": lambda m, x: m.SPLIT(-2, x, num_splits=2, out=[m.like(x), m.like(x)]),
    "SPLIT_V": lambda m, x: m.SPLIT_V(x, [2, -1, 1], 1, num_splits=3, out=3),
    "SLICE": lambda m, x: m.SLICE(x, [1, 2, 0, 1], [1, -1, 3, 2]),
    "PAD": lambda m, x: m.PAD(x, [[0, 1], [2, 0], [1, 1], [0, 3]]),
    "PADV2": lambda m, x: m.PADV2(
        x, [[0, 0], [2, 0], [1, 1], [0, 0]], m.SLICE(m.RESHAPE(x, [-1]), [0], [1])
    ),
    "MIRROR_PAD": lambda m, x: [
        m.MIRROR_PAD(x, [[1, 0], [6, 2], [0, 0], [1, 3]], mode=mode) for mode in (0, 1)
    ],
    "SPACE_TO_BATCH_ND": lambda m, x: [
        m.SPACE_TO_BATCH_ND(x, [3, 2], [[2, 0], [1, 1]]),
        m.SPACE_TO_BATCH_ND(m.RESHAPE(x, [2, 7, -1]), [4], [[0, 1]]),
    ],
    "BATCH_TO_SPACE_ND": lambda m, x: [
        m.BATCH_TO_SPACE_ND(m.RESHAPE(x, [12, 7, 2, 2]), [3, 2], [[2, 0], [1, 1]]),
        m.BATCH_TO_SPACE_ND(m.RESHAPE(x, [6, 7, -1]), [3], [[0, 1]]),
    ],
    "GATHER": lambda m, x: [
        m.GATHER(x, ints(m, [5, 0, 1], [2, 2, 4]), axis=2, batch_dims=shared)
        for shared in (0, 1, -1)
    ],
    "GATHER_ND": lambda m, x: m.GATHER_ND(x, ints(m, [1, 6], [0, 2])),
    "EMBEDDING_LOOKUP": lambda m, x: m.EMBEDDING_LOOKUP(ints(m, 1, 1, 0), x, out=m.like(x)),
    "MAXIMUM": lambda m, x: m.MAXIMUM(x, m.REVERSE_V2(x, [1])),
    "REDUCE_MIN": lambda m, x: m.REDUCE_MIN(x, [1]),
    "ARG_MAX": lambda m, x: m.ARG_MAX(x, 3, out=np.int32, output_type=2),
}


def add(m: TfliteModel, outputs: Tensor | list[Tensor]) -> TfliteModel:
    m.output(*(outputs if isinstance(outputs, list) else [outputs]))
    return m


@pytest.mark.parametrize("name", ARITHMETIC)
def test_arithmetic(name: str) -> None:
    m = TfliteModel()
    check(add(m, ARITHMETIC[name](m)))


@pytest.mark.parametrize("quantized", [False, True], ids=["float", "int8"])
@pytest.mark.parametrize("name", MOVES)
def test_moves(name: str, quantized: bool) -> None:
    m = TfliteModel()
    x = m.input(IMAGE, np.int8, scale=0.5, zero_point=-7) if quantized else m.input(IMAGE)
    check(add(m, MOVES[name](m, x)), tolerance=0)


def test_arithmetic_keeps_infinities() -> None:
    """The reference kernels give the largest float."""
    m = TfliteModel()
    x = floats(m, np.inf, -np.inf, 3e38)
    m.output(m.ADD(x, x), m.MUL(x, 2.0, fused_activation_function=RELU))
    assert [y.tolist() for y in run(m)] == [[np.inf, -np.inf, np.inf], [np.inf, 0, np.inf]]


def test_zeros_like() -> None:
    m = TfliteModel()
    check(add(m, m.ZEROS_LIKE(m.input([2, 3], np.int64))))


def test_all_together_in_generated_c() -> None:
    m = TfliteModel()
    x = m.input(IMAGE, np.int8, scale=0.5, zero_point=-7)
    for name, build in ARITHMETIC.items():
        if name not in NOT_IN_REFERENCE:
            add(m, build(m))
    for move in MOVES.values():
        add(m, move(m, x))
    check(m, "--backend", "ref", "-O0")
    check_generated(m, "--target", "portable")


@given(st.data())
def test_strided_slice(data: st.DataObject) -> None:
    """NumPy's indexing is the definition, and several slices share a model."""
    bound = st.none() | st.integers(-7, 7)
    item = st.integers(-3, 2) | st.builds(slice, bound, bound, st.sampled_from([1, 2, -1, -3]))
    m, wanted = TfliteModel(), []
    x = m.input([3, 5, 4, 3])
    for _ in range(6):
        items: list[Any] = data.draw(st.lists(item, min_size=1, max_size=4))
        for extra in data.draw(st.lists(st.sampled_from([None, ...]), unique=True)):
            items.insert(data.draw(st.integers(0, len(items))), extra)
        parts = [
            i if isinstance(i, slice) else slice(i if type(i) is int else 0, 0, 1) for i in items
        ]
        bits = {
            "begin_mask": [part.start is None for part in parts],
            "end_mask": [part.stop is None for part in parts],
            "ellipsis_mask": [i is ... for i in items],
            "new_axis_mask": [i is None for i in items],
            "shrink_axis_mask": [type(i) is int for i in items],
        }
        masks = {key: sum(bit << i for i, bit in enumerate(row)) for key, row in bits.items()}
        lists = [[getattr(part, key) or 0 for part in parts] for key in ("start", "stop", "step")]
        m.output(m.STRIDED_SLICE(x, *lists, **masks))
        wanted.append(np.asarray(m.feeds[0][tuple(items)]))
    assert_outputs(run(m), wanted, 0)


@pytest.mark.parametrize("op", ["RESIZE_BILINEAR", "RESIZE_NEAREST_NEIGHBOR"])
@pytest.mark.parametrize("mode", [{}, {"align_corners": True}, {"half_pixel_centers": True}])
def test_resize(op: str, mode: dict[str, Any]) -> None:
    m = TfliteModel()
    x = m.input([2, 3, 7, 2])
    for size in ([1, 1], [6, 14], [2, 5], [5, 13], [123, 3], [3, 21]):
        m.output(m.node(op, x, size, **{"align_corners": False, **mode}))
    check(m)


@pytest.mark.parametrize("padding", [SAME, VALID])
def test_transpose_conv(padding: int) -> None:
    """Several output sizes lead back to one input size, and a stride may outgrow the window."""
    m = TfliteModel()
    x = m.input([1, 4, 3, 2])
    for taps, stride in [(3, 1), (3, 2), (2, 2), (4, 3), (1, 3)]:
        for extra in range(stride):
            first = taps if padding == VALID else 1
            shape = [1, 3 * stride + first + extra, 2 * stride + first, 5]
            options = window(
                padding, stride, stride, fused_activation_function=RELU6 if extra else 0
            )
            weights = m.weight(5, taps, taps, 2)
            m.output(m.TRANSPOSE_CONV(shape, weights, x, m.weight(5), out=np.float32, **options))
    check(m)


@pytest.mark.parametrize(("padding", "code", "size"), [(SAME, 1, [9, 4]), (VALID, 2, [11, 6])])
def test_mediapipe_transpose_conv(padding: int, code: int, size: list[int]) -> None:
    ours, theirs = TfliteModel(), TfliteModel()
    x, w, b = ours.random(1, 5, 4, 2), ours.random(3, 3, 3, 2), ours.random(3)
    options = np.array([code, 1, 2], np.int32).tobytes()
    ours.output(ours.custom("Convolution2DTransposeBias", ours.input(x), w, b, options=options))
    y = theirs.TRANSPOSE_CONV(
        [1, *size, 3], w, theirs.input(x), b, out=np.float32, **window(padding, 2, 1)
    )
    assert_outputs(run(ours), oracle(add(theirs, y)))


def test_circle_operators() -> None:
    """TensorFlow Lite has none of these, so NumPy spells out what ONE's interpreter does."""
    m = TfliteModel(circle=True)
    x, a, b = m.random(*IMAGE), m.random(4), m.random(4)
    image, sequence = m.input(x), m.input(x[0].transpose(0, 2, 1))
    m.output(
        m.INSTANCE_NORM(image, a, b, epsilon=0.1, fused_activation_function=RELU),
        m.INSTANCE_NORM(sequence, a, [1.0], epsilon=0.1),
        m.RMS_NORM(image, a, epsilon=0.1),
        m.ROPE(image, a.reshape(1, 1, 1, 4), b.reshape(1, 1, 1, 4), mode=0),
        m.custom("BatchMatMulV2", image, image, options={"adj_x": True, "adj_y": False, "T": 0}),
    )

    def normal(x: Array, axes: tuple[int, ...]) -> Array:
        deviation = np.sqrt(x.var(axes, keepdims=True) + 0.1)
        return np.asarray((x - x.mean(axes, keepdims=True)) / deviation)

    wanted = [
        np.maximum(normal(x, (1, 2)) * a + b, 0),
        normal(m.feeds[1], (2,)) * a[:, None] + 1,
        x / np.sqrt((x * x).mean(-1, keepdims=True) + 0.1) * a,
        x * b + np.concatenate([-x[..., 2:], x[..., :2]], -1) * a,
        x.swapaxes(2, 3) @ x,
    ]
    assert_outputs(run(m), wanted)


def test_an_offset_may_reach_the_start_of_an_axis() -> None:
    """TensorFlow Lite gives the first the same shape, and leaves it unwritten."""
    m = TfliteModel()
    x = m.input([5])
    m.output(m.STRIDED_SLICE(x, [3], [-4], [-1], offset=True))
    m.output(m.STRIDED_SLICE(x, [1], [-3], [1], offset=True))
    assert_outputs(run(m), [m.feeds[0][3::-1], m.feeds[0][:0]])
