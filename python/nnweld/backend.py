"""A back end for the package onnx, as in `onnx.backend.test.BackendTest(nnweld.backend)`."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import onnx
from onnx import helper
from onnx.backend import base

from ._errors import UsageError
from ._model import Model
from ._ports import Array

__all__ = ["is_compatible", "prepare", "run_model", "run_node", "supports_device"]

# The signatures are those of the base classes.
# ruff: noqa: ANN401


class _Prepared(base.BackendRep):
    def __init__(self, model: Model) -> None:
        self._model = model
        self._results = base.namedtupledict("Outputs", [port.name for port in model.outputs])

    def run(self, inputs: Any, **kwargs: Any) -> tuple[Array, ...]:
        """Takes a list of arrays, a mapping of names to arrays, or the only array."""
        arrays = inputs if isinstance(inputs, list | tuple) else [inputs]
        return self._results(*self._model.run(*arrays))


class _Backend(base.Backend):
    @classmethod
    def supports_device(cls, device: str) -> bool:
        return device == "CPU"

    @classmethod
    def prepare(cls, model: onnx.ModelProto, device: str = "CPU", **kwargs: Any) -> _Prepared:
        """The keywords are those of `nnweld.load`."""
        # The test runner passes its own tolerances on.
        options = {key: value for key, value in kwargs.items() if key not in ("rtol", "atol")}
        if not cls.supports_device(device):
            raise UsageError(f"there is no device {device!r}; use 'CPU'")
        return _Prepared(Model(model, **options))

    @classmethod
    def run_node(
        cls,
        node: onnx.NodeProto,
        inputs: Any,
        device: str = "CPU",
        outputs_info: Sequence[tuple[np.dtype[Any], tuple[int, ...]]] | None = None,
        **kwargs: Any,
    ) -> tuple[Array, ...]:
        names = [name for name in node.input if name]
        named = inputs if isinstance(inputs, Mapping) else dict(zip(names, inputs, strict=True))
        arrays = {name: np.asarray(value) for name, value in named.items()}
        ports = [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)
            for name, x in arrays.items()
        ]
        results = [helper.make_empty_tensor_value_info(name) for name in node.output if name]
        version = kwargs.pop("opset_version", 1 if node.domain else onnx.defs.onnx_opset_version())
        model = helper.make_model(
            helper.make_graph([node], node.op_type, ports, results),
            opset_imports=[helper.make_opsetid(node.domain, version)],
        )
        return cls.prepare(model, device, **kwargs).run(arrays)


is_compatible = _Backend.is_compatible
prepare = _Backend.prepare
run_model = _Backend.run_model
run_node = _Backend.run_node
supports_device = _Backend.supports_device
