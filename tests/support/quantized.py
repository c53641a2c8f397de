"""Random quantized tensors and options for TFLite models."""

from typing import Any

import numpy as np

from .tflite import NONE, RELU, RELU6, RELU_N1_TO_1, SAME, VALID, Tensor, TfliteModel

I8, U8, I16 = np.int8, np.uint8, np.int16
BYTES, SIGNED, ALL = (I8, U8), (I8, I16), (I8, U8, I16)


class Dice(TfliteModel):
    """A model whose tensors have one type, and random sizes and quantization."""

    def __init__(self, dtype: Any, seed: int = 0) -> None:
        super().__init__(seed)
        self.dtype = dtype

    def pick(self, *choices: Any) -> Any:
        return choices[self.rng.integers(len(choices))]

    def size(self, low: int, high: int) -> int:
        return int(self.rng.integers(low, high + 1))

    def spanning(self, reach: float, dtype: Any = None) -> dict[str, Any]:
        """A quantization whose range is about twice the reach."""
        info = np.iinfo(dtype or self.dtype)
        scale = reach * self.rng.uniform(1, 4) / 2**info.bits
        middle = (info.min + info.max + 1) // 2
        return {"scale": scale, "zero_point": middle + self.size(-60, 60) * (info.bits == 8)}

    def data(self, *shape: int, reach: float = 4) -> Tensor:
        return self.input(shape, self.dtype, **self.spanning(reach))

    def result(self, reach: float = 4) -> Tensor:
        return self.tensor(self.dtype, **self.spanning(reach))

    def fused(self) -> dict[str, Any]:
        return {"fused_activation_function": self.pick(NONE, NONE, RELU, RELU6, RELU_N1_TO_1)}

    def window(self, dilates: bool = False) -> dict[str, Any]:
        options = {"stride_w": self.size(1, 3), "stride_h": self.size(1, 2)}
        if dilates:
            options |= {"dilation_w_factor": self.size(1, 2), "dilation_h_factor": self.size(1, 2)}
        return {"padding": self.pick(SAME, VALID), **options}

    def weights(self, *shape: int, axis: int = 0, per_channel: bool = True) -> Tensor:
        reach = 2 / np.sqrt(np.prod(shape) / shape[axis])
        if self.dtype == U8:
            return self.constant(self.random(*shape, dtype=U8), **self.spanning(reach))
        scales = reach / 128 * self.rng.uniform(0.5, 2, shape[axis] if per_channel else 1)
        return self.constant(self.random(*shape, dtype=I8).clip(-127), scale=scales, axis=axis)

    def bias(self, x: Tensor, weights: Tensor, count: int, dtype: Any = None) -> Tensor:
        if x.fields.quantization is None:
            return self.weight(count)
        scales = x.fields.quantization.scale * weights.fields.quantization.scale
        dtype = dtype or (np.int64 if self.dtype == I16 else np.int32)
        return self.constant(self.random(count) / scales, dtype, scale=scales)

    def operand(self, *shape: int) -> Tensor:
        return self.input(shape) if self.dtype == np.float32 else self.data(*shape)

    def product(self) -> Tensor:
        return self.tensor() if self.dtype == np.float32 else self.result(8)
