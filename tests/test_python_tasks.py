"""nnweld.compile(), inspect(), verify() and `python -m nnweld`, beside the command."""

import _thread
import operator
import pickle
import signal
import sys
from itertools import starmap
from pathlib import Path

import numpy as np
import pytest
from support import PROGRAM, Model, execute, inspect, require_tool
from support.names import named_model
from support.package import FOLDER, nnweld
from support.samples import difference, small_network
from support.tflite import TfliteModel
from support.tools import contents, require_building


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


@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning", "ignore:.*taken as 1")
@pytest.mark.parametrize("raised", [KeyboardInterrupt, TimeoutError])
@pytest.mark.parametrize("function", ["compile_model", "inspect_model", "read_outline"])
def test_a_signal_in_the_library_comes_out_as_itself(function, raised, tmp_path, monkeypatch):
    """The model gives a notice, so the listener is called too while the signal is pending."""
    real = getattr(nnweld._library, function)

    def signalled(*arguments) -> int:  # No Python runs between these two.
        calls = [(_thread.interrupt_main, signal.SIGUSR1), (real, *arguments)]
        return list(starmap(operator.call, calls))[-1]

    def handle(*_) -> None:
        raise raised

    m = Model()
    proto = m.output(m.Neg(m.input("x", [1, 6], declared=["n", 6]))).proto()
    task = {"compile_model": nnweld.compile, "inspect_model": nnweld.inspect}
    monkeypatch.setattr(nnweld._library, function, signalled)
    monkeypatch.chdir(tmp_path)
    before = signal.signal(signal.SIGUSR1, handle)
    try:
        with pytest.raises(raised):
            task.get(function, nnweld.load)(proto)
    finally:
        signal.signal(signal.SIGUSR1, before)
    assert contents(tmp_path) == {}


def test_a_name_that_is_not_utf8_stays_apart_from_its_spelling(tmp_path: Path) -> None:
    path = named_model("onnx", tmp_path / "m", ["NOT8", r"\xff\xc0\xed\xa0"])
    raw, spelt = "\udcff\udcc0\udced\udca0", r"\xff\xc0\xed\xa0"
    model = nnweld.load(path)
    assert [port.name for port in model.inputs] == [raw, spelt]
    outputs = model.run({spelt: [[1, 1]], raw: [[5, 5], [7, 7]]})
    assert [y.tolist() for y in outputs] == [[[10, 10], [14, 14]], [[3, 3]]]
    facts = nnweld.inspect(path, shape={raw: (4, 2)}, dim={spelt: 3})
    assert {port["name"]: port["shape"] for port in facts["inputs"]} == {
        spelt: [4, 2],
        r"\x5cxff\x5cxc0\x5cxed\x5cxa0": [3, 2],
    }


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
