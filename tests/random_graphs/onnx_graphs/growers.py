"""ONNX graphs of floats, and the same in the QDQ form."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from ..graph import Shape, Value
from ..grower import Grower, Scale
from ..rounding import Unsuitable, require


class OnnxGrower(Grower):
    def __init__(self, seed: int, scale: Scale) -> None:
        super().__init__(seed, scale)
        self.opset = self.pick(11, 13, 18, *[22] * 7)
        self.depth = 0  # In branches and loops.

    def node(self, op: str, *operands: Any, outputs: int | None = None, **attributes: Any) -> Any:
        values = [self.value(0) for _ in range(outputs or 1)]
        results = self.results(op, operands, values, **attributes)
        return results if outputs else results[0]

    def along(self, op: str, x: Value, axes: Sequence[int], **attributes: Any) -> Value:
        """Later opsets take the axes as an operand."""
        if self.opset >= (13 if op in ("ReduceSum", "Squeeze", "Unsqueeze") else 18):
            return self.node(op, x, axes, **attributes)
        return self.node(op, x, axes=axes, **attributes)

    def is_data(self, value: Value) -> bool:
        return value.array.dtype == np.float32

    def data(self, shape: Shape) -> Value:
        """Halves are exact, and tie."""
        array = self.normal(*shape, spread=self.pick(1, 1, 1, 4))
        return self.value(np.round(2 * array) / 2 if self.chance(0.1) else array)

    def first_value(self) -> Value:
        sides = self.dice.choices(self.scale.sides, k=self.pick(2, 2, 2, 2, 2, 2, 1, 1, 0, 3))
        shape = (self.pick(*self.scale.batches), self.channels(), *sides)
        is_image = len(sides) > 2 or self.scale.most_elements > 100_000
        while np.prod(shape) > self.scale.most_elements or (is_image and len(shape) < 4):
            shape = (*shape[:2], *self.dice.choices(self.scale.sides, k=2))
        return self.data(shape)

    def weights(self, *shape: int, depth: int = 1, axis: int = 0) -> Value:
        """`axis` is that of the output's channels."""
        array = self.normal(*shape, spread=max(depth, 1) ** -0.5)
        if self.chance(0.08):
            return self.value(array)
        return self.shared(shape, lambda: self.constant(array))

    def bias(self, x: Value, weights: Value, count: int) -> Value | None:
        return self.weights(count) if self.chance(0.7) else None


class QdqGrower(OnnxGrower):
    """Most results are quantized and dequantized again, with a scale that suits them."""

    def __init__(self, seed: int, scale: Scale) -> None:
        super().__init__(seed, scale)
        self.opset = max(self.opset, 13)
        self.dtype = self.pick(np.int8, np.uint8)
        self.parameters: dict[Value, tuple[Any, Any]] = {}  # Of what is dequantized.

    def spanning(self, reach: float) -> tuple[Any, Any]:
        dtype = self.dtype if self.chance(0.95) else self.pick(np.int8, np.uint8)
        middle = np.iinfo(dtype).min + 128
        zero_point = middle + self.pick(0, -128, *[self.between(-60, 60)] * 4)
        return np.float32(reach * self.dice.uniform(0.6, 2) / 128), dtype(zero_point)

    def dequantized(self, integers: Value, scale: Any, zero_point: Any, **axis: int) -> Value:
        y = self.DequantizeLinear(integers, scale, zero_point, **axis)
        self.parameters[y] = (scale, zero_point)
        return y

    def data(self, shape: Shape) -> Value:
        if self.chance(0.5):
            return self.finish_move(super().data(shape))
        scale, zero_point = self.spanning(3)
        integers = self.rng.integers(0, 256, shape).astype(zero_point.dtype)
        return self.dequantized(self.value(integers), scale, zero_point)

    def first_value(self) -> Value:
        while True:
            with suppress(Unsuitable):
                return super().first_value()

    def weights(self, *shape: int, depth: int = 1, axis: int = 0) -> Value:
        per_channel = len(shape) > 1 and self.chance(0.5)
        axis = axis if self.chance(0.9) else 0  # Scales along the sum allow no integer product.
        count = shape[axis : axis + 1] if per_channel else ()
        scales = (self.rng.uniform(0.5, 2, count) / 80 / max(depth, 1) ** 0.5).astype(np.float32)
        dtype = self.pick(np.int8, self.dtype)
        zero_points = np.iinfo(dtype).min + 128 + self.rng.integers(-9, 9, count) * self.pick(0, 1)
        integers = self.rng.integers(0, 256, shape).astype(dtype)
        source = self.shared((shape, dtype), lambda: self.constant(integers))
        y = self.dequantized(source, scales, np.asarray(zero_points, dtype), axis=axis)
        self.values.remove(y)  # No move builds on weights.
        return y

    def bias(self, x: Value, weights: Value, count: int) -> Value | None:
        """Whole steps of the sum, since the manual lets any other bias be rounded."""
        if x not in self.parameters or self.chance(0.2):
            return None
        scales = self.parameters[x][0] * self.parameters[weights][0]
        require(scales.size in (1, count))
        integers = np.clip(self.normal(count) / scales, -1e6, 1e6).astype(np.int32)
        y = self.DequantizeLinear(integers, scales, np.zeros(scales.shape, np.int32), axis=0)
        self.values.remove(y)
        return y

    def finish_move(self, y: Value) -> Value:
        if not self.is_data(y) or y in self.parameters or self.chance(0.15):
            return y
        operand = self.nodes[-1].inputs[0] if self.nodes else None
        reach = float(np.abs(y.array).max(initial=0))
        require(1e-6 < reach < 1e6)
        kept = self.parameters.get(operand) if self.chance(0.4) else None
        for _ in range(4):  # Each scale puts the ties elsewhere.
            parameters, kept = kept if kept and kept[0].ndim == 0 else self.spanning(reach), None
            with suppress(Unsuitable):
                integers = self.QuantizeLinear(y, *parameters)
                if y in self.values and self.chance(0.9):
                    self.values.remove(y)
                return self.dequantized(integers, *parameters)
        raise Unsuitable
