"""What one call from Python costs on a tiny model, beside onnxruntime in the same process."""

import argparse
import os
import sys
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from statistics import median
from timeit import timeit

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

from .builds import ROOT

CALLS = 5000
PEER = "onnxruntime's `InferenceSession.run`"


def dense_layer(weights: NDArray[np.float32]) -> bytes:
    x, y = (helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, 8]) for name in "xy")
    nodes = [helper.make_node("MatMul", ["x", "w"], ["p"]), helper.make_node("Relu", ["p"], ["y"])]
    graph = helper.make_graph(nodes, "tiny", [x], [y], [numpy_helper.from_array(weights, "w")])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=10)
    return bytes(model.SerializeToString())


def checked_calls(build: Path) -> dict[str, Callable[[], object]]:
    sys.path.insert(0, str(build / "python"))
    nnweld = import_module("nnweld")
    rng = np.random.default_rng(0)
    x, weights = rng.standard_normal((1, 8), np.float32), rng.standard_normal((8, 8), np.float32)
    content, options = dense_layer(weights), onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    model, session = nnweld.load(content), nnweld.InferenceSession(content)
    peer = onnxruntime.InferenceSession(content, options, providers=["CPUExecutionProvider"])
    calls: dict[str, Callable[[], object]] = {
        "`Model.run`": lambda: model.run(x),
        "`InferenceSession.run`": lambda: session.run(None, {"x": x}),
        PEER: lambda: peer.run(None, {"x": x}),
    }
    for call in calls.values():
        np.testing.assert_allclose(np.asarray(call()), [np.maximum(x @ weights, 0)], atol=1e-5)
    return calls


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.python_call", description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="where nnweld is")
    parser.add_argument("--rounds", type=int, default=25, help="default: 25")
    options = parser.parse_args()
    os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    calls = checked_calls(options.build)
    rounds = [
        {name: timeit(call, number=CALLS) / CALLS for name, call in calls.items()}
        for _ in range(options.rounds)
    ]
    print("| Call | Microseconds | As fast as onnxruntime |\n| --- | ---: | ---: |")
    for name in calls:
        seconds = median(times[name] for times in rounds)
        ratio = median(times[PEER] / times[name] for times in rounds)
        print(f"| {name} | {seconds * 1e6:.2f} | {ratio:.2f}x |")


if __name__ == "__main__":
    main()
