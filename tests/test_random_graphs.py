"""A slice of the random graphs, and the proof that their harness can fail."""

import json
import os
import signal
import sys
from dataclasses import replace
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
from random_graphs.families import SCALES, graph_for, kind_of
from random_graphs.finding import save
from random_graphs.graph import Graph, Variable, join
from random_graphs.isolation import Crash, isolated
from random_graphs.onnx_graphs.growers import OnnxGrower
from random_graphs.replay import advance
from random_graphs.rounding import Unsuitable
from random_graphs.shrink import shrink
from random_graphs.tflite_graphs.grower import TfliteGrower
from random_graphs.verdict import compare, expected
from support import ROOT, Array, Model, check, execute, nnweld, require_tool, run
from support.opencl import require_device
from support.tflite import TfliteModel

GRAPHS = 400

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")  # NumPy's, of infinities.


def test_a_slice_passes_and_reaches_the_fast_paths(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    import_module("support.package")  # It skips where Python cannot load the library.
    require_tool("tcc")
    require_device()
    options = ["--graphs", str(GRAPHS), "--folder", tmp_path, "--shrink", "1"]
    options += ["--without", "c-gcc*", "c-clang*", "opencl-gpu-style"]
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "tests"))
    execute(sys.executable, "-m", "random_graphs", *options)
    report = json.loads((tmp_path / "report.json").read_text())
    passed = [report[f"passed against {name}"] for name in ("onnxruntime", "TFLite")]
    assert sum(counts["guarded"] for counts in passed) == GRAPHS
    assert all(counts[name] > 20 for counts in passed for name in ("ref", "opencl", "c-tcc"))
    paths = {
        "a stream in parts",
        "a batch in a loop",
        "threads' parts",
        "winograd_f32",
        "attention_f32",
        "gemm_i8",
        "while",
        "conv_lean",
        "state",
        "numbers that are not finite",
    }
    assert paths <= report["graphs that reach"].keys()


@pytest.mark.parametrize("options", [["--threads", "3"], ["--optimize", "memory"], ["-O0"]])
def test_through_the_command(options: list[str], monkeypatch: pytest.MonkeyPatch) -> None:
    """This is how the sanitized build gets them."""
    monkeypatch.setenv("NNWELD_GUARD", "1")
    first = GRAPHS + 50 * sum(map(ord, options[0]))
    seeds = [seed for seed in range(first, first + 50) if kind_of(seed)[1] in ("small", "medium")]
    for graph in map(graph_for, seeds):
        compare(graph, run(graph.resumed().model, *options), expected(graph))


def test_weights_for_a_phase_without_taps_are_packed_whole(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("NNWELD_GUARD", "1")
    m = Model()
    x, weights = m.input("x", [1, 4, 4, 4]), m.input("weights", [4, 3, 1, 1])
    m.output(m.ConvTranspose(x, weights, m.weight(6), group=2, strides=[3, 2]))
    check(m, "--target", "portable")


def test_the_oracle_spares_the_source_of_a_reshape() -> None:
    """TensorFlow Lite's own plan subtracts in place here, over a value that the product needs."""
    m = TfliteModel()
    x = m.RESHAPE(m.MUL(m.input([4, 6]), 2.0), [24])
    y = m.RESHAPE(m.SUB(m.weight(6), m.RESHAPE(x, [4, 6])), [24])
    m.output(m.MUL(y, x))
    check(m)


def grower() -> OnnxGrower:
    return OnnxGrower(0, SCALES["small"])


def is_wrong(graph: Graph, got: list[Array]) -> bool:
    try:
        compare(graph, got, expected(graph))
    except AssertionError:
        return True
    return False


def fails_if_convolutions_are_off(graph: Graph) -> bool:
    """nnweld gets a model in which each has a bias that is wrong by a thousandth."""

    def spoiled(node):
        if node.op != "Conv" or not any(node.inputs[2:]):
            return node
        bias = node.inputs[2]
        wrong = replace(bias, name=f"{node.outputs[0].name}_bias", is_constant=True)
        wrong.array = bias.array + np.float32(1e-3)
        return replace(node, inputs=[*node.inputs[:2], wrong])

    return is_wrong(graph, run(replace(graph, nodes=list(map(spoiled, graph.nodes))).model))


def test_a_slight_fault_is_caught_shrunk_and_saved(tmp_path: Path) -> None:
    graphs = [graph_for(seed) for seed in range(30) if kind_of(seed) == ("onnx", "small")]
    graph = join([each for each in graphs if each.opset == 22])
    assert len(graph.nodes) > 50
    assert fails_if_convolutions_are_off(graph)
    graph = shrink(graph, fails_if_convolutions_are_off)
    assert [node.op for node in graph.nodes] == ["Conv"]
    assert graph.nodes[0].inputs[0].shape[:2] == graph.outputs[0].shape[:2] == (1, 1)
    save(graph, tmp_path)
    nnweld("run", tmp_path / "model.onnx", *sorted(tmp_path.glob("input_*")), "-o", tmp_path / "y")
    compare(graph, [np.load(tmp_path / "y/output_0.npy")], [np.load(tmp_path / "output_0.npy")])


def test_state_that_is_lost_between_runs_is_caught_and_shrunk() -> None:
    def fails_in_one_run(graph: Graph) -> bool:
        return is_wrong(graph, run(graph.model))

    g = TfliteGrower(0, SCALES["small"], np.float32)
    x, total = g.data((2, 3)), g.data((2, 3))
    y = g.ADD(total, g.NEG(x))
    graph = Graph(None, g.nodes, [g.TANH(y)], {total: Variable(total.array, y)})
    advance(graph)
    assert not is_wrong(graph, run(graph.resumed().model))
    graph = shrink(graph, fails_in_one_run)
    assert [node.op for node in graph.nodes] == ["ADD"]
    assert [x.shape for x in graph.variables] == [(1, 1)]


def test_tolerances_follow_the_conditioning() -> None:
    g = grower()
    x = g.value(np.linspace(1, 2, 50, dtype=np.float32))
    assert np.all(g.Relu(g.Neg(x)).tolerance == 0)
    plain, cancelled = g.Add(x, 0.5), g.Sub(g.Add(x, 30.0), 29.5)
    assert 1e-6 < plain.tolerance.max() < 1e-4 < cancelled.tolerance.max()
    assert np.all(g.Mul(x, 1.6e38).tolerance < 1e34)
    with pytest.raises(Unsuitable):
        g.Sub(g.Add(x, 1e4), 1e4)


def test_only_a_tie_that_rounding_could_break_is_rejected() -> None:
    g = grower()
    x = g.value(np.float32([3, 4.5]))
    g.Floor(x)
    g.Floor(g.Div(x, 4.0))
    with pytest.raises(Unsuitable):
        g.Floor(g.Div(x, 3.0))


@pytest.mark.parametrize(("number", "scale"), [(3e38, -1.35), (1e-35, 1e-11)])
def test_a_scale_may_meet_infinity_but_not_leave_the_range(number: float, scale: float) -> None:
    """A later scale could bring it back, and the two may be merged."""
    g = grower()
    g.Mul(g.value(np.float32([np.inf, np.nan, 0, 1])), scale)
    with pytest.raises(Unsuitable):
        g.Mul(g.value(np.float32([number, 1])), scale)


def test_a_crash_is_a_finding() -> None:
    assert isolated(lambda: [1]) == [1]
    with pytest.raises(Crash, match="SIGKILL"):
        isolated(lambda: os.kill(os.getpid(), signal.SIGKILL))
