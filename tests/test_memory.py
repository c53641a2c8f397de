"""--optimize memory and --max-memory."""

import re

import numpy as np
import pytest
from support import Case, Model, check, inspect, nnweld, refusal, run, run_generated, shared_folder
from support.bodies import Body
from support.generated import generate
from support.model import model_path
from support.program import save_inputs

LEAN = ("--optimize", "memory")
PORTABLE = ("--target", "portable")


def bottlenecks():
    """Its largest tensor, of 48 channels, is 196,608 bytes."""
    m = Model()
    x = m.Tanh(m.Conv(m.input("x", (1, 3, 32, 32)), m.weight(8, 3, 3, 3), pads=[1] * 4))
    for i in range(2):
        wide = m.Relu(m.Conv(x, m.weight(48, 8, 1, 1), name=f"expand{i}"))
        wide = m.Tanh(m.Conv(wide, m.weight(48, 1, 3, 3), group=48, pads=[1] * 4))
        x = m.Add(x, m.Conv(wide, m.weight(8, 48, 1, 1), name=f"project{i}"))
    return m.output(m.GlobalAveragePool(x))


def memory(m, *options):
    return inspect(m, *PORTABLE, *options)["memory_bytes"]


def test_large_tensors_never_exist_whole():
    assert memory(bottlenecks(), *LEAN) == 59_408


def test_the_bits_are_those_of_speed():
    m = bottlenecks()
    check(m, *LEAN)
    (want,) = run(m, "--no-winograd")
    assert run(m, *LEAN)[0].tobytes() == want.tobytes()
    assert run(m, *LEAN, "--threads", "2")[0].tobytes() == want.tobytes()
    np.testing.assert_array_equal(run_generated(m, *LEAN, *PORTABLE), run(m, *PORTABLE))


def test_a_depthwise_layer_runs_nearly_in_place():
    m = Model()
    x = m.Transpose(m.input("x", (1, 64, 16, 8)), perm=[0, 3, 1, 2])
    y = m.Conv(x, m.weight(8, 1, 3, 3), group=8, pads=[1] * 4)
    m.output(m.Transpose(y, perm=[0, 2, 3, 1]))
    check(m, *LEAN)
    assert memory(m, *LEAN) <= (64 + 4) * 16 * 8 * 4


def test_branches_are_finished_one_at_a_time():
    m = Model()
    x = m.input("x", (1, 8))
    wide = [m.Tanh(m.MatMul(x, m.weight(8, 4096))) for _ in range(4)]
    m.output(*(m.MatMul(each, m.weight(4096, 2)) for each in wide))
    check(m, *LEAN)
    assert memory(m) > 4 * 4096 * 4
    assert memory(m, *LEAN) < 4096 * 4 + 256


def test_a_limit_that_speed_meets_changes_nothing():
    m = bottlenecks()
    assert inspect(m, "--max-memory", str(inspect(m)["memory_bytes"])) == inspect(m)


def test_a_limit_that_cannot_be_met_names_the_least_and_its_layer():
    m = bottlenecks()
    message = refusal(m, *PORTABLE, "--max-memory", "1000")
    found = re.search(
        r"no plan fits 1000 bytes: the least is (\d+), which the layer '\w+'", message
    )
    least = int(found[1])
    assert memory(m, "--max-memory", str(least)) == least
    assert f"the least is {least}," in refusal(m, *PORTABLE, "--max-memory", str(least - 1))


def test_more_room_is_spent_on_speed():
    m = bottlenecks()
    sizes = []
    for limit in (80_000, 110_000):
        report = inspect(m, *PORTABLE, "--max-memory", str(limit))
        assert report["memory_bytes"] <= limit
        sizes.append(report["memory_bytes"])
        check(m, *PORTABLE, "--max-memory", str(limit))
    assert sizes[0] < sizes[1]


@pytest.mark.parametrize("options", [LEAN, ("--max-memory", "100000")])
def test_the_header_says_that_inputs_may_be_overwritten(options, tmp_path):
    header = (generate(bottlenecks(), tmp_path, *options) / "net.h").read_text()
    assert "It may overwrite the inputs" in header


def test_bench_gives_each_run_its_inputs_again(tmp_path):
    m = Model()
    rows = m.Gather(m.weight(4, 64), m.input("index", np.array([3])))
    m.output(m.Softmax(m.MatMul(m.Exp(rows), m.weight(64, 64))))
    files = save_inputs(m.feeds, tmp_path)
    nnweld("bench", model_path(m, tmp_path), *files, *LEAN, "--seconds", "0.01")


def test_every_shared_case_is_right():
    for path in sorted(shared_folder().glob("*/*/case.json")):
        case = Case(path.parent)
        want = run(case.model, "--no-winograd", inputs=case.inputs)
        for got, expected in zip(run(case.model, *LEAN, inputs=case.inputs), want, strict=True):
            np.testing.assert_array_equal(got, expected, err_msg=case.folder.name)


def test_huge_strides_do_not_overflow_a_stream():
    m = Model()
    x = m.input("x", (1, 8, 2, 4))
    for _ in range(6):
        x = m.Conv(x, m.weight(8, 8, 1, 1), m.weight(8), strides=[999, 1], pads=[0, 0, 999, 0])
    check(m.output(x), *LEAN)


def convolved(m, x, *operands, **attributes):
    """With the channels last on both sides, so that no copy stands between it and a port."""
    y = m.Conv(m.Transpose(x, perm=[0, 3, 1, 2]), *operands, **attributes)
    return m.Transpose(y, perm=[0, 2, 3, 1])


@pytest.mark.parametrize("options", [LEAN, ("--no-winograd",), ("--no-winograd", "--threads", "2")])
def test_a_stream_does_not_overwrite_the_variable_that_it_reads(options):
    m, body = Model(), Body()
    widening, narrowing = m.random(48, 8, 3, 3) / 8, m.random(8, 48, 1, 1) / 8
    _, goes_on = body.takes_turn()
    wide = body.Tanh(convolved(body, body.takes(), widening, pads=[1] * 4))
    turn = body.gives(goes_on, convolved(body, wide, narrowing))
    y = m.Loop(m.input("turns", np.array(2)), "", m.input("x", (1, 96, 96, 8)), body=turn)
    check(m.output(y), *options)


def test_weights_from_an_input_are_not_taken_for_rows():
    m = Model()
    x = m.input("x", (1, 3, 3, 256))
    weights = m.Transpose(m.Tanh(m.input("weights", (1, 3, 1, 256))), perm=[3, 2, 0, 1])
    y = convolved(m, x, weights, group=256)
    check(m.output(y, m.Add(x, y)), *LEAN)
