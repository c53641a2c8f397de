"""Loads neural networks, runs them on NumPy arrays, and compiles them to C.

model = nnweld.load("model.onnx", threads=2)
[scores] = model.run(image)
"""

from ._errors import Error, Mismatch, Notice, UsageError
from ._library import VERSION as __version__
from ._model import Model, load
from ._ports import Port
from ._session import (
    GraphOptimizationLevel,
    InferenceSession,
    SessionOptions,
    get_available_providers,
)
from ._tasks import compile, inspect  # noqa: A004
from ._verify import verify

__all__ = [
    "Error",
    "GraphOptimizationLevel",
    "InferenceSession",
    "Mismatch",
    "Model",
    "Notice",
    "Port",
    "SessionOptions",
    "UsageError",
    "__version__",
    "compile",
    "get_available_providers",
    "inspect",
    "load",
    "verify",
]
