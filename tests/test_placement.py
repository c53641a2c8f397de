"""--place, --backend auto and --trace."""

import json

import pytest
from support import Model, check, inspect, nnweld, refusal, run
from support.model import model_path
from support.opencl import require_device
from support.program import save_inputs


@pytest.fixture(autouse=True)
def device():
    require_device()


def layers():
    m = Model()
    x = m.MatMul(m.input("x", (64, 96)), m.weight(96, 64), name="first")
    x = m.MatMul(m.Softmax(x, name="a=b"), m.weight(64, 32), name="second")
    return m.output(x)


def placement(*options):
    steps = inspect(layers(), *options)["steps"]
    return " ".join("|" if step["kernel"] == "transfer" else step["backend"] for step in steps)


@pytest.mark.parametrize(
    ("options", "steps"),
    [
        ("--place MatMul=ref", "ref cpu ref"),
        ("--place second=opencl", "cpu cpu | opencl |"),
        ("--backend opencl --place a=b=cpu", "| opencl | cpu | opencl |"),
        ("--place first=ref --place MatMul=opencl", "ref cpu | opencl |"),
        ("--place MatMul=opencl --place MatMul=ref", "ref cpu ref"),
    ],
)
def test_place(options, steps):
    assert placement(*options.split()) == steps
    check(layers(), *options.split())


def test_a_rule_that_meets_nothing_is_refused():
    assert "no step computes an operator or a node 'Conv'" in refusal(
        layers(), "--place", "Conv=ref"
    )


def test_what_a_back_end_cannot_do_is_said(tmp_path):
    m = Model()
    m.output(m.Add(m.input("x", (4,), "int64"), 1))
    result = nnweld("inspect", model_path(m, tmp_path), "--place", "Add=opencl")
    assert "opencl cannot do 1 of the steps of 'Add'" in result.stderr


def test_a_device_that_gets_no_step_is_said(tmp_path):
    m = Model()
    m.output(m.Add(m.input("x", (4,), "int64"), 1))
    result = nnweld("inspect", model_path(m, tmp_path), "--backend", "opencl")
    assert "no step of this model runs on opencl" in result.stderr


def test_auto_measures_once_and_again_after_damage(tmp_path, monkeypatch):
    monkeypatch.setenv("NNWELD_CACHE", str(tmp_path))
    check(layers(), "--backend", "auto")
    (profile,) = tmp_path.glob("profiles-1/*")
    first = profile.read_bytes()
    assert first[8:].startswith(b"nnweld profile 1\nrun ")
    run(layers(), "--backend", "auto")
    assert profile.read_bytes() == first
    profile.write_bytes(first[:-9])
    check(layers(), "--backend", "auto")
    assert profile.read_bytes().count(b"\nnode ") == 3


def test_auto_without_a_driver_runs_on_the_cpu(tmp_path, monkeypatch):
    monkeypatch.setenv("OCL_ICD_VENDORS", str(tmp_path))
    result = nnweld("inspect", model_path(layers(), tmp_path), "--backend", "auto", "--json")
    assert "all steps run on cpu" in result.stderr
    assert {step["backend"] for step in json.loads(result.stdout)["steps"]} == {"cpu"}


def test_auto_is_not_for_generated_code(tmp_path):
    command = ["compile", model_path(layers(), tmp_path), "-o", tmp_path / "out"]
    assert "leave it out" in nnweld(*command, "--backend", "auto", status=1).stderr


@pytest.mark.parametrize("command", [["run"], ["bench", "--seconds", "0.01"]])
def test_a_trace_has_steps_parts_and_transfers(command, tmp_path):
    m = layers()
    options = ["--threads", "2", "--place", "second=opencl", "--trace", tmp_path / "trace.json"]
    nnweld(*command, model_path(m, tmp_path), *save_inputs(m.feeds, tmp_path), *options)
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    tracks = {event["tid"]: event["args"]["name"] for event in events if event["ph"] == "M"}
    calls = sorted((event for event in events if event["ph"] == "X"), key=lambda e: e["ts"])
    assert [tracks[call["tid"]].split()[0] for call in calls] == [
        *["thread"] * 3,
        *["transfers", "opencl", "transfers"],
    ]
    assert {(call["args"]["part"], *call["args"]["nodes"]) for call in calls[:2]} == {
        (0, "first"),
        (1, "first"),
    }
    assert calls[0]["ts"] == 0
    assert calls[2]["ts"] + calls[2]["dur"] <= calls[3]["ts"] + 0.002
