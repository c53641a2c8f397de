"""A terse builder of small ONNX models, with seeded weights and inputs."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import ArrayLike, DTypeLike
from onnx import helper, numpy_helper

from .compare import Array
from .tflite import TfliteModel

IR_VERSION = 10


class Model:
    """Tensors are their names, and each operator is a method: `m.Add(x, 1.0, name="shift")`.

    An operand may also be None (left out) or a literal, which becomes an initializer. Keywords are
    attributes, but for `name`, `domain` and `outputs`. With `outputs` the result is a list.
    """

    def __init__(self, opset: int = 17, seed: int = 0) -> None:
        self.opset = opset
        self.rng = np.random.default_rng(seed)
        self.graph = onnx.GraphProto(name="test")
        self.feeds: list[Array] = []  # A value for each input.

    def random(self, *shape: int, dtype: DTypeLike = np.float32) -> Array:
        """Standard normal floats, integers from 0 to 9, or fair booleans."""
        kind = np.dtype(dtype).kind
        if kind == "f":
            return np.asarray(self.rng.standard_normal(shape), dtype)
        return np.asarray(self.rng.integers(0, 2 if kind == "b" else 10, shape), dtype)

    def input(
        self,
        name: str,
        like: Sequence[int] | Array,
        dtype: DTypeLike = np.float32,
        declared: Sequence[int | str | None] | None = None,
    ) -> str:
        """`like` is a shape, or the array to feed. `declared` is the shape that the file states."""
        feed = like if isinstance(like, np.ndarray) else self.random(*like, dtype=dtype)
        element = helper.np_dtype_to_tensor_dtype(feed.dtype)
        shape = feed.shape if declared is None else declared
        self.graph.input.append(helper.make_tensor_value_info(name, element, shape))
        self.feeds.append(feed)
        return name

    def constant(self, value: ArrayLike, dtype: DTypeLike | None = None) -> str:
        name = f"constant_{len(self.graph.initializer)}"
        self.graph.initializer.append(numpy_helper.from_array(_as_array(value, dtype), name))
        return name

    def weight(self, *shape: int, positive: bool = False) -> str:
        values = self.random(*shape)
        return self.constant(np.abs(values) + np.float32(0.5) if positive else values)

    def node(
        self,
        op: str,
        *operands: str | ArrayLike | None,
        name: str | None = None,
        domain: str | None = None,
        outputs: int | Sequence[str] | None = None,
        **attributes: object,
    ) -> Any:
        """The node's default name is like "Conv_0", and its outputs' "Conv_0:0"."""
        name = f"{op}_{len(self.graph.node)}" if name is None else name
        if outputs is None or isinstance(outputs, int):
            stem = name or f"{op}_{len(self.graph.node)}"
            results = [f"{stem}:{index}" for index in range(outputs or 1)]
        else:
            results = list(outputs)
        inputs = [self._operand(operand) for operand in operands]
        values: dict[str, Any] = {
            key: numpy_helper.from_array(value) if isinstance(value, np.ndarray) else value
            for key, value in attributes.items()
        }
        self.graph.node.append(helper.make_node(op, inputs, results, name, domain=domain, **values))
        return results[0] if outputs is None else results

    def __getattr__(self, op: str) -> Callable[..., Any]:
        if not op[0].isupper():
            raise AttributeError(op)
        return partial(self.node, op)

    def output(self, *names: str) -> "Model":
        """Outputs declare no type or shape, so both are left to inference."""
        self.graph.output.extend(helper.make_empty_tensor_value_info(name) for name in names)
        return self

    def proto(self) -> onnx.ModelProto:
        domains = sorted({node.domain for node in self.graph.node} - {""})
        opsets = [helper.make_opsetid("", self.opset)]
        opsets += [helper.make_opsetid(domain, 1) for domain in domains]
        return helper.make_model(self.graph, opset_imports=opsets, ir_version=IR_VERSION)

    def save(self, path: Path) -> Path:
        path.write_bytes(self.proto().SerializeToString())
        return path

    def _operand(self, operand: str | ArrayLike | None) -> str:
        if operand is None:
            return ""
        return operand if isinstance(operand, str) else self.constant(operand)


def _as_array(value: ArrayLike, dtype: DTypeLike | None) -> Array:
    """Python's floats become float32 and its integers int64. NumPy's values keep their type."""
    array = np.asarray(value, dtype)
    untyped = dtype is None and not isinstance(value, np.ndarray | np.generic)
    return array.astype(np.float32) if untyped and array.dtype.kind == "f" else array


ModelLike = Model | TfliteModel | onnx.ModelProto | Path


def model_path(model: ModelLike, folder: Path) -> Path:
    """The model's file, which is written into the folder if there is none."""
    if isinstance(model, Path):
        return model
    if isinstance(model, TfliteModel):
        return model.save(folder / "model.tflite")
    path = folder / "model.onnx"
    path.write_bytes((model.proto() if isinstance(model, Model) else model).SerializeToString())
    return path


def feeds_for(model: ModelLike, inputs: Sequence[Array] | None) -> Sequence[Array]:
    """The given inputs, or else those that the builder made."""
    if inputs is not None:
        return inputs
    assert isinstance(model, Model | TfliteModel), "only a builder brings its own inputs"
    return model.feeds
