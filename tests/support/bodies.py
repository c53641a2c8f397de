"""Inner graphs for test models: branches, the bodies of loops, and functions."""

from collections.abc import Sequence
from itertools import count
from typing import Any

import numpy as np
import onnx
from numpy.typing import ArrayLike, DTypeLike
from onnx import helper, numpy_helper

from .model import Model, _as_array

_numbers = count()


class Body(Model):
    """Its names are its own, so it can read those of the graphs around it."""

    def __init__(self) -> None:
        super().__init__()
        self.prefix = f"body{next(_numbers)}/"

    def takes(self, shape: Sequence[int] | None = None, dtype: DTypeLike = np.float32) -> str:
        name = f"{self.prefix}in{len(self.graph.input)}"
        element = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        self.graph.input.append(helper.make_tensor_value_info(name, element, shape))
        return name

    def takes_sequence(self) -> str:
        name = f"{self.prefix}in{len(self.graph.input)}"
        port = helper.make_tensor_sequence_value_info(name, onnx.TensorProto.FLOAT, None)
        self.graph.input.append(port)
        return name

    def takes_turn(self) -> tuple[str, str]:
        """The index and the condition of a Loop."""
        return self.takes([], np.int64), self.takes([], np.bool_)

    def gives(self, *names: str) -> onnx.GraphProto:
        return self.output(*[self.Identity(name) for name in names]).graph

    def constant(self, value: ArrayLike, dtype: DTypeLike | None = None) -> str:
        """A node, since a function has no initializers."""
        return str(self.Constant(value=numpy_helper.from_array(_as_array(value, dtype))))

    def node(self, op: str, *operands: Any, **keywords: Any) -> Any:
        inputs = [self._operand(operand) for operand in operands]
        keywords.setdefault("name", f"{self.prefix}{op}_{len(self.graph.node)}")
        return super().node(op, *inputs, **keywords)


def branch(op: str, *operands: object, **attributes: object) -> onnx.GraphProto:
    """A graph of one node."""
    b = Body()
    return b.gives(b.node(op, *operands, **attributes))
