"""Each Caffe layer with seeded weights, against OpenCV.

Where OpenCV lacks a layer or a setting, or departs from BVLC Caffe, a formula stands in for it.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from support import Array, assert_close, assert_outputs, nnweld, run_generated
from support.caffe import CaffeNet, Operand, opencv
from support.generated import run_application, start

IMAGE = (2, 4, 7, 6)
RNG = np.random.default_rng(1)
POSITIVE = RNG.uniform(0.5, 2, IMAGE)
TIED = RNG.integers(0, 4, IMAGE)
CONTINUES = np.array([[0, 1], [1, 1], [1, 0], [1, 1]])
STATISTICS: list[Operand] = [(4,), RNG.uniform(1, 3, 4)]


@dataclass
class Layer:
    kind: str
    param: str = ""
    bottoms: Sequence[Operand] = (IMAGE,)
    weights: Sequence[Operand] = ()
    formula: Callable[..., Any] | None = None  # Of the bottoms and then the weights.
    tops: int = 1

    def add_to(self, net: CaffeNet) -> list[Array]:
        """Returns the operands, which are the same in any net."""
        source = CaffeNet()
        arrays = [source.array(like) for like in (*self.bottoms, *self.weights)]
        count = len(self.bottoms)
        bottoms = map(net.input, arrays[:count])
        net.layer(self.kind, *bottoms, param=self.param, weights=arrays[count:], tops=self.tops)
        return arrays

    def expected(self, folder: Path) -> list[Array]:
        net = CaffeNet()
        arrays = self.add_to(net)
        if not self.formula:
            return opencv(net, folder)[: self.tops]  # It adds a mask to a pool.
        net.save(folder)  # As a seed for the fuzzer.
        result = self.formula(*(array.astype(np.float64) for array in arrays))
        return [np.asarray(y, np.float32) for y in (result if self.tops > 1 else [result])]


def sigmoid(x: Array) -> Array:
    return np.asarray(1 / (1 + np.exp(-x)))


def pool(
    x: Array, method: str, taps: Sequence[int], stride: Sequence[int], pad: Sequence[int]
) -> Array:
    starts = []
    for size, k, s, p in zip(x.shape[2:], taps, stride, pad, strict=True):
        places = list(range(-p, size + p - k + s, s))
        starts.append(places[:-1] if any(pad) and places[-1] >= size else places)
    y = np.empty((*x.shape[:2], *map(len, starts)))
    for (i, top), (j, left) in product(*map(enumerate, starts)):
        window = x[:, :, max(top, 0) : top + taps[0], max(left, 0) : left + taps[1]]
        if method == "MAX":
            y[:, :, i, j] = window.max((2, 3), initial=np.finfo(np.float32).min)
        else:
            rows = min(taps[0], x.shape[2] + pad[0] - top)
            y[:, :, i, j] = window.sum((2, 3)) / rows / min(taps[1], x.shape[3] + pad[1] - left)
    return y


def pyramid(x: Array, method: str) -> Array:
    levels = []
    for bins in (1, 2, 4):
        taps = [-(-size // bins) for size in x.shape[2:]]
        pad = [(k * bins - size + 1) // 2 for k, size in zip(taps, x.shape[2:], strict=True)]
        levels.append(pool(x, method, taps, taps, pad).reshape(len(x), -1))
    return np.concatenate(levels, 1)


def columns(x: Array) -> Array:
    """Of a 3x2 window with a stride of 2, a pad of 1 and a dilation of 2."""
    x = np.pad(x, [(0, 0), (0, 0), (1, 1), (1, 1)])
    taps = [x[:, :, i : i + 5 : 2, j : j + 5 : 2] for i, j in product((0, 2, 4), (0, 2))]
    return np.stack(taps, 2).reshape(len(x), -1, 3, 3)


def dilated_deconvolution(x: Array, w: Array) -> Array:
    y = np.zeros((len(x), w.shape[1], x.shape[2] + 2, x.shape[3] + 2))
    for i, j in product(range(2), range(2)):
        part = np.einsum("nchw,co->nohw", x, w[:, :, i, j])
        y[:, :, 2 * i : 2 * i + x.shape[2], 2 * j : 2 * j + x.shape[3]] += part
    return y


def across_channels(x: Array) -> Array:
    squares = np.pad(x * x, [(0, 0), (1, 1), (0, 0), (0, 0)])
    return np.asarray(x / (2 + (squares[:, :-2] + squares[:, 1:-1] + squares[:, 2:]) / 3) ** 0.75)


def standardized(x: Array, axes: tuple[int, ...], inside: float = 0, outside: float = 0) -> Array:
    root = np.sqrt(x.var(axes, keepdims=True) + inside) + outside
    return np.asarray((x - x.mean(axes, keepdims=True)) / root)


def best(x: Array, axis: int, count: int) -> Array:
    """Of equal values, the last comes first."""
    return np.flip(np.argsort(x, axis, kind="stable"), axis).take(range(count), axis)


def best_pairs(x: Array) -> Array:
    rows = x.reshape(len(x), -1)
    places = best(rows, 1, 3)
    return np.stack([places, np.take_along_axis(rows, places, 1)], 1)[..., None]


def lstm_unit(cell: Array, gates: Array, continues: Array) -> tuple[Array, Array]:
    i, f, o, g = np.split(gates, 4, -1)
    cell = continues[..., None] * sigmoid(f) * cell + sigmoid(i) * np.tanh(g)
    return cell, sigmoid(o) * np.tanh(cell)


def exposed_lstm(*operands: Array) -> list[Array]:
    x, continues, static, h, c, w, b, w_static, w_hidden = operands
    steps = []
    for item, goes_on in zip(x, continues, strict=True):
        gates = item @ w.T + b + static @ w_static.T + (goes_on[:, None] * h) @ w_hidden.T
        c, h = lstm_unit(c, gates, goes_on)
        steps.append(h)
    return [np.concatenate(steps), h, c]


def lstm(x: Array, continues: Array, w: Array, b: Array, w_hidden: Array) -> Array:
    zeros = np.zeros((1, 2, 3))
    x = x.reshape(4, 2, -1)
    return exposed_lstm(x, continues, zeros, zeros, zeros, w, b, w_hidden, w_hidden)[0]


def exposed_rnn(*operands: Array) -> list[Array]:
    x, continues, h, w, b, w_hidden, w_out, b_out = operands
    steps = []
    for item, goes_on in zip(x, continues, strict=True):
        h = np.tanh(item @ w.T + b + (goes_on[:, None] * h) @ w_hidden.T)
        steps.append(np.tanh(h @ w_out.T + b_out))
    return [np.concatenate(steps), h]


PLAIN_WINDOW = "num_output: 5 kernel_size: 1 bias_term: false"
PRIOR_BOTTOMS = [(1, 2, 3, 4), (1, 3, 30, 48)]

# fmt: off
LAYERS = [
    Layer("AbsVal"),
    Layer("BNLL"),
    Layer("Sigmoid"),
    Layer("TanH"),
    Layer("ReLU"),
    Layer("ReLU", "negative_slope: 0.1 engine: CUDNN"),
    Layer("PReLU", weights=[(4,)]),
    Layer("PReLU", "channel_shared: true", weights=[()],
          formula=lambda x, a: np.where(x < 0, a * x, x)),
    Layer("ELU", "alpha: 0.5", formula=lambda x: np.where(x < 0, 0.5 * np.expm1(x), x)),
    Layer("Clip", "min: -0.5 max: 1", formula=lambda x: x.clip(-0.5, 1)),
    Layer("Swish", "beta: 2", formula=lambda x: x * sigmoid(2 * x)),
    Layer("Threshold", "threshold: 1", [TIED], formula=lambda x: x > 1),
    Layer("Dropout", "dropout_ratio: 0.3"),
    Layer("Dropout", "dropout_ratio: 0.3 scale_train: false"),
    Layer("Power", "power: 2 scale: 0.5 shift: -1"),
    Layer("Power", "power: -0.7 shift: 1", [POSITIVE]),
    Layer("Power", "power: 0", [TIED], formula=np.ones_like),
    Layer("Exp", "base: 2 scale: 0.5 shift: 1"),
    Layer("Log", "base: 10 scale: 2 shift: 1", [POSITIVE], formula=lambda x: np.log10(2 * x + 1)),
    Layer("Eltwise", "coeff: 1 coeff: -2 coeff: 0.5", [IMAGE] * 3),
    Layer("Eltwise", "operation: PROD", [IMAGE] * 2),
    Layer("Eltwise", "operation: MAX", [IMAGE] * 3),
    Layer("Scale", "bias_term: true", weights=[(4,), (4,)]),
    Layer("Scale", "axis: 0", [IMAGE, (2, 4)]),
    Layer("Scale", "axis: -2 num_axes: -1", weights=[(7, 6)], formula=np.multiply),
    Layer("Scale", "bias_term: true axis: 3", [IMAGE, (6,)], [(6,)], lambda x, a, b: x * a + b),
    Layer("Bias", "num_axes: 0", weights=[()], formula=np.add),
    Layer("Bias", "axis: 2", [IMAGE, (7,)], formula=lambda x, b: x + b[:, None]),

    Layer("BatchNorm", "eps: 0.1", weights=[*STATISTICS, np.array([3])]),
    Layer("BatchNorm", weights=[*STATISTICS, np.array([0])], formula=lambda x, *_: x / 1e-5**0.5),
    Layer("BatchNorm", "use_global_stats: false eps: 0.1", weights=[*STATISTICS, (1,)],
          formula=lambda x, *_: standardized(x, (0, 2, 3), inside=0.1)),
    Layer("MVN", "across_channels: true"),
    Layer("MVN", "normalize_variance: false"),
    Layer("MVN", "eps: 0.5", formula=partial(standardized, axes=(2, 3), outside=0.5)),
    Layer("LRN", "local_size: 3 alpha: 0.5 beta: 0.6"),
    Layer("LRN", "local_size: 3 k: 2", formula=across_channels),
    Layer("LRN", "local_size: 3 k: 2 norm_region: WITHIN_CHANNEL",
          formula=lambda x: x / (1 + pool(x * x, "AVE", (3, 3), (1, 1), (1, 1))) ** 0.75),
    Layer("Normalize", "across_spatial: false channel_shared: false", weights=[(4,)]),
    Layer("Normalize", "eps: 20", weights=[(1,)]),
    Layer("Softmax"),
    Layer("Softmax", "axis: -1"),
    Layer("Reduction", "coeff: 2", formula=lambda x: 2 * x.sum()),
    Layer("Reduction", "operation: ASUM axis: 1", formula=lambda x: abs(x).sum((1, 2, 3))),
    Layer("Reduction", "operation: SUMSQ axis: -1", formula=lambda x: (x * x).sum(3)),
    Layer("Reduction", "operation: MEAN axis: 2", formula=lambda x: x.mean((2, 3))),

    Layer("Convolution", "num_output: 6 kernel_size: 3 pad: 2 stride: 2 dilation: 2 group: 2",
          weights=[(6, 2, 3, 3), (6,)]),
    Layer("Convolution", "num_output: 3 kernel_h: 3 kernel_w: 2 pad_h: 1 pad_w: 0 stride_h: 1 "
          "stride_w: 2", weights=[(3, 4, 3, 2), (3,)]),
    Layer("Convolution", "num_output: 3 kernel_size: [2, 3, 1] pad: [0, 1, 0] stride: [1, 2, 1]",
          [(1, 2, 4, 5, 3)], [(3, 2, 2, 3, 1), (3,)]),
    Layer("Convolution", f"{PLAIN_WINDOW} axis: 2", [IMAGE] * 2, [(5, 7, 1)], tops=2,
          formula=lambda a, b, w: [w[..., 0] @ a, w[..., 0] @ b]),
    Layer("Deconvolution", "num_output: 6 kernel_size: 4 pad: 1 stride: 2 group: 2",
          weights=[(4, 3, 4, 4), (6,)]),
    Layer("Deconvolution", "num_output: 3 kernel_size: 2 dilation: 2 bias_term: false",
          weights=[(4, 3, 2, 2)], formula=dilated_deconvolution),
    Layer("Im2col", "kernel_h: 3 kernel_w: 2 stride: 2 pad: 1 dilation: 2", formula=columns),
    Layer("Pooling", "kernel_size: 3 stride: 2"),
    Layer("Pooling", "kernel_size: 2 stride: 2 pad: 1"),
    Layer("Pooling", "kernel_size: 3 stride: 2 ceil_mode: false"),
    Layer("Pooling", "kernel_size: 2 stride: 2 round_mode: FLOOR",
          formula=lambda x: pool(x[:, :, :6], "MAX", (2, 2), (2, 2), (0, 0))),
    Layer("Pooling", "pool: AVE kernel_size: 3 stride: 2 pad: 1"),
    Layer("Pooling", "pool: AVE kernel_h: 2 kernel_w: 3 stride_h: 2 stride_w: 1 pad_h: 0 pad_w: 1"),
    Layer("Pooling", "pool: AVE kernel_size: 7 stride: 2",
          formula=lambda x: x.mean((2, 3), keepdims=True)),
    Layer("Pooling", "kernel_size: 1 stride: 2", [TIED],
          formula=lambda x: pool(x, "MAX", (1, 1), (2, 2), (0, 0))),
    Layer("Pooling", "global_pooling: true pool: MAX"),
    Layer("Pooling", "global_pooling: true pool: AVE stride: 1 pad: 0"),
    Layer("Pooling", "global_pooling: true pool: STOCHASTIC", [POSITIVE],
          formula=lambda x: (x * x).sum((2, 3), keepdims=True) / x.sum((2, 3), keepdims=True)),
    Layer("SPP", "pyramid_height: 3", formula=partial(pyramid, method="MAX")),
    Layer("SPP", "pyramid_height: 3 pool: AVE", formula=partial(pyramid, method="AVE")),
    Layer("SPP", "pyramid_height: 1", formula=lambda x: x.max((2, 3), keepdims=True)),

    Layer("InnerProduct", "num_output: 5", weights=[(5, 168), (5,)]),
    Layer("InnerProduct", "num_output: 5 axis: -1 transpose: true bias_term: false",
          weights=[(6, 5)], formula=np.matmul),
    Layer("Embed", "num_output: 3 input_dim: 4", [TIED[0, 0]], [(4, 3), (3,)],
          lambda x, w, b: w[x.astype(int)] + b),
    Layer("LSTM", "num_output: 3", [(4, 2, 5, 2), CONTINUES], [(12, 10), (12,), (12, 3)], lstm),
    Layer("LSTM", "num_output: 3 expose_hidden: true",
          [(4, 2, 5), CONTINUES, (2, 6), (1, 2, 3), (1, 2, 3)],
          [(12, 5), (12,), (12, 6), (12, 3)], exposed_lstm, tops=3),
    Layer("RNN", "num_output: 3 expose_hidden: true", [(4, 2, 5), CONTINUES, (1, 2, 3)],
          [(3, 5), (3,), (3, 3), (3, 3), (3,)], exposed_rnn, tops=2),
    Layer("LSTMUnit", "", [(1, 2, 3), (1, 2, 12), CONTINUES[:1]], formula=lstm_unit, tops=2),

    Layer("Concat", "", [IMAGE, (2, 3, 7, 6)]),
    Layer("Concat", "concat_dim: 0", [IMAGE] * 2, formula=lambda *x: np.concatenate(x)),
    Layer("Slice", "axis: 2 slice_point: 1 slice_point: 5", tops=3),
    Layer("Slice", "slice_dim: 3", formula=lambda x: np.split(x, 2, 3), tops=2),
    Layer("Split", formula=lambda x: [x, x], tops=2),
    Layer("Crop", "offset: 2", [IMAGE, (1, 1, 3, 4)]),
    Layer("Crop", "axis: 1 offset: 1 offset: 0 offset: 2", [IMAGE, (2, 2, 3, 4)]),
    Layer("Flatten", "axis: 1 end_axis: -2"),
    Layer("Reshape", "shape { dim: 0 dim: -1 dim: 2 }"),
    Layer("Reshape", "shape { dim: 2 dim: -1 } axis: 1 num_axes: 1"),
    Layer("Reshape", "shape { dim: 1 } axis: -1", formula=lambda x: x[..., None]),
    Layer("Permute", "order: 0 order: 2 order: 3 order: 1"),
    Layer("Permute", "order: 2", formula=lambda x: x.transpose(2, 0, 1, 3)),
    Layer("Tile", "axis: 2 tiles: 3", formula=lambda x: np.tile(x, (3, 1))),
    Layer("Parameter", "shape { dim: 2 dim: 3 }", [], [(2, 3)], lambda w: w),

    Layer("ArgMax", "axis: 1 top_k: 2", [TIED], formula=partial(best, axis=1, count=2)),
    Layer("ArgMax", "axis: -1 out_max_val: true", formula=lambda x: x.max(3, keepdims=True)),
    Layer("ArgMax", "top_k: 3 out_max_val: true", [TIED], formula=best_pairs),
    Layer("ArgMax", "axis: 1", [(3, 9)], formula=lambda x: x.argmax(1)[:, None]),
    Layer("ArgMax", "", [(3, 9)], formula=lambda x: x.argmax(1)[:, None, None]),
    Layer("BatchReindex", "", [IMAGE, np.array([1, 1, 0])], formula=lambda x, i: x[i.astype(int)]),
    Layer("Filter", "", [(4, 3), (4, 2, 2), np.array([[0], [0.5], [0], [-1]])], tops=2,
          formula=lambda a, b, _: [a[1::2], b[1::2]]),

    Layer("PriorBox", "min_size: 8 max_size: 20 aspect_ratio: [2, 0.5, 3] flip: true clip: false "
          "variance: [0.1, 0.1, 0.2, 0.2]", PRIOR_BOTTOMS),
    Layer("PriorBox", "min_size: [8, 30] aspect_ratio: 2 flip: false clip: true variance: 0.3 "
          "step_h: 9 step_w: 11 offset: 0.25", PRIOR_BOTTOMS),
    Layer("PriorBox", "min_size: 4.9 img_h: 10 img_w: 20", [(1, 1, 1, 1), IMAGE],
          formula=lambda *_: [[[0.4, 0.3, 0.6, 0.7], [0.1] * 4]]),
]
# fmt: on


@pytest.fixture(scope="module", params=["cpu", "ref", "generated"])
def outputs(
    request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory
) -> list[Array]:
    """Of one net that holds every layer."""
    net, folder = CaffeNet(), tmp_path_factory.mktemp("layers")
    for layer in LAYERS:
        layer.add_to(net)
    if request.param != "generated":
        return net.run(folder, "--backend", request.param)
    inputs, flags = list(net.feeds.values()), ["-Wall", "-Wextra", "-Werror"]
    return run_generated(net.save(folder), "--target", "portable", inputs=inputs, flags=flags)


@pytest.mark.parametrize("index", range(len(LAYERS)), ids=lambda i: f"{LAYERS[i].kind}-{i}")
def test_layer(index: int, outputs: list[Array], tmp_path: Path) -> None:
    first, layer = sum(layer.tops for layer in LAYERS[:index]), LAYERS[index]
    got, want = outputs[first : first + layer.tops], layer.expected(tmp_path)
    assert_outputs(got, want)
    # The lowest float, which fills an empty window, would make the tolerance hide all else.
    assert_outputs([y.clip(-1e4) for y in got], [y.clip(-1e4) for y in want])


def test_lstm_state_lasts_until_reset(tmp_path: Path) -> None:
    net = CaffeNet()
    shapes = [(12, 1), (12,), (12, 3)]
    ones = np.ones((2, 2))
    _, _, *weights = Layer("LSTM", "num_output: 3", [ones, ones], shapes).add_to(net)
    nnweld("compile", net.save(tmp_path), "-o", tmp_path / "out", "--target", "portable")
    printed = run_application(
        tmp_path / "out",
        start()
        + """
        for (int turn = 0; turn < 3; turn++) {
            for (int i = 0; i < 4; i++)
                net_input_x0(the_net)[i] = net_input_x1(the_net)[i] = 1;
            if (turn == 2)
                net_reset(the_net);
            assert(net_run(the_net) == 0);
            for (int i = 0; i < 12; i++)
                printf("%.9g ", ((const float *)net_output(the_net, 0))[i]);
        }""",
    )
    want = lstm(np.ones((4, 2)), np.ones((4, 2)), *weights)
    assert_close(np.array(printed.split(), float), np.concatenate([want, want[:2]]).ravel())
