"""Each Caffe2 operator beside what it must compute, in NumPy or by onnxruntime.

The Caffe2 runtime of PyTorch 1.10.2 gives these same results.
"""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pytest
from support import Array, Model, assert_close, oracle, run
from support.caffe2 import Net

Pairs = Iterator[tuple[str, Array]]

RNG = np.random.default_rng(0)


def random(*shape: int) -> Array:
    return RNG.standard_normal(shape).astype(np.float32)


X = random(2, 6, 7, 8)
FEEDS = {"x": X, "nhwc": X.transpose(0, 2, 3, 1), "positive": np.abs(X) + np.float32(0.5)}


def onnx(op: str, *operands: Array, opset: int = 22, **attributes: object) -> Array:
    m = Model(opset)
    return oracle(m.output(m.node(op, m.input("x", operands[0]), *operands[1:], **attributes)))[0]


def last(x: Array) -> Array:
    return np.moveaxis(x, 1, -1)


def by_channel(x: Array) -> Array:
    return x.reshape(-1, 1, 1)


def convolutions(net: Net) -> Pairs:
    w, b, grouped = random(4, 6, 3, 3), random(4), random(4, 3, 2, 3)
    yield net.Conv("x", w, b, kernel=3, pad=1, use_cudnn=1), onnx("Conv", X, w, b, pads=[1] * 4)
    yield net.Conv2D("x", w, kernel=3, dilation=2), onnx("Conv", X, w, dilations=[2, 2])
    yield net.ConvRelu("x", w, b, kernel=3), np.maximum(onnx("Conv", X, w, b), 0)
    sides = {"pad_t": 0, "pad_l": 1, "pad_b": 1, "pad_r": 2, "stride_h": 2, "stride_w": 1}
    want = onnx("Conv", X, grouped, group=2, pads=[0, 1, 1, 2], strides=[2, 1])
    yield net.Conv("x", grouped, kernel_h=2, kernel_w=3, group=2, **sides), want
    yield (
        net.Conv("nhwc", last(grouped), kernels=[2, 3], group=2, order="NHWC", **sides),
        last(want),
    )
    same = onnx("Conv", X, w, strides=[2, 2], auto_pad="SAME_UPPER")
    yield net.Conv("x", w, kernel=3, stride=2, legacy_pad=2), same
    yield net.Conv("x", w, kernel=3, legacy_pad=1), onnx("Conv", X, w)
    for kind, shape in (("Conv1D", [2, 6, 56]), ("Conv3D", [2, 6, 7, 2, 4])):
        taps = [2] * (len(shape) - 2)
        x, w = net.Reshape("x", shape=shape, outputs=2)[0], random(4, 6, *taps)
        yield net.node(kind, x, w, b, kernels=taps), onnx("Conv", X.reshape(shape), w, b)
    w = random(6, 2, 3, 3)
    window = {"strides": [2, 2], "pads": [1] * 4, "output_padding": [1, 1]}
    want = onnx("ConvTranspose", X, w, b, group=2, **window)
    yield net.ConvTranspose("x", w, b, kernel=3, stride=2, pad=1, adj=1, group=2), want
    want = last(onnx("ConvTranspose", X, w, strides=[2, 2]))
    yield net.ConvTranspose("nhwc", last(w), kernel=3, stride=2, order="NHWC"), want


def pools(net: Net) -> Pairs:
    for kind, reduce in (("MaxPool", np.max), ("AveragePool", np.mean)):
        for kernel, stride, pad in ((3, 2, 0), (3, 2, 1), (2, 2, 1), (3, 3, 1), (4, 3, 0)):
            window = {"kernel_shape": [kernel] * 2, "strides": [stride] * 2, "pads": [pad] * 4}
            for legacy in (0, 3):
                y = net.node(kind, "x", kernel=kernel, stride=stride, pad=pad, legacy_pad=legacy)
                yield y, onnx(kind, X, ceil_mode=legacy // 3, **window)
        same = onnx(kind, X, kernel_shape=[3, 3], strides=[2, 2], auto_pad="SAME_UPPER")
        y = net.node(f"{kind}2D", "nhwc", kernel=3, stride=2, legacy_pad=2, order="NHWC")
        yield y, last(same)
        yield net.node(kind, "x", global_pooling=1, kernel=0), reduce(X, (2, 3), keepdims=True)
        for shape in ([2, 6, 56], [2, 6, 7, 2, 4]):
            taps, x = [2] * (len(shape) - 2), net.Reshape("x", shape=shape, outputs=2)[0]
            want = onnx(kind, X.reshape(shape), kernel_shape=taps)
            yield net.node(f"{kind}{len(taps)}D", x, kernels=taps), want
    # Unlike ONNX's, this mean counts the room that rounding up adds.
    y = net.AveragePool("x", kernel=3, stride=2, pad=1, legacy_pad=3, count_include_pad=1)
    window = {"kernel_shape": [3, 3], "strides": [2, 2], "pads": [1, 1, 1, 2]}
    yield y, onnx("AveragePool", X, count_include_pad=1, **window)


def images(net: Net) -> Pairs:
    scale, bias, mean, variance = random(6), random(6), random(6), random(6) ** 2
    shuffled = X.reshape(2, 2, 3, 7, 8).swapaxes(1, 2).reshape(X.shape)
    rows, columns = np.arange(10) * 2 // 3, np.arange(16) // 2
    lrn = {"size": 3, "alpha": 0.3, "beta": 0.6, "bias": 2.0}
    norm = onnx("BatchNormalization", X, scale, bias, mean, variance, epsilon=0.1)
    cases = [
        ("SpatialBN", [scale, bias, mean, variance], {"is_test": 1, "epsilon": 0.1}, norm),
        ("InstanceNorm", [scale, bias], {}, onnx("InstanceNormalization", X, scale, bias)),
        (
            "GroupNorm",
            [scale, bias],
            {"group": 3, "is_test": 1},
            onnx("GroupNormalization", X, scale, bias, num_groups=3),
        ),
        ("LRN", [], lrn, onnx("LRN", X, **lrn)),
        ("AffineChannel", [scale, bias], {}, X * by_channel(scale) + by_channel(bias)),
        ("PRelu", [scale], {}, np.where(X < 0, X * by_channel(scale), X)),
        ("PRelu", [scale[:1]], {}, np.where(X < 0, X * scale[0], X)),
        ("ChannelShuffle", [], {"group": 2, "kernel": 1}, shuffled),
        (
            "ResizeNearest",
            [],
            {"height_scale": 1.5, "width_scale": 2.0},
            X[:, :, rows][..., columns],
        ),
    ]
    for mode in ("constant", "reflect", "edge"):
        padded = np.pad(X, [(0, 0), (0, 0), (1, 3), (2, 0)], mode)  # type: ignore[call-overload]
        cases.append(("PadImage", [], {"pads": [1, 2, 3, 0], "mode": mode}, padded))
    for kind, weights, arguments, want in cases:
        node: Callable[..., str] = getattr(net, kind)
        yield node("x", *weights, **arguments), want
        yield node("nhwc", *weights, order="NHWC", **arguments), last(want)
    yield net.ResizeNearest("x", np.array([1.5, 2], np.float32)), X[:, :, rows][..., columns]
    m = Model()
    corners = {"mode": "linear", "coordinate_transformation_mode": "align_corners"}
    m.output(m.Resize(m.input("x", X), None, None, [2, 6, 10, 16], **corners))
    yield net.UpsampleBilinear("x", height_scale=1.5, width_scale=2.0), oracle(m)[0]


def functions(net: Net) -> Pairs:
    positive = FEEDS["positive"]
    for kind in ("Abs", "Ceil", "Cos", "Elu", "Erf", "Exp", "Floor", "Gelu", "HardSigmoid", "Mish"):
        yield net.node(kind, "x"), onnx(kind, X)
    for kind in ("LeakyRelu", "Relu", "Selu", "Sigmoid", "Sign", "Sin", "Softplus", "Softsign"):
        yield net.node(kind, "x"), onnx(kind, X, opset=17)
    for kind in ("Log", "Reciprocal", "Sqrt", "Tan", "Tanh", "ThresholdedRelu"):
        yield net.node(kind, "positive"), onnx(kind, positive, opset=17)
    for kind in ("Alias", "Copy", "EnsureCPUOutput", "StopGradient"):
        yield net.node(kind, "x"), X
    yield net.Dropout("x", is_test=1, ratio=0.3), X
    yield net.Selu("x", alpha=1.5, scale=2.0), onnx("Selu", X, alpha=1.5, gamma=2.0)
    yield net.Gelu("x", fast_gelu=1), onnx("Gelu", X, approximate="tanh")
    yield net.Swish("x"), X / (1 + np.exp(-X))
    yield net.Negative("x"), -X
    yield net.Sqr("x"), X * X
    yield net.Rsqrt("positive"), 1 / np.sqrt(positive)
    yield net.Scale("x", scale=2.5), X * 2.5
    yield net.Pow("positive", exponent=1.5), positive**1.5
    yield net.Clip("x", min=-0.5, max=1.0), X.clip(-0.5, 1)
    yield net.ReluN("x", n=1.5), X.clip(0, 1.5)
    yield net.Cast("x", to=2), X.astype(np.int32)


def arithmetic(net: Net) -> Pairs:
    positive, middle, row = FEEDS["positive"], random(6, 7), random(8)
    binary = {"Add": np.add, "Sub": np.subtract, "Mul": np.multiply, "Div": np.divide}
    for kind, function in {**binary, "Pow": np.power}.items():
        yield net.node(kind, "positive", "x"), function(positive, X)
        yield net.node(kind, "positive", row, broadcast=1), function(positive, row)
        y = net.node(kind, "positive", middle, broadcast=1, axis=1)
        yield y, function(positive, middle[..., None])
    yield net.Add("x", middle[..., None]), X + middle[..., None]
    for kind, reduce in {"Sum": np.sum, "Max": np.max, "Min": np.min, "Mean": np.mean}.items():
        other = random(*X.shape)
        yield net.node(kind, "x", "positive", other), reduce([X, positive, other], 0)
    for kind in ("ReduceL1", "ReduceL2", "ReduceMax", "ReduceMean", "ReduceMin", "ReduceSum"):
        yield net.node(kind, "x", axes=[1, 3]), onnx(kind, X, axes=[1, 3], opset=11)
    yield net.ArgMax("x"), X.argmax(-1, keepdims=True)
    yield net.ArgMin("x", axis=1, keepdims=0), X.argmin(1)
    yield net.Softmax("x"), onnx("Softmax", X, opset=11)
    yield net.Softmax("x", axis=2), onnx("Softmax", X, axis=2, opset=11)
    yield net.Normalize("x", axis=1), X / np.linalg.norm(X, axis=1, keepdims=True)


def products(net: Net) -> Pairs:
    w, b, batch = random(5, 6, 7, 8), random(5), random(6, 3, 8)
    flat, rows = w.reshape(5, -1), X.reshape(2, -1)
    yield net.FC("x", w, b), rows @ flat.T + b
    yield net.FC("x", flat[:, :8], b, axis=3), X @ flat[:, :8].T + b
    yield net.FCTransposed("x", flat.T, b), rows @ flat.T + b
    matrix = net.Flatten("x")
    yield net.MatMul(matrix, flat, trans_b=1), rows @ flat.T
    yield net.MatMul(matrix, matrix, trans_a=1), rows.T @ rows
    yield net.BatchMatMul("x", batch, trans_b=1, broadcast=1), X @ batch.swapaxes(1, 2)
    yield net.BatchMatMul("x", "x", trans_a=1), X.swapaxes(2, 3) @ X


def shaping(net: Net) -> Pairs:
    positive, nhwc, picks = FEEDS["positive"], FEEDS["nhwc"], np.array([1, 0, 1], np.int32)
    yield net.Concat("x", "positive", outputs=2)[0], np.concatenate([X, positive], 1)
    yield net.DepthConcat("nhwc", "nhwc", order="NHWC", outputs=2)[0], np.tile(nhwc, 2)
    yield net.Concat("x", "positive", axis=2, add_axis=1, outputs=2)[0], np.stack([X, positive], 2)
    yield from zip(net.DepthSplit("x", outputs=3), np.split(X, 3, 1), strict=True)
    yield from zip(
        net.Split("x", axis=3, split=[3, 5], outputs=2), np.split(X, [3], 3), strict=True
    )
    yield net.Slice("x", starts=[0, 1, 0, 0], ends=[-1, -2, -1, 8]), X[:, 1:-1]
    yield net.Slice("x", starts=[0, 0, -3, 0], ends=[-1, -1, -1, -1]), X[:, :, -2:]
    yield net.Reshape("x", shape=[0, -1, 4], outputs=2)[0], X.reshape(2, -1, 4)
    yield net.Reshape("x", net.Shape("nhwc"), outputs=2)[0], X.reshape(nhwc.shape)
    yield net.Flatten("x", axis=2), X.reshape(12, -1)
    yield net.FlattenToVec("x"), X.ravel()
    yield net.Squeeze(net.ExpandDims("x", dims=[0, 3]), dims=[0]), X[:, :, None]
    yield net.Transpose("x", axes=[2, 0, 3, 1]), X.transpose(2, 0, 3, 1)
    yield net.Transpose("x"), X.T
    yield net.NCHW2NHWC("x"), nhwc
    yield net.NHWC2NCHW("nhwc"), X
    yield net.Tile("x", tiles=3, axis=2), np.tile(X, (3, 1))
    yield net.Gather("x", picks), X[picks]
    yield net.Gather("x", picks.astype(np.int64), axis=2), X[:, :, picks]
    yield net.ConstantFill("x", value=1.5), np.full_like(X, 1.5)
    yield net.ConstantFill(shape=[2, 3], value=7, dtype=2), np.full((2, 3), 7, np.int32)
    y = net.ConstantFill(np.array([2]), input_as_shape=1, extra_shape=[3])
    yield y, np.zeros((2, 3), np.float32)


FAMILIES = [convolutions, pools, images, functions, arithmetic, products, shaping]


def save(family: Callable[[Net], Pairs], folder: Path) -> tuple[Path, dict[str, Array]]:
    net = Net()
    wanted = {net.Copy(name): feed for name, feed in FEEDS.items()} | dict(family(net))
    return net.save(folder, list(FEEDS), list(wanted)), wanted


@pytest.mark.parametrize("family", FAMILIES)
def test_operators(family: Callable[[Net], Pairs], tmp_path: Path) -> None:
    model, wanted = save(family, tmp_path)
    outputs = run(model, inputs=list(FEEDS.values()))
    for got, (name, want) in zip(outputs, wanted.items(), strict=True):
        assert_close(got, want, what=name)
