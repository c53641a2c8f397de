"""--state: outputs that are fed back inside the instance."""

from pathlib import Path

import numpy as np
import pytest
from support import Model, assert_close, assert_outputs, inspect, nnweld, oracle, refusal, run
from support.generated import generate, run_application, start

UNITS = 8
STATES = ("--state", "next_h=h", "--state", "next_c=c", "--state", "next_past=past")


def streaming() -> Model:
    """A window that slides by one frame a run, before an LSTM. States stand between other ports."""
    m = Model()
    h, frame = m.input("h", [1, 1, UNITS]), m.input("frame", [1, 1, 4])
    c, past = m.input("c", [1, 1, UNITS]), m.input("past", [2, 1, 4])
    window = m.Concat(past, frame, axis=0)
    m.Slice(window, [1], [3], outputs=["next_past"])
    weights = [m.constant(m.random(1, 4 * UNITS, size) / 3) for size in (4, UNITS)]
    m.LSTM(window, *weights, None, None, h, c, hidden_size=UNITS, outputs=["", "next_h", "next_c"])
    m.Add("next_h", h, outputs=["y"])
    return m.output("next_h", "y", "next_c", "next_past")


def streamed(m: Model, frames: np.ndarray) -> np.ndarray:
    h, _, c, past = map(np.zeros_like, m.feeds)
    outputs = []
    for frame in frames:
        h, y, c, past = oracle(m, [h, frame, c, past])
        outputs.append(y)
    return np.array(outputs)


def test_generated_c_streams_and_resets(tmp_path: Path) -> None:
    m = streaming()
    frames = m.random(40, 1, 1, 4)
    values = ", ".join(float(value).hex() for value in frames.flat)
    printed = run_application(
        generate(m, tmp_path, "--target", "portable", *STATES),
        f"""{start()}
        static const float frames[] = {{{values}}};
        assert(NET_INPUT_COUNT == 1 && NET_OUTPUT_COUNT == 1);
        for (int pass = 0; pass < 2; pass++, net_reset(the_net))
            for (int frame = 0; frame < {len(frames)}; frame++) {{
                memcpy(net_input_frame(the_net), frames + 4 * frame, 4 * sizeof(float));
                assert(net_run(the_net) == 0);
                for (int i = 0; i < {UNITS}; i++)
                    printf("%.9g ", net_output_y(the_net)[i]);
            }}""",
    )
    want = streamed(m, frames)
    for got in np.array(printed.split(), np.float32).reshape(2, *want.shape):
        assert_close(got, want)


def test_run_starts_from_zeros_and_takes_no_file_for_a_state() -> None:
    m = streaming()
    frame = m.feeds[1]
    assert_outputs(run(m, *STATES, inputs=[frame]), list(streamed(m, frame[None])))


def test_the_pairs_leave_the_ports_unless_an_output_is_asked_for() -> None:
    def ports(*options: str) -> list[list[str]]:
        report = inspect(streaming(), *options)
        return [[port["name"] for port in report[side]] for side in ("inputs", "outputs")]

    assert ports(*STATES) == [["frame"], ["y"]]
    assert ports("--state", "next_c=c") == [["h", "frame", "past"], ["next_h", "y", "next_past"]]
    assert ports(*STATES, "--output", "next_c") == [["frame"], ["next_c"]]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--state ghost=h", "--state names 'ghost', which is not a tensor"),
        ("--state y=ghost", "--state names 'ghost', which is not an input"),
        ("--state y=h --state next_h=h", "names the input 'h' twice"),
        ("--state next_past=h", "feeds 'next_past', float32[2x1x4], into 'h', float32[1x1x8]"),
    ],
)
def test_refusals(options: str, cause: str) -> None:
    assert cause in refusal(streaming(), *options.split())


def test_misuse(tmp_path: Path) -> None:
    m = Model()
    m.output(*m.Neg(m.input("x", [2]), outputs=["y"]))
    np.save(tmp_path / "x.npy", m.feeds[0])
    assert "no outputs but its state" in refusal(m, "--state", "y=x")
    both = ("--state", "y=x", "--output", "y", "--const", f"x={tmp_path}/x.npy")
    assert "input 'x' is state, which starts at zero" in refusal(m, *both)
    assert "an output and an input" in nnweld("inspect", "m.onnx", "--state", "y", status=2).stderr


def test_a_quantized_state_starts_at_its_zero_point() -> None:
    def accumulator(next_zero_point: int) -> Model:
        m = Model()
        total = m.DequantizeLinear(m.input("total", [3], np.uint8), 0.5, np.uint8(100))
        y = m.Add(total, m.input("x", [3]))
        m.QuantizeLinear(y, 0.5, np.uint8(next_zero_point), outputs=["next"])
        return m.output(y, "next")

    m = accumulator(100)
    assert_outputs(run(m, "--state", "next=total", inputs=m.feeds[1:]), m.feeds[1:])
    assert "quantized differently" in refusal(accumulator(101), "--state", "next=total")
