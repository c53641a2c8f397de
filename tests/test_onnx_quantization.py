"""Quantized ONNX models against onnxruntime, and that they run in integers."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import pytest
from numpy.typing import DTypeLike
from onnxruntime import quantization
from support import (
    Model,
    ModelLike,
    check,
    check_generated,
    inspect,
    nnweld,
    oracle,
    refusal,
    save_inputs,
)

MS = "com.microsoft"

Quantized = tuple[str, Any, Any]  # Integers, their scale and their zero point.


def integers(m: Model, dtype: DTypeLike, *shape: int) -> Any:
    limits = np.iinfo(np.dtype(dtype).name)
    return m.rng.integers(limits.min, limits.max, shape, np.dtype(dtype).name, endpoint=True)


def parameters(m: Model, dtype: DTypeLike, scale: float, *shape: int) -> tuple[Any, Any]:
    """Scales near the given one, and zero points near the middle of the type."""
    middle = np.iinfo(np.dtype(dtype).name).max // 2 * (np.dtype(dtype).kind == "u")
    scales = np.asarray(m.rng.uniform(scale, 2 * scale, shape), np.float32)
    return scales, np.asarray(middle + m.rng.integers(-9, 9, shape), dtype)


def data(m: Model, dtype: DTypeLike, *shape: int) -> Quantized:
    name = m.input(f"x{len(m.feeds)}", integers(m, dtype, *shape))
    return name, *parameters(m, dtype, 0.02)


def weights(m: Model, dtype: DTypeLike, *shape: int, channels: int = 0) -> Quantized:
    """Of 7 bits, since onnxruntime's sums of uint8 by int8 saturate on some processors."""
    values = integers(m, dtype, *shape) // 2 + 64 * (np.dtype(dtype).kind == "u")
    scales, zero_points = parameters(m, dtype, 0.01, *[channels] * (channels > 0))
    zero_point = zero_points.flat[0] * (np.dtype(dtype).kind == "u")
    return m.constant(values, dtype), scales, np.full_like(zero_points, zero_point)


def kernels(model: ModelLike) -> list[str]:
    return [step["kernel"] for step in inspect(model, "--backend", "ref")["steps"]]


def check_both(m: Model) -> None:
    check(m, "--backend", "ref")
    check(m)


@pytest.mark.parametrize("dtype", [np.int8, np.uint8, np.int16, np.uint16])
def test_quantize_and_dequantize(dtype: DTypeLike) -> None:
    m = Model(21)
    x = m.input("x", (np.arange(-600, 600, dtype=np.float32) / 4).reshape(4, 6, 50))
    forms = [((), {}), ((6,), {}), ((4,), {"axis": -3}), ((4, 6, 7), {"axis": 2, "block_size": 8})]
    for shape, attributes in forms:
        pair = parameters(m, dtype, 0.004 ** (np.dtype(dtype).itemsize - 1), *shape)
        y = m.QuantizeLinear(x, *pair, **attributes)
        m.output(y, m.DequantizeLinear(y, *pair, **attributes))
    m.output(m.QuantizeLinear(x, 0.5, np.array(3, dtype)))  # Every other one is a tie.
    for backend in ("ref", "cpu"):
        check(m, "--backend", backend, tolerance=0)


def qlinear_operators(dtype: DTypeLike) -> Model:
    m = Model()
    x, other, rows = data(m, dtype, 2, 4, 7, 6), data(m, dtype, 4, 1, 6), data(m, dtype, 5, 9)
    bias, flags = m.rng.integers(-999, 999, 6, np.int32), m.random(7, 6, dtype=bool)

    def add(op: str, *operands: object, scale: float = 0.03, **attributes: object) -> None:
        domain = None if op in ("QLinearConv", "QLinearMatMul") else MS
        node: Callable[..., str] = getattr(m, op)
        m.output(node(*operands, *parameters(m, dtype, scale), domain=domain, **attributes))

    w, to = weights(m, dtype, 6, 2, 3, 3, channels=6), parameters(m, dtype, 0.1)
    m.output(m.QLinearConv(*x, *w, *to, bias, group=2, pads=[1, 0, 2, 1], strides=[2, 1]))
    add("QLinearConv", *x, *weights(m, dtype, 3, 4, 1, 1))
    add("QLinearMatMul", *x, *weights(m, dtype, 6, 5, channels=5))
    add("QGemm", *rows, *weights(m, dtype, 6, 9, channels=6), bias, transB=1)
    add("QLinearAdd", *x, *other)
    add("QLinearMul", *x, *other, scale=0.1)
    add("QLinearSigmoid", *x, scale=0.005)
    add("QLinearLeakyRelu", *x, alpha=0.2)
    add("QLinearAveragePool", *x, kernel_shape=[3, 2], pads=[1] * 4, count_include_pad=1)
    add("QLinearAveragePool", *x, kernel_shape=[2, 2], channels_last=1)
    add("QLinearGlobalAveragePool", *x, scale=0.005)
    add("QLinearWhere", flags, *x, *other)
    m.output(m.QLinearConcat(*to, *x, x[0], *to, axis=1, domain=MS))
    return m


@pytest.mark.parametrize("dtype", [np.int8, np.uint8])
def test_qlinear_operators(dtype: DTypeLike) -> None:
    m = qlinear_operators(dtype)
    check_both(m)
    assert not [name for name in kernels(m) if "quantize" in name]


def test_qlinear_operators_in_generated_c() -> None:
    m = qlinear_operators(np.uint8)
    m.output(*m.DynamicQuantizeLinear(m.DequantizeLinear(*data(m, np.int8, 9)), outputs=3))
    check_generated(m, "--target", "portable")


def test_qlinear_operators_that_keep_floats() -> None:
    m = Model()
    x, to = data(m, np.uint8, 2, 4, 7, 6), parameters(m, np.uint8, 0.02)
    for opset, scale in ((11, 1 / 256), (13, 0.0051)):
        m.output(m.QLinearSoftmax(*x, scale, np.uint8(0), opset=opset, axis=2, domain=MS))
    m.output(m.QLinearAveragePool(*x, *to, kernel_shape=[3, 3], pads=[1] * 4, domain=MS))
    w, bias = weights(m, np.int8, 9, 3), np.array([500, -70, 3], np.int32)
    m.output(m.QGemm(*data(m, np.uint8, 9, 5), *w, bias, transA=1, alpha=0.3, domain=MS))
    check_both(m)


def test_integer_products_with_zero_points_that_come_late() -> None:
    m = Model()
    x, scale, zero = m.DynamicQuantizeLinear(m.input("x", [2, 4, 5, 6]), outputs=3)
    filters, matrix = weights(m, np.uint8, 6, 2, 3, 2), weights(m, np.int8, 6, 3, channels=3)
    m.output(scale, zero, *m.DynamicQuantizeLinear(m.Sub("x", "x"), outputs=3))
    m.output(m.ConvInteger(x, filters[0], zero, filters[2], group=2, pads=[1, 0, 2, 1]))
    m.output(m.ConvInteger(x, filters[0], group=2))
    m.output(m.MatMulInteger(x, matrix[0], zero, np.array([1, -2, 3], np.int8)))
    m.output(m.MatMulInteger(x, m.Transpose(x, perm=[0, 1, 3, 2]), zero, zero))
    m.output(m.MatMulInteger(x, integers(m, np.uint8, 6), np.uint8(7)))
    bias = m.weight(3)
    m.output(m.MatMulIntegerToFloat(x, matrix[0], scale, matrix[1], zero, None, bias, domain=MS))
    m.output(m.DynamicQuantizeMatMul("x", *matrix, bias, domain=MS))
    check_both(m)


@pytest.mark.parametrize("dtype", [np.int8, np.uint8])
def test_qdq_patterns_become_integer_kernels(dtype: DTypeLike) -> None:
    m = Model()
    quantized = data(m, dtype, 2, 4, 7, 6)
    x, other = m.DequantizeLinear(*quantized), m.DequantizeLinear(*data(m, dtype, 2, 4, 7, 6))

    def real(*shape: int, axis: int) -> tuple[str, str]:
        """Weights, and a bias that suits them."""
        w = weights(m, np.int8, *shape, channels=shape[axis])
        bias = m.rng.integers(-999, 999, shape[axis], np.int32)
        scales = quantized[1] * w[1]
        return m.DequantizeLinear(*w, axis=axis), m.DequantizeLinear(bias, scales, axis=0)

    results = [
        m.Relu(m.Conv(x, *real(5, 4, 3, 3, axis=0), pads=[1] * 4)),
        m.ConvTranspose(x, *real(4, 3, 2, 3, axis=1), strides=[2, 2]),
        m.Clip(m.Gemm(m.Flatten(x), *real(5, 168, axis=0), transB=1), -1.0, 6.0),
        m.MatMul(x, m.Transpose(other, perm=[0, 1, 3, 2])),
        m.Relu(m.Sub(x, other)),
        m.Mul(x, m.Sigmoid(x)),
        m.MaxPool(x, kernel_shape=[2, 2]),
        m.ReduceMean(x, axes=[2, 3]),
        m.Pad(m.Concat(x, other, axis=1), [0, 0, 1, 0, 0, 0, 0, 2], 0.7),
        m.Resize(x, None, [1.0, 1.0, 2.0, 2.0]),
        m.Gather(x, [2, 0], axis=2),
    ]
    m.output(*(m.QuantizeLinear(y, *parameters(m, dtype, 0.05)) for y in results))
    check_both(m)
    assert not [name for name in kernels(m) if "quantize" in name]


def test_weights_stay_bytes_when_the_result_is_float() -> None:
    m = Model()
    w = m.DequantizeLinear(*weights(m, np.int8, 64, 64, 1, 1, channels=64), axis=0)
    m.output(m.Conv(m.DequantizeLinear(*data(m, np.int8, 1, 64, 3, 3)), w, m.weight(64)))
    check_both(m)
    assert inspect(m)["weights_bytes"] < 2 * 64 * 64


def test_weights_that_meet_floats_are_dequantized_when_compiling() -> None:
    m = Model()
    m.output(m.MatMul(m.input("x", [2, 8]), m.DequantizeLinear(*weights(m, np.int8, 8, 4))))
    check_both(m)
    assert len(kernels(m)) == 1


def test_ports_show_their_quantization() -> None:
    m = Model()
    x = m.DequantizeLinear(m.Flatten(m.input("x", [2, 3], np.int8)), 0.5, np.int8(-3))
    twice = m.input("twice", [3], np.uint8)
    m.output(m.Transpose(m.QuantizeLinear(m.Exp(x), 0.25, np.uint8(9))))
    m.output(m.Add(m.DequantizeLinear(twice, 0.5), m.DequantizeLinear(twice, 2.0)))
    report = inspect(m)
    ports = [(p.get("scale"), p.get("zero_point")) for p in report["inputs"] + report["outputs"]]
    assert ports == [(0.5, -3), (None, None), (0.25, 9), (None, None)]


def test_floats_are_quantized_only_for_a_quantized_input(tmp_path: Path) -> None:
    m = Model()
    x = m.DequantizeLinear(m.input("x", [3], np.int8), 0.5, np.int8(-3))
    model = m.output(x, m.input("plain", [3], np.int8)).save(tmp_path / "model.onnx")
    reals, whole = save_inputs([np.array([1.1, -0.4, 3], np.float32), m.feeds[1]], tmp_path)
    assert "is quantized for input 'x'" in nnweld("run", model, reals, whole, "-o", tmp_path).stderr
    assert np.load(tmp_path / "output_0.npy").tolist() == [1, -0.5, 3]
    assert "convert it to int8" in nnweld("run", model, whole, reals, status=1).stderr


def test_what_cannot_be_quantized_so_is_refused() -> None:
    m = Model()
    m.output(m.QuantizeLinear(m.input("x", [2, 3]), [0.5, 0.25]))
    assert "its scale or zero point is 2, where 3 belongs" in refusal(m)
    m = Model()
    x, scale, zero = data(m, np.uint8, 2, 2)
    m.output(m.QLinearSigmoid(x, m.input("late", scale), zero, scale, zero, domain="com.microsoft"))
    assert "--const late=FILE" in refusal(m)


def small_network() -> Model:
    m = Model()
    x = m.Relu(m.Conv(m.input("x", [1, 3, 12, 12]), m.weight(8, 3, 3, 3), m.weight(8)))
    y = m.LeakyRelu(m.Conv(x, m.weight(8, 1, 3, 3), m.weight(8), group=8, pads=[1] * 4))
    x = m.MaxPool(m.Concat(m.Add(x, y), x, axis=1), kernel_shape=[2, 2], strides=[2, 2])
    x = m.Flatten(m.GlobalAveragePool(m.Conv(x, m.weight(16, 16, 1, 1))))
    x = m.Gemm(x, m.weight(12, 16), m.weight(12), transB=1)
    y = m.Add(m.MatMul(x, m.weight(12, 10)), m.weight(10))
    m.graph.output.append(onnx.helper.make_tensor_value_info(y, onnx.TensorProto.FLOAT, [1, 10]))
    return m


class Samples(quantization.CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, m: Model) -> None:
        self.rest = iter([{"x": m.random(*m.feeds[0].shape)} for _ in range(4)])

    def get_next(self) -> object:
        return next(self.rest, None)


@pytest.mark.parametrize("per_channel", [False, True])
@pytest.mark.parametrize("form", ["QDQ", "QOperator", "dynamic"])
def test_what_onnxruntime_quantizes(form: str, per_channel: bool, tmp_path: Path) -> None:
    m, path = small_network(), tmp_path / "quantized.onnx"
    source, unsigned = m.save(tmp_path / "float.onnx"), quantization.QuantType.QUInt8
    common = {"per_channel": per_channel, "reduce_range": True}
    if form == "dynamic":
        quantization.quantize_dynamic(source, path, weight_type=unsigned, **common)
    else:
        layout = quantization.QuantFormat[form]
        quantization.quantize_static(
            source, path, Samples(m), layout, activation_type=unsigned, **common
        )
    [want] = oracle(path, m.feeds)
    assert len(np.unique(want)) > 5
    for backend in ("ref", "cpu"):
        check(path, "--backend", backend, inputs=m.feeds)
    used = kernels(path)
    assert not {"conv_any", "matmul_any"} & set(used)
    assert form == "dynamic" or sum("quantize" in name for name in used) == 2
