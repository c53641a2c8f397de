"""An index from the data that is out of range fails the run, wherever the model runs.

One model for each format holds every operator that takes indices, each with an input of its own.
A trial spoils one of those inputs.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pytest
from support import PROGRAM, Model, build_generated, execute, model_path, run, save_inputs
from support.caffe import CaffeNet
from support.generated import SANITIZERS
from support.opencl import require_device
from support.tflite import TfliteModel

SIZE = 4  # Of each axis that is indexed.
PAST_THE_END = (SIZE, 2**32, 2**63 - 1, -SIZE - 1, -(2**32), -(2**63))
ONLY_FROM_THE_START = (SIZE, 2**32, -1, -(2**63))


@dataclass
class Subject:
    model: Model | TfliteModel
    bad_values: dict[str, tuple[int, tuple[int, ...]]] = field(default_factory=dict)

    def index(self, name, shape, bad, dtype=np.int64):
        """An input of zeros, whose last element each of the bad values may replace."""
        self.bad_values[name] = len(self.model.feeds), bad
        if isinstance(self.model, Model):
            return self.model.input(name, np.zeros(shape, dtype))
        return self.model.input(np.zeros(shape, dtype), name=name)

    def trials(self, folder: Path, most: int = 6) -> Iterator[tuple[str, list[Path]]]:
        good = save_inputs(self.model.feeds, folder)
        for name, (place, values) in self.bad_values.items():
            for value in values[:most]:
                spoilt = self.model.feeds[place].copy()
                spoilt.flat[-1] = value
                np.save(folder / "spoilt.npy", spoilt)
                yield f"{name} {value}", [*good[:place], folder / "spoilt.npy", *good[place + 1 :]]

    def check(self, folder: Path, *command: str | Path, most: int = 6) -> None:
        execute(*command, *save_inputs(self.model.feeds, folder), "-o", folder / "good")
        for trial, files in self.trials(folder, most):
            error = execute(*command, *files, "-o", folder / trial, status=1).stderr
            assert "an index is out of range" in error, trial
            assert not (folder / trial).exists()


def onnx_subject() -> Subject:
    m = Model(opset=24)
    s = Subject(m)
    x, image = m.input("x", (SIZE, SIZE)), m.input("image", (SIZE, 1, 2, 2))
    rows, cube = m.weight(2, SIZE), m.weight(2, SIZE, 2)
    too_long = (SIZE + 1, -1)
    m.output(
        m.Gather(x, s.index("gather", (2,), PAST_THE_END)),
        m.Gather(m.weight(SIZE, 3), s.index("int32", (), (SIZE, -(2**31)), np.int32)),
        m.GatherElements(x, s.index("elements", (2, 3), PAST_THE_END), axis=1),
        m.GatherND(x, s.index("tuples", (3, 2), PAST_THE_END)),
        m.ScatterElements(x, s.index("scatter", (2, SIZE), PAST_THE_END), rows),
        m.ScatterElements(x, s.index("corner", (1, 2), PAST_THE_END), m.weight(1, 2)),
        m.ScatterND(x, s.index("scatter_rows", (2, 1), PAST_THE_END), rows, reduction="add"),
        m.TensorScatter(cube, m.weight(2, 1, 2), s.index("cache", (2,), ONLY_FROM_THE_START)),
        m.ReverseSequence(x, s.index("lengths", (SIZE,), (*too_long, 2**32, -(2**63)))),
        m.NegativeLogLikelihoodLoss(x, s.index("labels", (SIZE,), ONLY_FROM_THE_START)),
        m.RoiAlign(image, np.ones((2, 4), "f"), s.index("boxes", (2,), ONLY_FROM_THE_START)),
        m.MaxUnpool(
            m.weight(1, 1, 1, 1),
            s.index("unpool", (1, 1, 1, 1), ONLY_FROM_THE_START),
            kernel_shape=[2, 2],
        ),
        m.RotaryEmbedding(
            m.weight(1, 1, 2, 8), x, x, s.index("positions", (1, 2), ONLY_FROM_THE_START)
        ),
        m.SequenceAt(m.SplitToSequence(x), s.index("member", (), PAST_THE_END)),
        m.ArrayFeatureExtractor(
            x, s.index("features", (2,), ONLY_FROM_THE_START), domain="ai.onnx.ml"
        ),
        m.RNN(
            m.Reshape(x, [SIZE, 2, 2]),
            *[m.weight(1, 2, 2)] * 2,
            None,
            s.index("steps", (2,), too_long, np.int32),
            hidden_size=2,
        ),
    )
    return s


def tflite_subject() -> Subject:
    m = TfliteModel()
    s = Subject(m)
    x, narrow = m.input((SIZE, SIZE)), (SIZE, -1, -(2**31))
    m.output(
        m.GATHER(x, s.index("gather", (2,), ONLY_FROM_THE_START)),
        m.GATHER(x, s.index("batched", (SIZE, 2), narrow, np.int32), axis=1, batch_dims=1),
        m.GATHER(x, s.index("int16", (2,), (SIZE, -1), np.int16)),
        m.GATHER_ND(x, s.index("tuples", (3, 2), ONLY_FROM_THE_START)),
        m.EMBEDDING_LOOKUP(s.index("words", (2,), narrow, np.int32), x, out=np.float32),
        m.SCATTER_ND(
            s.index("scatter", (SIZE, 1), narrow, np.int32), x, [SIZE, SIZE], out=np.float32
        ),
        m.SLICE(x, s.index("begin", (2,), (SIZE - 1, -1, 2**31 - 1), np.int32), [2, 2]),
    )
    return s


subjects = pytest.mark.parametrize("make", [onnx_subject, tflite_subject])


@subjects
@pytest.mark.parametrize(("options", "most"), [("", 6), ("--backend=ref -O0", 1)])
def test_run(make, options: str, most: int, tmp_path: Path) -> None:
    subject = make()
    model = model_path(subject.model, tmp_path)
    subject.check(tmp_path, PROGRAM, "run", model, *options.split(), most=most)


@subjects
def test_generated_code_stays_in_bounds(make, tmp_path: Path) -> None:
    subject = make()
    options = ("--target=portable", "--optimize=memory", "--threads=2")
    program = build_generated(subject.model, tmp_path, *options, flags=(*SANITIZERS, "-pthread"))
    subject.check(tmp_path, program)


def test_opencl(tmp_path: Path) -> None:
    require_device()
    m = Model()
    subject = Subject(m)
    m.output(m.Gather(m.input("x", (SIZE, 9)), subject.index("at", (2,), (2**32, -(2**63)))))
    subject.check(tmp_path, PROGRAM, "run", model_path(m, tmp_path), "--backend=opencl")


def test_a_nan_names_no_row_and_no_image(tmp_path: Path) -> None:
    net = CaffeNet()
    nan = np.array([np.nan], np.float32)
    settings = "input_dim: 2 num_output: 1"
    net.layer("Embed", net.input(nan), param=settings, weights=[(2, 1), (1,)])
    m = Model()
    box = m.input("box", np.array([[np.nan, 0, 0, 1, 1]], np.float32))
    m.output(m.MaxRoiPool(m.weight(1, 1, 2, 2), box, pooled_shape=[1, 1]))
    for model, feeds in (net.save(tmp_path), [nan]), (model_path(m, tmp_path), m.feeds):
        result = execute(PROGRAM, "run", model, *save_inputs(feeds, tmp_path), status=1)
        assert "an index is out of range" in result.stderr


def test_a_nan_is_hot_nowhere() -> None:
    m = Model()
    x = m.input("x", np.array([np.nan, 1], np.float32))
    m.output(
        m.OneHot(x, 2, [0.0, 1.0]), m.OneHotEncoder(x, cats_int64s=[0, 1], domain="ai.onnx.ml")
    )
    assert [y.tolist() for y in run(m)] == [[[0, 0], [0, 1]]] * 2
