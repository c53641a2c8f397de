"""The engines that `verify` can compare with, each in its plainest mode."""

import warnings
from collections.abc import Callable, Mapping
from importlib import import_module
from importlib.util import find_spec

import numpy as np

from ._ports import Array
from ._source import Source


def _onnxruntime(source: Source, feeds: Mapping[str, Array]) -> list[Array]:
    ort = import_module("onnxruntime")
    options = ort.SessionOptions()
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    model = source.files.get(source.path, source.path)
    session = ort.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    return list(map(_dense, session.run(None, feeds)))


def _dense(output: Array | list[dict[int, float]]) -> Array:
    """ZipMap gives a dict for each row, in an order of its own, where nnweld gives a matrix."""
    if isinstance(output, list):
        return np.array([list(row.values()) for row in output], np.float32)
    return output


def _litert(source: Source, feeds: Mapping[str, Array]) -> list[Array]:
    package = "ai_edge_litert"
    if not find_spec(package) and find_spec("tensorflow"):
        package = "tensorflow.lite.python"
    lite = import_module(f"{package}.interpreter")
    content = source.files.get(source.path)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # That TensorFlow's is deprecated.
        interpreter = lite.Interpreter(
            model_path=None if content else source.path,
            model_content=content,
            experimental_op_resolver_type=lite.OpResolverType.BUILTIN_REF,
        )
    indices = [port["index"] for port in interpreter.get_input_details()]
    for index, array in zip(indices, feeds.values(), strict=True):
        interpreter.resize_tensor_input(index, array.shape)
    interpreter.allocate_tensors()
    for index, array in zip(indices, feeds.values(), strict=True):
        interpreter.set_tensor(index, array)
    interpreter.invoke()
    return [interpreter.get_tensor(port["index"]) for port in interpreter.get_output_details()]


# Each takes an array for every input, in the model's order.
PEERS: dict[str, Callable[[Source, Mapping[str, Array]], list[Array]]] = {
    "onnxruntime": _onnxruntime,
    "litert": _litert,
}
