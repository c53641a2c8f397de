"""TFLite graphs of one type, float or quantized, from the same moves."""

from typing import Any

import numpy as np
from support import Array
from support.tflite import NONE, RELU, RELU6, RELU_N1_TO_1

from ..graph import Shape, Value
from ..grower import Grower, Scale
from ..rounding import require


def real(x: Value) -> Array:
    fields = x.quantization
    return (x.array - np.float32(fields["zero_point"])) * fields["scale"] if fields else x.array


def spread_of(x: Value) -> float:
    """Of its ordinary numbers."""
    numbers = real(x)
    numbers = numbers[np.abs(numbers) < 1e4]
    return float(np.sqrt(np.square(numbers).mean())) if numbers.size else 1


class TfliteGrower(Grower):
    def __init__(self, seed: int, scale: Scale, dtype: Any) -> None:
        super().__init__(seed, scale)
        self.dtype = dtype
        self.is_quantized = dtype != np.float32

    def node(
        self, op: str, *operands: Any, out: Value | None = None, outputs: int = 0, **options: Any
    ) -> Any:
        """Without `out`, results have the type and quantization of the first operand."""
        like = out or operands[0]
        values = [self.like(like, like.array) for _ in range(outputs or 1)]
        results = self.results(op, operands, values, **options)
        return results if outputs else results[0]

    def like(self, x: Value, array: Array, is_constant: bool = False) -> Value:
        return self.value(np.asarray(array, x.array.dtype), is_constant, **x.quantization)

    def is_data(self, value: Value) -> bool:
        return value.array.dtype == self.dtype

    def finish_move(self, y: Value) -> Value:
        """A result that has saturated would hide all that came before."""
        require(y.array.size == 1 or np.any(y.array != y.array.flat[0]))
        return y

    def fixed(self, scale: float, zero_point: int) -> Value:
        """A kind of result. The zero point counts from the middle of the type."""
        if not self.is_quantized:
            return self.value(np.float32(0))
        zero_point += 128 * (self.dtype == np.uint8)
        if self.dtype == np.int16:
            scale, zero_point = scale / 256, 0
        return self.value(self.dtype(0), scale=np.float32(scale), zero_point=zero_point)

    def spanning(self, spread: float) -> Value:
        """A kind of result that suits numbers of this size. A few saturate."""
        if not self.is_quantized:
            return self.fixed(1, 0)
        require(1e-3 < spread < 1e3)
        scale = spread * self.dice.uniform(1.5, 5) / 128
        scale = 2.0 ** round(np.log2(scale)) if self.chance(0.15) else scale
        return self.fixed(scale, self.pick(0, -128, 127, *[self.between(-60, 60)] * 12))

    def data(self, shape: Shape, spread: float = 1, is_constant: bool = False) -> Value:
        kind, array = self.spanning(spread), self.normal(*shape, spread=spread)
        if self.is_quantized:
            limits, fields = np.iinfo(self.dtype), kind.quantization
            array = (array / fields["scale"] + fields["zero_point"]).clip(limits.min, limits.max)
        return self.like(kind, array, is_constant)

    def operand(self, x: Value) -> Value:
        """A constant, an input or an earlier value that broadcasts with x."""
        shape = self.broadcast_shape(x)
        if not self.is_quantized and self.chance(0.3):
            return self.value(self.odd(shape, extreme=0.7), self.chance(0.7))
        return self.partner(x) if self.chance(0.5) else self.data(shape, 1, self.chance(0.8))

    def first_value(self) -> Value:
        shape = (self.pick(*self.scale.batches), *self.dice.choices(self.scale.sides, k=2))
        shape = (*shape, self.channels())
        if self.is_quantized and self.chance(0.15):
            return self.QUANTIZE(self.value(self.normal(*shape)), out=self.spanning(1))
        return self.data(shape)

    def rescaled(self, x: Value, kind: Value) -> Value:
        return x if x.quantization == kind.quantization else self.QUANTIZE(x, out=kind)

    def weights(self, *shape: int, axis: int = 0, per_channel: bool = True) -> Value:
        spread = (np.prod(shape) / shape[axis]) ** -0.5

        def make() -> Value:
            if self.dtype in (np.float32, np.uint8):
                return self.data(shape, spread, is_constant=self.chance(0.92))
            count = shape[axis] if per_channel and self.chance(0.7) else 1
            scales = (spread / 73 * self.rng.uniform(0.5, 1.5, count)).astype(np.float32)
            integers = self.rng.integers(-127, 128, shape, np.int8)
            return self.constant(integers, scale=scales, axis=axis)

        return self.shared((shape, axis), make)

    def bias(self, x: Value, weights: Value, count: int) -> Value:
        numbers = self.normal(count, spread=spread_of(x) / 2)
        if not self.is_quantized:
            return self.constant(numbers)
        scales = x.quantization["scale"] * weights.quantization["scale"]
        dtype = np.int64 if self.dtype == np.int16 else np.int32
        return self.constant((numbers / scales).astype(dtype), scale=scales)

    def fused(self) -> dict[str, int]:
        return {"fused_activation_function": self.pick(NONE, NONE, NONE, RELU, RELU6, RELU_N1_TO_1)}
