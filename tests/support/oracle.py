"""The right answer: onnxruntime, with its optimizations off, or TensorFlow Lite."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnxruntime

from .compare import Array
from .model import Model, ModelLike, feeds_for
from .tflite import Reference, TfliteModel


def oracle(model: ModelLike, inputs: Sequence[Array] | None = None) -> list[Array]:
    if isinstance(model, TfliteModel):
        return Reference(model).run(feeds_for(model, inputs))
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    source = model.proto() if isinstance(model, Model) else model
    session = onnxruntime.InferenceSession(
        source if isinstance(source, Path) else source.SerializeToString(),
        options,
        providers=["CPUExecutionProvider"],
    )
    names = [port.name for port in session.get_inputs()]
    outputs = session.run(None, dict(zip(names, feeds_for(model, inputs), strict=True)))
    return [np.asarray(output) for output in outputs]
