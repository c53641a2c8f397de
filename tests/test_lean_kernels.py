"""The lean kernels on both Cortex-M cores: their bits, their instructions and their RAM."""

import os

import numpy as np
import pytest
from support import ROOT, Case, inspect, run, shared_folder
from support.cortex_m import CORES, code_bytes, measure
from support.quantized import I8, U8, Dice

on_both_cores = pytest.mark.parametrize("core", CORES)


def random_layers(seed):
    """Many layers side by side, so that one build tries them all."""
    m = Dice(I8, seed)

    def image(channels):
        return m.data(1, m.size(7, 9), m.size(7, 9), channels)

    def product(op, x, *shape, axis=0, **options):
        w = m.weights(*shape, axis=axis)
        out = m.result(8)
        if m.pick(True, False):
            out = m.tensor(m.dtype, scale=0.02, zero_point=np.iinfo(m.dtype).min)
        return m.node(op, x, w, m.bias(x, w, shape[axis]), out=out, **options, **m.fused())

    for m.dtype in (I8, U8, I8, I8):
        channels, taps = m.size(1, m.pick(9, 40)), (m.size(1, 4), m.size(1, 4))
        wide, depth = m.size(4, 150), m.size(1, 300)
        x, y = image(channels), image(wide)
        pool = {"filter_width": m.size(1, 4), "filter_height": m.size(1, 4), **m.window()}
        dense = {"padding": m.window()["padding"], "stride_w": m.size(1, 2), "stride_h": 1}
        a, b = m.data(3, wide), m.data(*m.pick((3, wide), (3, 1), (wide,)))
        m.output(
            product("CONV_2D", x, m.size(1, 40), *taps, channels, **m.window(dilates=True)),
            product("CONV_2D", y, m.size(1, 140), 1, 1, wide, **dense),
            product("DEPTHWISE_CONV_2D", x, 1, *taps, channels, axis=3, **m.window(dilates=True)),
            product("DEPTHWISE_CONV_2D", y, 1, 3, 3, wide, axis=3, **dense),
            product("FULLY_CONNECTED", m.data(m.size(1, 5), depth), m.size(1, 140), depth),
            m.MAX_POOL_2D(x, **pool),
            m.AVERAGE_POOL_2D(y, **pool),
            m.MEAN(x, [1, 2], out=m.result()),
            *(m.node(op, a, b, out=m.result(8), **m.fused()) for op in ("ADD", "SUB", "MUL")),
        )
    return m


@on_both_cores
@pytest.mark.parametrize("seed", range(8 if os.environ.get("NNWELD_ALL_TARGETS") else 1))
def test_random_layers_give_the_bits_of_the_reference(core, seed):
    m = random_layers(seed)
    for got, want in zip(measure(m, core).outputs, run(m, "--backend", "ref"), strict=True):
        np.testing.assert_array_equal(got, want)


@pytest.mark.parametrize(("core", "instructions"), [("cortex-m4", 181_779), ("cortex-m55", 50_291)])
def test_the_figures_of_the_firmware_example(core, instructions):
    model, options = ROOT / "examples" / "firmware" / "digits.tflite", ("--optimize", "memory")
    report = inspect(model, "--target", core, *options)
    blank = np.zeros(report["inputs"][0]["shape"], np.int8)
    measured = measure(model, core, *options, inputs=[blank])
    assert (measured.instructions, report["memory_bytes"]) == (
        pytest.approx(instructions, rel=0.02),
        808,
    )
    assert measured.stack_bytes < 2048


@pytest.mark.parametrize(
    ("name", "memory_bytes", "instructions"),
    [
        ("kws_int8", 10_000, {"cortex-m4": 5_134_773, "cortex-m55": 1_304_808}),
        ("ad01_int8", 1_100, {"cortex-m4": 415_122, "cortex-m55": 53_907}),
        ("resnet8_int8", 25_000, {"cortex-m4": 20_221_635, "cortex-m55": 3_856_280}),
        ("vww_int8", 36_000, {"cortex-m4": 16_268_669, "cortex-m55": 4_561_329}),
    ],
)
@on_both_cores
def test_the_figures_of_mlperf_tiny(core, name, memory_bytes, instructions):
    case = Case(shared_folder("models", name))
    fast, lean = (
        measure(case.model, core, "--optimize", goal, inputs=case.inputs)
        for goal in ("speed", "memory")
    )
    case.check(fast.outputs)
    case.check(lean.outputs)
    assert fast.instructions == pytest.approx(instructions[core], rel=0.02)
    assert lean.instructions <= 1.15 * fast.instructions
    for target in (core, "native"):
        report = inspect(case.model, "--target", target, "--optimize", "memory")
        assert report["memory_bytes"] <= memory_bytes


def test_the_code_of_keyword_spotting_is_small():
    model = Case(shared_folder("models", "kws_int8")).model
    assert code_bytes(model, "cortex-m4", "--optimize", "memory") < 16_000
