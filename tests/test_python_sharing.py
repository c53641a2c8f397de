"""A Python model in several threads and processes, and as a pickle."""

import io
import json
import pickle
import shutil
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnx
import pytest
from support import ROOT, Model, execute
from support.caffe import CaffeNet
from support.caffe2 import Net
from support.package import FOLDER, nnweld
from support.tflite import TfliteModel

DOUBLING = 2 * np.eye(256, dtype=np.float32)


def save_onnx(folder: Path) -> Path:
    """Some of its external data belongs to a node that follows one whose shapes must be known."""
    m = Model()
    x = m.input("x", [1, 256], declared=["rows", "columns"])
    y = m.Add(m.MatMul(x, DOUBLING), m.Constant(value=np.zeros(256, np.float32)))
    proto = m.output(y).proto()
    proto.graph.node[1].attribute[0].t.name = "zeros"
    external = {"all_tensors_to_one_file": False, "convert_attribute": True, "size_threshold": 0}
    onnx.save(proto, folder / "m.onnx", save_as_external_data=True, **external)
    return folder / "m.onnx"


def save_caffe(folder: Path) -> Path:
    net, param = CaffeNet(), "num_output: 256 bias_term: false"
    net.layer("InnerProduct", net.input([1, 256]), param=param, weights=[DOUBLING])
    path = net.save(folder)
    path.write_text(path.read_text().replace("dim: 256", "dim: 0"))
    return path


def save_caffe2(folder: Path) -> Path:
    net = Net()
    net.save(folder, ["x"], [net.FC("x", DOUBLING, np.zeros(256, np.float32))])
    return folder / "predict_net.pb"


def save_nnpackage(folder: Path) -> Path:
    t = TfliteModel(circle=True)
    t.output(t.MUL(t.input([1, 256]), np.full(256, 2, np.float32)))
    t.save(folder / "m.circle")
    (folder / "metadata").mkdir()
    (folder / "metadata" / "MANIFEST").write_text(json.dumps({"models": ["m.circle"]}))
    return folder


@pytest.mark.parametrize("save", [save_onnx, save_caffe, save_caffe2, save_nnpackage])
def test_a_pickle_holds_every_file(save, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    folder = Path("model")
    folder.mkdir()
    model = nnweld.load(save(folder))
    shutil.rmtree(folder)
    x = np.arange(256).reshape(1, 256)
    assert np.array_equal(pickle.loads(pickle.dumps(model)).run(x)[0], 2 * x)


def stored_state(version: int) -> dict[str, object]:
    """Format 1, spelled out, since every later version must read it."""
    m, two = Model(), io.BytesIO()
    m.output(m.Mul(m.input("x", [1], declared=["n"]), m.input("factor", [1])))
    np.save(two, np.float32([2]))
    files = {"m": m.proto().SerializeToString(), "<file 1>": two.getvalue()}
    options = ["dim=n=2", "O=0", "no-winograd", "plans=2", "const=factor=<file 1>"]
    return {"version": version, "path": "m", "files": files, "options": options}


def pickled(version: int) -> bytes:
    return b"\x80\x03cnnweld\nModel\n)\x81" + pickle.dumps(stored_state(version), 3)[2:-1] + b"b."


def test_a_pickle_has_a_version() -> None:
    model = pickle.loads(pickled(1))
    assert [port.shape for port in model.inputs] == [(2,)]
    assert model.run([1, 2])[0].tolist() == [2, 4]
    assert model.__getstate__() == stored_state(1), "another format needs another version"
    assert pickle.dumps(model, 3).startswith(b"\x80\x03cnnweld\nModel\n")
    with pytest.raises(nnweld.Error, match=r"in format 2, .* upgrade nnweld"):
        pickle.loads(pickled(2))


def test_threads_forks_and_pools(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("PYTHONPATH", str(FOLDER))
    execute(sys.executable, ROOT / "tests" / "programs" / "fan_out.py", save_onnx(tmp_path))


def test_a_run_goes_on_while_another_is_inside_the_library() -> None:
    """Under an interval this long, a thread keeps the GIL until it gives it up."""
    m = Model()
    body = Model()
    _, going, x = body.input("i", [], np.int64), body.input("go", [], bool), body.input("v", [1])
    body.output(body.Identity(going), body.Add(x, x))
    turns = m.input("turns", np.array(0))
    [y] = m.Loop(turns, None, np.zeros(1, np.float32), body=body.graph, outputs=["y"])
    model = nnweld.load(m.output(y).proto())
    is_started, is_overtaken = threading.Event(), threading.Event()

    def long_runs() -> bool:
        for power in range(16, 28):
            is_started.set()
            model.run(2**power)
            if is_overtaken.is_set():
                return True
        return False

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        with ThreadPoolExecutor(1) as pool:
            other = pool.submit(long_runs)
            is_started.wait()
            model.run(1)
            is_overtaken.set()
            assert other.result()
    finally:
        sys.setswitchinterval(interval)
    [plan] = model._runner._plans.values()
    assert len(plan.idle) == 2


def test_threads_take_turns_at_state() -> None:
    m = Model()
    [after] = m.Add(m.input("x", [4096]), m.input("total", [4096]), outputs=["after"])
    model = nnweld.load(m.output(m.ReduceMin(after)).proto(), state={"after": "total"})
    with ThreadPoolExecutor(4) as pool:
        totals = [y.item() for [y] in pool.map(model.run, [np.ones(4096, np.float32)] * 500)]
    assert sorted(totals) == list(range(1, 501))
