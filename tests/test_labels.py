"""The top five of `run --labels`, and lists of labels as people save them."""

from pathlib import Path

import numpy as np
import pytest
from support import Array, Model, nnweld, save_inputs

SCORES = np.float32([0.5, 4, -1, 2, 3, 0.25, 1])
LABELS = ["ant", "café", "dog", "eel, moray", "fox", "gnu", "hen"]
TEXT = "".join(f"{label}\n" for label in LABELS)
TOP_FIVE = """\
  4    1  café
  3    4  fox
  2    3  eel, moray
  1    6  hen
  0.5  0  ant
"""


def classify(folder: Path, labels: bytes, scores: Array = SCORES, status: int = 0) -> str:
    m = Model()
    m.output(*m.Identity(m.input("x", scores), outputs=["y"])).save(folder / "m.onnx")
    (folder / "labels.txt").write_bytes(labels)
    inputs = save_inputs(m.feeds, folder)
    result = nnweld("run", "m.onnx", *inputs, "--labels", "labels.txt", cwd=folder, status=status)
    return result.stdout + result.stderr


@pytest.mark.parametrize(
    "text",
    [
        TEXT,
        TEXT.replace("\n", "\r\n"),
        TEXT.replace("\n", "\r"),
        TEXT.replace("\n", " \t\n"),
        "\ufeff" + TEXT,
        TEXT.rstrip(),
        TEXT + "\n \r\n",
    ],
)
def test_forms_of_a_list(text: str, tmp_path: Path) -> None:
    assert classify(tmp_path, text.encode()) == "y: float32[7]\n" + TOP_FIVE


@pytest.mark.parametrize("shape", [(1, 7), (1, 7, 1, 1), (1, 1, 1, 7)])
def test_shapes_of_scores(shape: tuple[int, ...], tmp_path: Path) -> None:
    assert classify(tmp_path, TEXT.encode(), SCORES.reshape(shape)).endswith("]\n" + TOP_FIVE)


def test_each_item_of_a_batch_has_its_own(tmp_path: Path) -> None:
    shown = classify(tmp_path, b"no\nyes", np.float32([[1, 2], [4, np.nan]]))
    assert shown == "y: float32[2x2]\n  2  1  yes\n  1  0  no\n\n  4         0  no\n  NaN  1 of 2\n"


def test_labels_stay_text(tmp_path: Path) -> None:
    assert "  \\x1b[2J%s\n" in classify(tmp_path, TEXT.replace("fox", "\x1b[2J%s").encode())


def test_a_blank_line_keeps_its_place(tmp_path: Path) -> None:
    shown = classify(tmp_path, TEXT.replace("dog", "").encode())
    assert TOP_FIVE in shown
    assert "line 3 is blank" in shown


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (TEXT[4:].encode(), "has 6 labels, but output 'y' is float32[7]; if the model's first"),
        (b"background\n" + TEXT.encode(), "a background that the model lacks, remove it"),
        (b"\n", "has 0 labels"),
        (TEXT.encode("utf-16"), "UTF-16"),
        (TEXT.encode("utf-16-be"), "UTF-16"),
        (TEXT.encode("latin-1"), "labels.txt: line 2 is not UTF-8"),
    ],
)
def test_lists_that_do_not_fit(content: bytes, message: str, tmp_path: Path) -> None:
    [line] = classify(tmp_path, content, status=1).splitlines()
    assert message in line


def test_a_map_of_scores_takes_no_labels(tmp_path: Path) -> None:
    scores = np.zeros((1, 3, 7), np.float32)
    assert "one score for each class" in classify(tmp_path, TEXT.encode(), scores, status=1)


def test_quantized_outputs_are_shown_dequantized(tmp_path: Path) -> None:
    m = Model()
    x = m.input("x", SCORES)
    m.output(m.ReduceMax(x), *m.QuantizeLinear(x, 0.25, np.int8(-9), outputs=["y"]))
    command = ["run", m.save(tmp_path / "m.onnx"), *save_inputs(m.feeds, tmp_path)]
    heading = "y: int8[7], dequantized with scale 0.25 and zero point -9\n"
    assert heading + "  values   0.5 4 -1 2 3 0.25 1\n" in nnweld(*command).stdout
    (tmp_path / "labels.txt").write_text(TEXT)
    shown = nnweld(*command, "--labels", tmp_path / "labels.txt", "-o", tmp_path).stdout
    assert shown == heading + TOP_FIVE
    assert (np.load(tmp_path / "output_1.npy") == SCORES * 4 - 9).all()
