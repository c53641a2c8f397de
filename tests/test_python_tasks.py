"""nnweld.compile(), inspect(), verify() and `python -m nnweld`, beside the command."""

import pickle
import sys
from pathlib import Path

import numpy as np
import pytest
from support import PROGRAM, Model, execute, inspect, require_tool
from support.package import FOLDER, nnweld
from support.samples import difference, small_network
from support.tflite import TfliteModel
from support.tools import require_building


def contents(folder: Path) -> dict[str, bytes]:
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def test_compile_writes_what_the_command_does(tmp_path: Path) -> None:
    m = small_network()
    flags = ["--name", "net", "--weights", "file", "--main", "--target", "portable"]
    said = execute(PROGRAM, "compile", m.save(tmp_path / "m.onnx"), "-o", tmp_path / "a", *flags)
    options = {"name": "net", "weights": "file", "main": True, "target": "portable"}
    assert nnweld.compile(m.proto(), tmp_path / "é b", **options) + "\n" == said.stdout
    assert contents(tmp_path / "é b") == contents(tmp_path / "a")
    with pytest.raises(nnweld.UsageError, match="--name"):
        nnweld.compile(m.proto(), tmp_path / "c", name="int")
    assert not (tmp_path / "c").exists()


def test_inspect_gives_the_json_and_writes_pages(tmp_path: Path) -> None:
    path, page, drawing = (tmp_path / name for name in ("m.onnx", "m.html", "m.dot"))
    small_network().save(path)
    facts = nnweld.inspect(path, html=page, dot=drawing, optimize="memory")
    assert facts == inspect(path, "--optimize", "memory")
    for option, file in [("--html", page), ("--dot", drawing)]:
        written = execute(PROGRAM, "inspect", path, option, "-", "--optimize", "memory").stdout
        assert file.read_text() == written
    assert "ms" in nnweld.inspect(path, profile=True, seconds=0.01)["steps"][0]


def test_notices_are_warnings_and_constants_are_converted() -> None:
    m = Model()
    x, shape = m.input("x", [1, 6], declared=["n", 6]), m.input("shape", [2], "int64")
    proto = m.output(m.Reshape(x, shape)).proto()
    with pytest.warns(nnweld.Notice, match="leading dimension of 'x' is taken as 1"):
        facts = nnweld.inspect(proto, const={"shape": [2.0, 3.0]})
    assert facts["outputs"][0]["shape"] == [2, 3]


def test_the_module_is_the_command(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("PYTHONPATH", str(FOLDER))
    module = [sys.executable, "-m", "nnweld"]
    assert execute(*module, "--version").stdout.split() == ["nnweld", nnweld.__version__]
    assert "--nonsense" in execute(*module, "inspect", "--nonsense", status=2).stderr


@pytest.fixture
def quick_compiler(monkeypatch: pytest.MonkeyPatch) -> None:
    require_building()
    monkeypatch.setenv("CC", require_tool("tcc"))


@pytest.mark.filterwarnings("ignore:.*--seed 0")
@pytest.mark.usefixtures("quick_compiler")
def test_verify_returns_a_report_or_raises_it(tmp_path: Path) -> None:
    m, portable = difference(), {"target": "portable"}
    a, b = m.feeds
    with pytest.warns(nnweld.Notice, match="^model: no input files"):
        report = nnweld.verify(m.proto(), seed=5, O=0, folder=tmp_path / "a b", **portable)
    assert (report["agrees"], report["seed"]) == (True, 5)
    assert (tmp_path / "a b" / "model.h").exists()
    right = [(a - b).tolist()]
    assert nnweld.verify(m.proto(), {"b": b, "a": a}, expect=right, **portable)["agrees"]
    assert nnweld.verify(m.proto(), a, const={"b": b}, expect=right, **portable)["agrees"]
    with pytest.raises(nnweld.Mismatch, match="float32") as caught:
        nnweld.verify(m.proto(), b, a, expect=right, **portable)
    report = pickle.loads(pickle.dumps(caught.value)).report
    assert (report["agrees"], report["agrees_with_ref"]) == (False, True)
    with pytest.raises(nnweld.Error, match=r"^it broke\nmodel: the generated program exited"):
        nnweld.verify(m.proto(), runner="sh -c 'echo it broke >&2; exit 3'", **portable)
    for wrong, message in [
        ({"seed": "x"}, "--seed"),
        ({"expect": []}, "an array for each output: 'y'"),
        ({"against": "torch"}, "one of 'onnxruntime', 'litert'"),
        ({"against": "litert", "output": "y"}, "leave out"),
    ]:
        with pytest.raises(nnweld.UsageError, match=message):
            nnweld.verify(m.proto(), **wrong)


@pytest.mark.filterwarnings("ignore:.*--seed 0")
@pytest.mark.usefixtures("quick_compiler")
def test_verify_compares_with_a_peer(tmp_path: Path) -> None:
    t = TfliteModel()
    t.output(t.SUB(t.input([2, 3], name="a"), t.input([2, 3], name="b")))
    m, (a, b) = difference(), difference().feeds
    for against, content in [
        ("onnxruntime", m.proto().SerializeToString()),
        ("litert", t.encode()),
    ]:
        (path := tmp_path / against).write_bytes(content)
        options = {"against": against, "target": "portable"}
        assert nnweld.verify(content, a.tolist(), b, **options)["agrees"]
        assert nnweld.verify(path, const={"a": a}, **options)["agrees"]

    # docs/onnx.md: onnxruntime gives zeros for a length of 0, and nnweld copies.
    m = Model()
    m.output(m.ReverseSequence(m.input("x", [2, 2]), np.array([0, 2])))
    with pytest.raises(nnweld.Mismatch) as caught:
        nnweld.verify(m.proto(), against="onnxruntime", target="portable")
    assert caught.value.report["agrees_with_ref"]
