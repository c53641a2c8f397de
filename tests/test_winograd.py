"""When a convolution runs by Winograd's minimal filtering, and how near it stays."""

import numpy as np
import pytest
from support import Model, check, inspect, require_target


def convolution(taps=(3, 3), size=20, weights=None, **attributes):
    m = Model()
    weights = m.random(96, 128, *taps) if weights is None else weights
    pads = [tap // 2 for tap in taps] * 2
    x = m.input("x", (1, 128, size, size))
    return m.output(m.Conv(x, m.constant(weights), m.weight(96), pads=pads, **attributes))


def uses_winograd(m, *options):
    steps = inspect(m, "--target", "sse2", *options)["steps"]
    return any(step["kernel"] == "winograd_f32" for step in steps)


@pytest.mark.parametrize("taps", [(3, 3), (5, 5), (1, 3), (7, 1), (1, 7), (3, 5)])
def test_it_keeps_a_tenth_of_the_tolerance(taps):
    require_target("x86-64")
    m = convolution(taps)
    assert uses_winograd(m)
    check(m, "--target", "sse2", tolerance=1e-5)


def test_the_flag_turns_it_off():
    assert not uses_winograd(convolution(), "--no-winograd")


def test_multiply_adds_are_those_of_the_direct_product():
    assert inspect(convolution(), "--target", "sse2")["macs"] == 20 * 20 * 96 * 128 * 9


@pytest.mark.parametrize(
    "m",
    [
        convolution(strides=[2, 2]),
        convolution(dilations=[2, 2]),
        convolution(size=1),
        convolution(weights=np.full((96, 128, 3, 3), np.inf, np.float32)),
        convolution(weights=np.full((96, 128, 3, 3), 3e38, np.float32)),
    ],
    ids=["stride", "dilation", "one pixel", "infinite weights", "weights that would overflow"],
)
def test_what_it_leaves_alone(m):
    assert not uses_winograd(m)


def test_portable_weights_do_not_grow():
    assert not uses_winograd(convolution(), "--target", "portable")
