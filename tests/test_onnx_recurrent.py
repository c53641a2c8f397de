"""RNN, GRU and LSTM, against onnxruntime."""

from pathlib import Path

import numpy as np
import pytest
from support import (
    Model,
    assert_outputs,
    check,
    check_generated,
    nnweld,
    oracle,
    refusal,
    run,
    save_inputs,
)

STEPS, BATCH, INPUTS, UNITS = 5, 3, 4, 6
GATES = {"RNN": 1, "GRU": 3, "LSTM": 4}
BOTH = {"direction": "bidirectional"}


def add_layer(
    m: Model,
    op: str,
    *,
    lengths: list[int] | None = None,
    steps: int = STEPS,
    bare: bool = False,
    weights_are_fed: bool = False,
    **attributes: object,
) -> Model:
    """A bare layer has none of the optional inputs."""

    def fed(*shape: int) -> str:
        return m.input(f"x{len(m.feeds)}", shape)

    def weight(*shape: int) -> str:
        values = m.random(*shape) * np.float32(0.4)
        return m.input(f"x{len(m.feeds)}", values) if weights_are_fed else m.constant(values)

    ways, rows = 1 + (attributes.get("direction") == "bidirectional"), GATES[op] * UNITS
    operands: list[str | None] = [fed(steps, BATCH, INPUTS)]
    operands += [weight(ways, rows, INPUTS), weight(ways, rows, UNITS)]
    if not bare:
        operands.append(weight(ways, 2 * rows))
        operands.append(m.input(f"x{len(m.feeds)}", np.int32(lengths)) if lengths else None)
        operands.append(fed(ways, BATCH, UNITS))
        if op == "LSTM":
            operands += [fed(ways, BATCH, UNITS), weight(ways, 3 * UNITS)]
    outputs = 3 if op == "LSTM" else 2
    return m.output(*m.node(op, *operands, hidden_size=UNITS, outputs=outputs, **attributes))


COMMON = [
    {"bare": True},
    {"steps": 1, **BOTH},
    {"direction": "reverse"},
    {"weights_are_fed": True, **BOTH},
    {"lengths": [5, 2, 0], **BOTH},
    {"lengths": [1, 3, 2], "direction": "reverse"},
    {"clip": 0.3},
]

VARIANTS = [(op, variant) for op in GATES for variant in COMMON] + [
    ("GRU", {"linear_before_reset": 1, "bare": True}),
    ("GRU", {"linear_before_reset": 1, "clip": 0.5, "lengths": [4, 5, 1], **BOTH}),
    ("LSTM", {"input_forget": 1, **BOTH}),
    ("RNN", {"activations": ["Relu", "Elu"], "activation_alpha": [0.0, 0.7], **BOTH}),
    ("GRU", {"activations": ["HardSigmoid", "Softsign", "Sigmoid", "LeakyRelu"], **BOTH}),
    ("GRU", {"activations": ["Sigmoid", "ThresholdedRelu"], "activation_alpha": [0.2]}),
    (
        "LSTM",
        {
            "activations": ["HardSigmoid", "Elu", "ScaledTanh", "Sigmoid", "Affine", "Softplus"],
            "activation_alpha": [0.3, 0.8, 1.5, 0.4],
            "activation_beta": [0.4, 0.6, -0.1],
            **BOTH,
        },
    ),
]


@pytest.mark.parametrize(("op", "variant"), VARIANTS, ids=str)
def test_run(op: str, variant: dict[str, object]) -> None:
    m = add_layer(Model(), op, **variant)
    check(m)
    check(m, "--backend", "ref", "-O0")


def test_generated_c() -> None:
    m = Model()
    for op in GATES:
        add_layer(m, op, lengths=[5, 2, 0], clip=2.0, **BOTH)
    check_generated(add_layer(m, "GRU", linear_before_reset=1, weights_are_fed=True))


@pytest.mark.parametrize("op", GATES)
def test_the_batch_may_come_first(op: str) -> None:
    """onnxruntime lacks this layout, so it runs the other."""
    m = add_layer(Model(), op, lengths=[5, 2, 3], **BOTH)
    y, *states = oracle(m)
    want = [y.transpose(2, 0, 1, 3), *(state.swapaxes(0, 1) for state in states)]
    model = add_layer(Model(), op, lengths=[5, 2, 3], layout=1, **BOTH).proto()
    for port in model.graph.input:
        port.type.tensor_type.ClearField("shape")
    inputs = [x.swapaxes(0, 1) if x.ndim == 3 else x for x in m.feeds]
    assert_outputs(run(model, inputs=inputs), want)


@pytest.mark.parametrize("length", [-1, STEPS + 1])
def test_a_length_out_of_range_fails_the_run(length: int, tmp_path: Path) -> None:
    m = add_layer(Model(), "GRU", lengths=[1, length, 1])
    result = nnweld("run", m.save(tmp_path / "m.onnx"), *save_inputs(m.feeds, tmp_path), status=1)
    assert "out of range" in result.stderr


def test_refusals() -> None:
    def message(**attributes: object) -> str:
        return refusal(add_layer(Model(), "GRU", **attributes))

    assert "the activation 'Gelu' is not supported" in message(activations=["Gelu", "Tanh"])
    assert "it does not have 2 activations" in message(activations=["Tanh"])
    assert "activation_alpha has no value for Affine" in message(activations=["Affine", "Tanh"])
    assert "its input 5 is float32[1x3x6], not float32[5x1x6]" in message(layout=1)
