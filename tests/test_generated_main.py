"""The program that --main adds."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from support.compare import assert_outputs
from support.generated import SANITIZERS, affine, generate
from support.model import Model
from support.npy import npy
from support.oracle import oracle
from support.program import build_generated, load_outputs, nnweld, save_inputs
from support.tools import contents, execute

IMAGE = affine().feeds[0]


@dataclass
class Built:
    program: Path
    weights: Path

    def run(self, folder: Path, content: bytes, status: int, weights: Path | None = None) -> str:
        (folder / "in.npy").write_bytes(content)
        arguments = ("--weights", weights or self.weights, "-o", "new/results", "in.npy")
        result = execute(self.program, *arguments, status=status, cwd=folder)
        assert (folder / "new").exists() == (status == 0)
        assert result.stdout == ""
        return result.stderr


@pytest.fixture(scope="module")
def built(tmp_path_factory: pytest.TempPathFactory) -> Built:
    folder = tmp_path_factory.mktemp("main")
    options = ("--name", "net", "--weights", "file", "--target", "portable")
    program = build_generated(affine(), folder, *options, flags=SANITIZERS)
    return Built(program, folder / "src" / "net.weights")


@pytest.mark.parametrize("version", [1, 2, 3])
def test_it_reads_every_version_of_the_format(built: Built, tmp_path: Path, version: int) -> None:
    assert built.run(tmp_path, npy(IMAGE, version), status=0) == ""
    assert_outputs(load_outputs(tmp_path / "new" / "results"), oracle(affine()))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (npy(IMAGE.astype(np.float64)), "type '<f8', but input 'image' is float32"),
        (npy(IMAGE.astype(np.int32)), "type '<i4'"),
        (npy(IMAGE.astype(">f4")), "type '>f4'"),
        (npy(IMAGE.reshape(3, 2)), "shape (3,2), but input 'image' has (2, 3)"),
        (npy(IMAGE.reshape(2, 3, 1)), "shape (2,3,1)"),
        (npy(IMAGE[:, 0]), "shape (2,)"),
        (npy(np.zeros((2, 30), np.float32)), "shape (2,30)"),
        (npy(np.asfortranarray(IMAGE)), "Fortran order"),
        (npy(IMAGE)[:-1], "too short"),
        (npy(IMAGE) + b"\0", "too long"),
        (npy(IMAGE)[:40], "not a NumPy array"),
        (npy(IMAGE).replace(b"shape", b"sizes"), "not a NumPy array"),
        (b"1,2,3,4,5,6\n", "not a NumPy array"),
        (b"", "not a NumPy array"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_wrong_input(built: Built, tmp_path: Path, content: bytes, message: str) -> None:
    error = built.run(tmp_path, content, status=1)
    assert message in error
    assert "'in.npy'" in error


def test_wrong_weights(built: Built, tmp_path: Path) -> None:
    right = built.weights.read_bytes()
    other = generate(affine(seed=1), tmp_path, "--weights", "file", "--target", "portable")
    path = tmp_path / "wrong.weights"
    assert "cannot read" in built.run(tmp_path, npy(IMAGE), 1, path)
    for content, message in [
        (right[:-1], "too short"),
        (right + b"\0", "too long"),
        ((other / "net.weights").read_bytes(), "another compile"),
    ]:
        path.write_bytes(content)
        assert message in built.run(tmp_path, npy(IMAGE), 1, path)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("--weights w in.npy", "pass -o DIR"),
        ("--weights w in.npy -o", "-o needs a value"),
        ("--weights w -o out", "number of inputs"),
        ("--weights w -o out a.npy b.npy", "number of inputs"),
        ("-o out in.npy", "pass --weights net.weights"),
        ("--fast", "unknown option '--fast'"),
    ],
)
def test_bad_usage(built: Built, line: str, message: str) -> None:
    error = execute(built.program, *line.split(), status=2).stderr
    assert message in error
    assert execute(built.program, "--help").stdout in error
    assert "'image': float32 (2, 3)" in error


def test_an_unwritable_folder(built: Built, tmp_path: Path) -> None:
    (image,) = save_inputs([IMAGE], tmp_path)
    result = execute(built.program, "--weights", built.weights, "-o", image, image, status=1)
    assert "cannot write" in result.stderr


def test_it_writes_as_run_does_and_a_failure_changes_nothing(tmp_path: Path) -> None:
    m = Model()
    at = m.input("at", (), np.int64)
    types = ["float16", "float64", "int8", "uint8", "int16", "uint32", "bool"]
    m.output(*(m.Gather(m.input(name, (10, 2), name), at) for name in types), at)
    program = build_generated(m, tmp_path)
    inputs = save_inputs(m.feeds, tmp_path)
    execute(program, "-o", tmp_path / "main", *inputs)
    assert_outputs(load_outputs(tmp_path / "main"), oracle(m))
    nnweld("run", tmp_path / "model.onnx", *inputs, "-o", tmp_path / "run")
    assert contents(tmp_path / "main") == contents(tmp_path / "run")

    np.save(inputs[0], np.int64(10))
    assert "out of range" in execute(program, "-o", tmp_path / "main", *inputs, status=1).stderr
    assert contents(tmp_path / "main") == contents(tmp_path / "run")
