"""A float model and an int8 one on every emulated machine. `make test-targets` runs many more."""

import numpy as np
import pytest
from support import Model, assert_outputs, oracle
from support.generated import medley
from support.machines import Machine, on_every_machine
from support.quantized import I8, Dice
from support.tflite import RELU6, SAME, VALID, Tensor


def float_network() -> Model:
    """Instruction sets differ most in what their minimum and maximum make of NaN."""
    m = medley()
    odd = np.array([np.nan, -np.inf, -2.5, 0, 0.5, 7, np.inf], np.float32)
    a, b = m.input("a", np.repeat(odd, 7)), m.input("b", np.tile(odd, 7))
    return m.output(m.Max(a, b), m.Min(a, b), m.Clip(a, -1.0, 6.0), m.Tanh(b))


def quantized_network() -> Dice:
    """The layers of small vision networks, with sizes that leave a remainder in every vector."""
    m = Dice(I8)

    def window(stride: int = 1, padding: int = SAME) -> dict[str, int]:
        return {"padding": padding, "stride_w": stride, "stride_h": stride}

    def layer(op: str, x: Tensor, *shape: int, axis: int = 0, **options: int) -> Tensor:
        w = m.weights(*shape, axis=axis)
        return m.node(op, x, w, m.bias(x, w, shape[axis]), out=m.result(8), **options)

    def depthwise(x: Tensor, stride: int) -> Tensor:
        options = {"depth_multiplier": 1, "fused_activation_function": RELU6, **window(stride)}
        return layer("DEPTHWISE_CONV_2D", x, 1, 3, 3, 19, axis=3, **options)

    x = layer("CONV_2D", m.data(1, 23, 13, 3), 19, 3, 3, 3, **window())
    x = m.ADD(x, layer("CONV_2D", depthwise(x, 1), 19, 1, 1, 19, **window()), out=m.result(16))
    x = layer("CONV_2D", depthwise(x, 2), 10, 3, 3, 19, **window())
    features = m.MAX_POOL_2D(x, filter_width=2, filter_height=2, **window(padding=VALID))
    x = m.AVERAGE_POOL_2D(features, filter_width=3, filter_height=3, **window(3, VALID))
    scores = layer("FULLY_CONNECTED", m.RESHAPE(x, [1, 60]), 11, 60)
    fractions = m.tensor(I8, scale=1 / 256, zero_point=-128)
    m.output(features, scores, m.SOFTMAX(scores, out=fractions, beta=1.0))
    return m


@on_every_machine
@pytest.mark.parametrize("goal", ["speed", "memory"])
@pytest.mark.parametrize("build", [float_network, quantized_network])
def test_model(build, goal: str, machine: Machine) -> None:
    model = build()
    assert_outputs(machine.run(model, "--optimize", goal), oracle(model))
