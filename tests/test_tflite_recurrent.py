"""TFLite's recurrent operators, over consecutive runs, against TensorFlow Lite's own."""

import itertools
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from support import cells
from support.cases import shared_folder
from support.cells import Cell
from support.compare import Array
from support.generated import SANITIZERS, WARNINGS
from support.program import refusal
from support.streams import check_generated_stream, check_stream, reference_stream
from support.tflite import RELU, Reference, TfliteModel

REAL = ["float", "hybrid", "asymmetric"]
FEATURES = list(itertools.product([False, True], repeat=5))


def check(m: TfliteModel, folder: Path) -> None:
    check_stream(m.save(folder / "model.tflite"), *reference_stream(m))


@pytest.mark.parametrize("arithmetic", [*REAL, "integer"])
@pytest.mark.parametrize("op", ["LSTM", "UNIDIRECTIONAL_SEQUENCE_LSTM"])
def test_lstm(op: str, arithmetic: str, tmp_path: Path) -> None:
    m = TfliteModel(seed=len(op))
    for features in FEATURES:
        cells.lstm(m, op, Cell(arithmetic, *features))
    check(m, tmp_path)


@pytest.mark.parametrize("arithmetic", REAL)
def test_bidirectional_lstm(arithmetic: str, tmp_path: Path) -> None:
    m = TfliteModel()
    for cell in (Cell(arithmetic, *features) for features in FEATURES):
        if not cell.normalized:
            cells.lstm(m, "BIDIRECTIONAL_SEQUENCE_LSTM", cell)
    check(m, tmp_path)


@pytest.mark.parametrize("arithmetic", REAL)
@pytest.mark.parametrize("op", ["RNN", "UNIDIRECTIONAL_SEQUENCE_RNN", "BIDIRECTIONAL_SEQUENCE_RNN"])
def test_rnn(op: str, arithmetic: str, tmp_path: Path) -> None:
    m = TfliteModel()
    for _ in range(10):
        cells.rnn(m, op, Cell(arithmetic))
    check(m, tmp_path)


@pytest.mark.parametrize("arithmetic", [*REAL, "integer"])
def test_svdf(arithmetic: str, tmp_path: Path) -> None:
    m = TfliteModel()
    for _ in range(20):
        cells.svdf(m, Cell(arithmetic))
    check(m, tmp_path)


@pytest.mark.parametrize(
    ("target", "cc", "flags"), [("native", "gcc", ["-O1"]), ("portable", "clang", SANITIZERS)]
)
def test_generated_code(target: str, cc: str, flags: list[str], tmp_path: Path) -> None:
    m = TfliteModel(seed=1)
    cells.lstm(m, "UNIDIRECTIONAL_SEQUENCE_LSTM", Cell("integer", projected=True))
    cells.lstm(m, "BIDIRECTIONAL_SEQUENCE_LSTM", Cell(peephole=True))
    cells.rnn(m, "RNN", Cell("hybrid"))
    cells.svdf(m, Cell("integer"))
    model = m.save(tmp_path / "model.tflite")
    check_generated_stream(model, *reference_stream(m), target, cc, [*WARNINGS, *flags])


@pytest.mark.parametrize(
    "case",
    [
        "models/mnist_lstm_float",
        "models/mnist_lstm_int8",
        "models/okay_nabu_int8",
        "models-without-outputs/keyword_scrambled_svdf",
    ],
)
def test_real_models(case: str, tmp_path: Path) -> None:
    model = tmp_path / "model.tflite"
    model.symlink_to(shared_folder(case, model.name))
    reference, random = Reference(model), TfliteModel().random
    ports = reference.interpreter.get_input_details()
    inputs = [[random(*port["shape"], dtype=port["dtype"]) for port in ports] for _ in range(60)]
    wanted = [reference.run(run) for run in inputs]
    check_stream(model, inputs, wanted)
    check_generated_stream(model, inputs, wanted, "native", "cc", WARNINGS)


def test_gru(tmp_path: Path) -> None:
    m = TfliteModel(circle=True)
    w, b, r, c, first = (m.random(*shape) for shape in [(15, 4), (15,), (15, 5), (15,), (1, 1, 5)])
    m.output(m.GRU(m.input([6, 1, 4]), w, b, r, c, first))
    h = first
    for x in m.feeds[0]:
        given, kept = np.split(x @ w.T + b, 3, -1), np.split(h @ r.T + c, 3, -1)
        update, reset = (1 / (1 + np.exp(-given[i] - kept[i])) for i in range(2))
        h = update * h + (1 - update) * np.tanh(given[2] + reset * kept[2])
    check_stream(m.save(tmp_path / "model.circle"), [m.feeds] * 2, [[h]] * 2)


def test_svdf_with_an_int8_state(tmp_path: Path) -> None:
    """Only TFLite Micro has it. With these scales nothing is rounded."""
    m = TfliteModel()
    x = m.input([1, 2], np.int8, scale=1, zero_point=1)
    features, times = (m.constant(w, np.int8, scale=1) for w in ([[1, 2]], [[1, -1]]))
    state = m.tensor(np.int8, [1, 2], scale=1, zero_point=100, is_variable=True)
    m.output(m.SVDF(x, features, times, None, state, rank=1))
    inputs = [[np.array([pair], np.int8)] for pair in ([2, 3], [0, 0], [50, 1])]
    # The features are 5, -3 and 49, of which the state can hold only 27.
    wanted = [[np.array([[1 + y]], np.int8)] for y in (0 - 5, 5 + 3, -3 - 27)]
    check_stream(m.save(tmp_path / "model.tflite"), inputs, wanted)


def circular_buffer(cycles: int) -> TfliteModel:
    m = TfliteModel()
    kind: dict[str, Any] = {"dtype": np.int8, "scale": 0.5, "zero_point": -7}
    window = m.tensor(shape=[1, 3, 2, 4], is_variable=True, **kind)
    x = m.input([1, 1, 2, 4], **kind)
    m.output(m.custom("CIRCULAR_BUFFER", x, options={"cycles_max": cycles}, out=window))
    return m


def test_circular_buffer(tmp_path: Path) -> None:
    m = circular_buffer(1)
    entries: list[Array] = [np.full((1, 1, 2, 4), -7, np.int8)] * 2
    entries += [m.random(1, 1, 2, 4, dtype=np.int8) for _ in range(6)]
    wanted = [[np.concatenate(entries[run : run + 3], 1)] for run in range(6)]
    check_stream(m.save(tmp_path / "model.tflite"), [[x] for x in entries[2:]], wanted)
    assert "cycles_max is 1" in refusal(circular_buffer(2).save(tmp_path / "model.tflite"))


@pytest.mark.parametrize(
    ("operand", "change", "cause"),
    [
        (0, {"type": 7}, "an LSTM on int16"),
        (2, {"shape": [1, 1], "buffer": 0, "isVariable": True}, "input 2 is int8[1x1], but must"),
        (18, {"isVariable": False}, "read before anything defines it"),
        (19, {"quantization": None}, "0 scales"),
        (None, {"fusedActivationFunction": RELU}, "activation is not tanh"),
        (None, {"kernelType": 1}, "basic LSTM kernel"),
    ],
)
def test_lstm_refusals(
    operand: int | None, change: dict[str, object], cause: str, tmp_path: Path
) -> None:
    m = TfliteModel()
    cells.lstm(m, "LSTM", Cell("integer"))
    node = m.fields.operators[0]
    changed = node.builtinOptions if operand is None else m.fields.tensors[node.inputs[operand]]
    vars(changed).update(change)
    assert cause in refusal(m.save(tmp_path / "model.tflite"))
