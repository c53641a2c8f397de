"""Asks the oracle for a node's results, and finds how far rounding may move them.

The node also runs on shadows of its operands, which carry the noise of all earlier nodes. A node
that rounds adds noise of its own. So each tolerance follows from the graph's own conditioning, and
a tie in a comparison, a floor or a quantization shows as a jump, for which the node is rejected.
"""

import math
from collections.abc import Sequence

import numpy as np
from support import Array
from support.oracle import load_oracle

from .graph import Graph, Node, Value

NOISE = np.float32(2.0**-19)  # At most 32 roundings of a float32, and at least 16.
SHADOWS = 4  # In pairs of opposite noise, so that each tie is tried from both sides.
MARGIN = 2  # Of a tolerance over the farthest shadow.
WORST_CONDITION = 5e-4
HUGE, TINY = 1e15, 1e-36  # Past these, a square overflows, or bits are lost to underflow.
LARGEST = np.finfo(np.float32).max

MOVERS = """Concat DepthToSpace Expand Flatten Gather GatherElements GatherND Identity Pad Reshape
    Slice SpaceToDepth Split Squeeze Tile Transpose Trilu Unsqueeze Where Shape Abs Neg IsNaN Equal
    Greater Less GreaterOrEqual LessOrEqual
    BATCH_TO_SPACE_ND BROADCAST_TO CONCATENATION DEPTH_TO_SPACE DYNAMIC_UPDATE_SLICE EXPAND_DIMS
    GATHER GATHER_ND MIRROR_PAD PACK PAD PADV2 RESHAPE RESIZE_NEAREST_NEIGHBOR REVERSE_V2 SELECT_V2
    SLICE SPACE_TO_BATCH_ND SPACE_TO_DEPTH SPLIT SQUEEZE STRIDED_SLICE TILE TRANSPOSE UNPACK ABS NEG
    GREATER LESS EQUAL
    """.split()  # noqa: SIM905
PICKERS = """ArgMax ArgMin Ceil Clip Floor GlobalMaxPool Max MaxPool Min ReduceMax ReduceMin Relu
    Round ScatterElements ScatterND Sign ThresholdedRelu TopK
    ARG_MAX FLOOR MAXIMUM MAX_POOL_2D MINIMUM REDUCE_MAX REDUCE_MIN RELU RELU6 RELU_N1_TO_1
    """.split()  # noqa: SIM905
EXACT = {*MOVERS, *PICKERS, "Cast", "DequantizeLinear", "DEQUANTIZE", "QUANTIZE"}

# Their error is relative to each result. That of the next is relative to 1, and all the others are
# taken for sums, whose error is relative to a typical result.
ARITHMETIC = {"Add", "Sub", "Mul", "Div", "Sqrt", "Reciprocal", "Exp", "LeakyRelu", "PRelu"}
ARITHMETIC |= {"ADD", "SUB", "MUL", "DIV", "SQRT", "RSQRT", "EXP", "LEAKY_RELU", "PRELU", "Pow"}
ARITHMETIC |= {"SQUARE"}
APPROXIMATED = {"Sigmoid", "Tanh", "Erf", "Gelu", "Softplus", "Elu", "Selu", "Celu", "Mish", "Log"}
APPROXIMATED |= {"HardSigmoid", "HardSwish", "LogSoftmax", "Sin", "Cos", "LSTM", "GRU", "RNN"}
APPROXIMATED |= {"LOGISTIC", "TANH", "GELU", "HARD_SWISH", "LOG_SOFTMAX", "LOG", "SIN", "COS"}

# Elsewhere the formats leave it open what becomes of such numbers.
TAKES_NAN = {*MOVERS, "Add", "Sub", "Mul", "Div", "Sqrt", "Exp", "LeakyRelu"}
TAKES_NAN |= {"ADD", "SUB", "MUL", "DIV", "SQRT", "RSQRT", "EXP", "LEAKY_RELU", "SQUARE"}
TAKES_HUGE = {*TAKES_NAN, *PICKERS, "Sigmoid", "Tanh", "Softmax", "Reciprocal"}
TAKES_HUGE |= {"LOGISTIC", "TANH", "SOFTMAX"}

SCALINGS = {"Mul": np.multiply, "MUL": np.multiply, "Div": np.divide, "DIV": np.divide}

_rng = np.random.default_rng(0)
_DRAWS = (_rng.uniform(0.5, 1, 1 << 22) * _rng.choice([-1, 1], 1 << 22)).astype(np.float32) * NOISE


class Unsuitable(Exception):
    """The node is invalid, or no one result of it is right."""


def require(condition: object) -> None:
    if not condition:
        raise Unsuitable


def is_float(array: Array) -> bool:
    return array.dtype.kind == "f"


def _noisy(
    arrays: Sequence[Array], floor: float, rng: np.random.Generator, exact: Array
) -> list[Array]:
    require(exact.size < _DRAWS.size)
    size = np.where(np.isfinite(exact), np.abs(exact), 0) + exact.dtype.type(floor)
    results = []
    for first, second in zip(arrays[::2], arrays[1::2], strict=True):
        start = rng.integers(_DRAWS.size - exact.size)
        noise = size * _DRAWS[start : start + exact.size].reshape(exact.shape)
        results += [np.asarray(first + noise), np.asarray(second - noise)]
    return results


def _noise_floor(node: Node, y: Array) -> float:
    if node.op in ARITHMETIC or y.size == 0:
        return 0
    if node.op in APPROXIMATED:
        return 0.25
    if node.op in ("Conv", "ConvTranspose", "CONV_2D", "TRANSPOSE_CONV"):
        weights = node.inputs[1]
        if weights.is_constant and weights.array.size >= 3 * 8 * 8:
            return 2.5 * np.abs(y).max()  # With the margin, what the manual allows Winograd.
    terms = node.inputs[0].array.size / y.size
    return math.sqrt(np.square(y, dtype=np.float64).mean() * max(1, terms / 16))


def _tolerance(y: Array, shadows: Sequence[Array]) -> Array | float:
    """A share of each element's size plus a typical one's, so that a huge one hides no other."""
    if not is_float(y):
        require(all(np.array_equal(y, shadow) for shadow in shadows))
        return 0
    finite = np.isfinite(y)
    size = np.where(finite, np.abs(y), np.float64(0))  # A sum of two may pass float32.
    sample = size.ravel()[:: 1 + y.size // 500]
    sample = np.sort(sample[sample > 0])
    size = size + max(sample[sample.size // 2] if sample.size else size.max(initial=0), TINY)
    share = 0.0
    for shadow in shadows:
        require(finite.all() or np.array_equal(y[~finite], shadow[~finite], equal_nan=True))
        worst = np.max(np.abs(shadow - y) / size, where=finite, initial=0)
        require(worst <= WORST_CONDITION)
        share = max(share, worst)
    return MARGIN * share * size


def _check_operand(op: str, x: Value) -> None:
    if is_float(x.array) and op not in TAKES_NAN:
        largest = np.abs(x.array).max(initial=0)
        require(largest <= (math.inf if op in TAKES_HUGE else HUGE))


def _check_result(node: Node, y: Array) -> None:
    # The oracles give the largest float for some infinities: TFLite's arithmetic, and max pools.
    require(not np.any(np.abs(y) == LARGEST))
    if node.op in SCALINGS:
        # Scales may be merged, and then what would have left the range in between does not.
        y = SCALINGS[node.op](*(x.array for x in node.inputs), dtype=np.float64)
        require(not np.any(np.isfinite(y) & (np.abs(y) > LARGEST)))
    if node.op in ARITHMETIC:
        require(not np.any((y != 0) & (np.abs(y) < TINY)))


def evaluate(
    node: Node, opset: int | None, rng: np.random.Generator, most_elements: float = math.inf
) -> None:
    """Fills in the node's outputs."""
    for x in node.reads():
        _check_operand(node.op, x)
    graph = Graph(opset, [node], node.outputs)
    inputs, model = graph.inputs(), graph.model
    try:
        run = load_oracle(model)
        results = run([x.array for x in inputs])
    except Exception as error:  # onnxruntime's have no other base.
        raise Unsuitable from error
    for y, result in zip(node.outputs, results, strict=True):
        require(result.size <= most_elements and result.ndim <= 6)
        if is_float(result):
            _check_result(node, result)
        y.array, y.shadows, y.tolerance = result, (), 0

    rounds = node.op not in EXACT and any(is_float(x.array) for x in node.reads())
    if not rounds and not any(x.shadows for x in inputs):
        return
    feeds = [x.shadows or [x.array] * SHADOWS for x in inputs]
    if rounds:
        pairs = zip(feeds, inputs, strict=True)
        feeds = [_noisy(each, 0, rng, x.array) if is_float(x.array) else each for each, x in pairs]
    runs = [run([each[index] for each in feeds]) for index in range(SHADOWS)]
    for y, shadows in zip(node.outputs, zip(*runs, strict=True), strict=True):
        require(all(shadow.shape == y.shape for shadow in shadows))
        if rounds and is_float(y.array):
            shadows = _noisy(shadows, _noise_floor(node, y.array), rng, y.array)
        y.tolerance = _tolerance(y.array, shadows)
        y.shadows = shadows if is_float(y.array) else ()
