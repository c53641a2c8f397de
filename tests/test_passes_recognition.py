"""Spelled-out functions are recognized, and their near misses are not."""

import math
from collections.abc import Callable

import numpy as np
import pytest
from support.model import Model
from support.passes import rewritten, start
from support.program import check

Build = Callable[[Model, str], str]

ROOT_2 = math.sqrt(2)
TANH_GAIN = math.sqrt(2 / math.pi)


def erf_gate(m: Model, x: str, divisor: float = ROOT_2, one: float = 1.0) -> str:
    return str(m.Add(m.Erf(m.Div(x, divisor)), one))


def tanh_gate(m: Model, x: str, cubic: float = 0.044715, power: float = 3.0) -> str:
    return str(m.Add(1.0, m.Tanh(m.Mul(TANH_GAIN, m.Add(x, m.Mul(m.Pow(x, power), cubic))))))


def factored_tanh_gate(m: Model, x: str) -> str:
    inner = m.Add(1.0, m.Mul(m.Mul(0.044715, x), x))
    return str(m.Add(m.Tanh(m.Mul(m.Mul(x, TANH_GAIN), inner)), 1.0))


def relu6_gate(m: Model, x: str, shift: float = 3.0, top: float = 6.0) -> str:
    return str(m.Clip(m.Add(x, shift), 0.0, top))


FOUND: dict[str, tuple[Build, str]] = {
    "gelu, half last": (lambda m, x: m.Mul(m.Mul(x, erf_gate(m, x)), 0.5), "gelu"),
    "gelu, half first": (lambda m, x: m.Mul(erf_gate(m, x), m.Mul(0.5, x)), "gelu"),
    "gelu, half in the gate": (lambda m, x: m.Mul(x, m.Div(erf_gate(m, x), 2.0)), "gelu"),
    "gelu, half distributed": (
        lambda m, x: m.Mul(x, m.Add(0.5, m.Mul(m.Erf(m.Mul(x, 1 / ROOT_2)), 0.5))),
        "gelu",
    ),
    "tanh gelu": (lambda m, x: m.Mul(m.Mul(x, 0.5), tanh_gate(m, x)), "gelu_tanh"),
    "tanh gelu, factored": (
        lambda m, x: m.Mul(m.Mul(factored_tanh_gate(m, x), 0.5), x),
        "gelu_tanh",
    ),
    "silu": (lambda m, x: m.Mul(m.Sigmoid(x), x), "silu"),
    "silu, as a quotient": (lambda m, x: m.Div(x, m.Add(m.Exp(m.Neg(x)), 1.0)), "silu"),
    "silu, among factors": (
        lambda m, x: m.Mul(m.Mul(m.input("up", [64]), x), m.Sigmoid(x)),
        "silu multiply",
    ),
    "hard-swish, sixth last": (lambda m, x: m.Div(m.Mul(x, relu6_gate(m, x)), 6.0), "hard_swish"),
    "hard-swish, sixth first": (
        lambda m, x: m.Mul(x, m.Mul(relu6_gate(m, x), 1 / 6)),
        "hard_swish",
    ),
    "hard-swish of a hard sigmoid": (
        lambda m, x: m.Mul(m.HardSigmoid(x, alpha=1 / 6), x),
        "hard_swish",
    ),
    "hard sigmoid": (lambda m, x: m.Div(relu6_gate(m, x), 6.0), "hard_sigmoid"),
    "hard sigmoid, by max and min": (
        lambda m, x: m.Max(0.0, m.Min(m.Add(m.Mul(x, 0.2), 0.5), 1.0)),
        "hard_sigmoid",
    ),
    "relu6": (lambda m, x: m.Min(6.0, m.Relu(x)), "clamp"),
    "crossed bounds": (lambda m, x: m.Max(m.Min(x, -1.0), 2.0), "clamp"),
    "scalar prelu": (lambda m, x: m.PRelu(x, [0.1]), "leaky_relu"),
    "cube": (lambda m, x: m.Pow(x, 3.0), "multiply multiply"),
    "inverse root": (lambda m, x: m.Pow(x, -0.5), "sqrt divide"),
}

MISSED: dict[str, Build] = {
    "wrong half": lambda m, x: m.Mul(m.Mul(x, erf_gate(m, x)), 0.501),
    "wrong root": lambda m, x: m.Mul(m.Mul(x, erf_gate(m, x, divisor=1.41)), 0.5),
    "wrong one": lambda m, x: m.Mul(m.Mul(x, erf_gate(m, x, one=1.001)), 0.5),
    "wrong cubic": lambda m, x: m.Mul(m.Mul(x, 0.5), tanh_gate(m, x, cubic=0.0447)),
    "wrong power": lambda m, x: m.Mul(m.Mul(x, 0.5), tanh_gate(m, x, power=2.0)),
    "gate of another value": lambda m, x: m.Mul(x, m.Sigmoid(m.input("other", [64]))),
    "steeper sigmoid": lambda m, x: m.Mul(x, m.Sigmoid(m.Mul(x, 1.702))),
    "divided by the gate": lambda m, x: m.Div(x, m.Sigmoid(x)),
    "gate divided by x": lambda m, x: m.Div(m.Sigmoid(x), x),
    "default hard sigmoid": lambda m, x: m.Mul(x, m.HardSigmoid(x)),
    "wrong shift": lambda m, x: m.Div(m.Mul(x, relu6_gate(m, x, shift=2.0)), 6.0),
    "wrong top": lambda m, x: m.Div(m.Mul(x, relu6_gate(m, x, top=5.0)), 6.0),
}


def wide_input() -> tuple[Model, str]:
    m = Model()
    return m, m.input("x", np.linspace(-7, 7, 64, dtype=np.float32))


@pytest.mark.parametrize("case", FOUND)
def test_a_spelled_out_function_is_found(case: str) -> None:
    build, expected = FOUND[case]
    m, x = wide_input()
    assert rewritten(m.output(build(m, x))) == expected


@pytest.mark.parametrize("case", MISSED)
def test_a_near_miss_is_kept(case: str) -> None:
    m, x = wide_input()
    ops = rewritten(m.output(MISSED[case](m, x))).split()
    assert not {"gelu", "gelu_tanh", "silu", "hard_swish"} & set(ops)


def test_a_gate_that_is_an_output_is_kept() -> None:
    m, x = wide_input()
    gate = m.Sigmoid(x)
    assert rewritten(m.output(m.Mul(x, gate), gate)) == "sigmoid multiply"


def test_a_nan_bound_is_not_a_clamp() -> None:
    m, x = wide_input()
    assert rewritten(m.output(m.Max(x, np.nan))) == "max"


def deviation(m: Model, centred: str, axis: int = -1) -> str:
    return str(m.Sqrt(m.Add(m.ReduceMean(m.Pow(centred, 2.0), axes=[axis]), 1e-2)))


def test_layer_norm_as_pytorch_spells_it() -> None:
    m, x = start(2, 5, 8)
    centred = m.Sub(x, m.ReduceMean(x, axes=[-1]))
    y = m.Add(m.Mul(m.Div(centred, deviation(m, centred)), m.weight(8)), m.weight(8))
    assert rewritten(m.output(y)) == "norm"


@pytest.mark.parametrize("negates", [False, True])
def test_layer_norm_as_tensorflow_spells_it(negates: bool) -> None:
    m, x = start(2, 5, 8)
    mean = m.Mul(m.ReduceSum(x, [-1]), 1 / 8)
    gain = m.Mul(m.Reciprocal(deviation(m, m.Sub(x, mean))), m.weight(8))
    if negates:
        shift = m.Add(m.Mul(m.Neg(mean), gain), m.weight(8))
    else:
        shift = m.Sub(m.weight(8), m.Mul(mean, gain))
    assert rewritten(m.output(m.Add(m.Mul(x, gain), shift))) == "norm"


@pytest.mark.parametrize("fault", ["other axis", "other mean", "reversed", "centred is read"])
def test_a_near_miss_of_layer_norm_is_kept(fault: str) -> None:
    m, x = start(2, 8, 8)
    mean = m.ReduceMean(m.input("y", [2, 8, 8]) if fault == "other mean" else x, axes=[-1])
    centred = m.Sub(mean, x) if fault == "reversed" else m.Sub(x, mean)
    m.output(m.Div(centred, deviation(m, centred, 1 if fault == "other axis" else -1)))
    if fault == "centred is read":
        m.output(centred)
    assert "norm" not in rewritten(m)


def heads() -> tuple[Model, str, str, str]:
    m, queries = start(2, 3, 5, 4)
    return m, queries, m.input("keys", [2, 3, 4, 5]), m.input("values", [2, 3, 5, 6])


def test_attention_with_the_scale_on_its_operands() -> None:
    m, q, k, v = heads()
    scores = m.MatMul(m.Mul(q, 0.7), m.Div(k, 1.5))
    assert rewritten(m.output(m.MatMul(m.Softmax(scores), v))) == "attention"


@pytest.mark.parametrize("masked", [-1e4, -1e9, np.finfo(np.float32).min, -np.inf])
def test_attention_with_wholly_masked_rows(masked: float) -> None:
    m, q, k, v = heads()
    mask = np.zeros((2, 1, 5, 5), np.float32)
    mask[:, :, :, 3:] = masked
    if masked != -1e4:  # There the sum rounds coarsely, and no two implementations need agree.
        mask[1, :, 2] = masked
    scores = m.Add(m.input("mask", mask), m.Div(m.MatMul(q, k), 2.0))
    assert rewritten(m.output(m.MatMul(m.Softmax(scores), v))) == "attention"


@pytest.mark.parametrize("fault", [None, "other fill", "other test", "weights are read"])
def test_attention_whose_nan_weights_become_zeros(fault: str | None) -> None:
    m, q, k, v = heads()
    mask = np.zeros((2, 1, 5, 5), np.float32)
    mask[0, :, 1] = mask[1, :, :, 0] = -np.inf
    mask[1, :, 2, 3], mask[1, :, 4, 4] = np.nan, np.inf
    scores = m.Add(m.MatMul(q, k), m.input("mask", mask))
    weights = m.Softmax(scores)
    is_nan = m.IsNaN(m.input("other", mask) if fault == "other test" else weights)
    m.output(m.MatMul(m.Where(is_nan, np.float32(fault == "other fill"), weights), v))
    if fault == "weights are read":
        m.output(weights)
    assert ("attention" in rewritten(m)) == (fault is None)
    check(m, "--backend", "ref")


@pytest.mark.parametrize("fault", ["other axis", "logarithm", "scaled mask", "weights are read"])
def test_a_near_miss_of_attention_is_kept(fault: str) -> None:
    m, q, k, v = heads()
    scores = m.MatMul(q, k)
    if fault == "scaled mask":
        scores = m.Mul(m.Add(scores, m.input("mask", [5, 5])), 0.5)
    op = "LogSoftmax" if fault == "logarithm" else "Softmax"
    weights = m.node(op, scores, axis=2 if fault == "other axis" else 3)
    m.output(m.MatMul(weights, v))
    if fault == "weights are read":
        m.output(weights)
    assert "attention" not in rewritten(m)
