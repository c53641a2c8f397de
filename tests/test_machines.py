"""A float model and an int8 one on every emulated machine. `make test-targets` runs many more."""

import numpy as np
import pytest
from support import Model, assert_outputs, oracle
from support.generated import medley, quantized_network
from support.machines import Machine, on_every_machine


def float_network() -> Model:
    """Instruction sets differ most in what their minimum and maximum make of NaN."""
    m = medley()
    odd = np.array([np.nan, -np.inf, -2.5, 0, 0.5, 7, np.inf], np.float32)
    a, b = m.input("a", np.repeat(odd, 7)), m.input("b", np.tile(odd, 7))
    return m.output(m.Max(a, b), m.Min(a, b), m.Clip(a, -1.0, 6.0), m.Tanh(b))


@on_every_machine
@pytest.mark.parametrize(
    ("build", "goal"),
    [(float_network, "speed"), (quantized_network, "speed"), (quantized_network, "memory")],
)
def test_model(build, goal: str, machine: Machine) -> None:
    model = build()
    assert_outputs(machine.run(model, "--optimize", goal), oracle(model))
