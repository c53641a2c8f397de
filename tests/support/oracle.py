"""The right answer: onnxruntime, with its optimizations off, or TensorFlow Lite."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import onnxruntime

from .compare import Array
from .model import Model, ModelLike, feeds_for
from .tflite import Reference, TfliteModel


def load_oracle(model: ModelLike) -> Callable[[Sequence[Array]], list[Array]]:
    """A function from the model's inputs to its outputs."""
    if isinstance(model, TfliteModel):
        return Reference(model).run
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 4  # An error is raised anyway.
    source = model.proto() if isinstance(model, Model) else model
    session = onnxruntime.InferenceSession(
        source if isinstance(source, Path) else source.SerializeToString(),
        options,
        providers=["CPUExecutionProvider"],
    )
    names = [port.name for port in session.get_inputs()]
    return lambda inputs: [
        np.asarray(output) for output in session.run(None, dict(zip(names, inputs, strict=True)))
    ]


def oracle(model: ModelLike, inputs: Sequence[Array] | None = None) -> list[Array]:
    return load_oracle(model)(feeds_for(model, inputs))
