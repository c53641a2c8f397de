"""A model's inputs and outputs, and how a caller's arrays are made to fit them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._errors import UsageError, quoted, warn
from ._library import OpenPort, Tensor, decode

Array = NDArray[Any]

# In the order of nnweld_dtype.
_DTYPES = [
    *["float32", "float64", "float16", "bfloat16"],
    *[f"{sign}int{bits}" for bits in (8, 16, 32, 64) for sign in ("", "u")],
    "bool",
]


@dataclass(frozen=True)
class Port:
    """An input or an output. What is not known before a run is None."""

    __module__ = "nnweld"

    name: str
    dtype: np.dtype[Any] | None
    shape: tuple[int | str | None, ...] | None
    """An open size is its name, if it has one."""
    scale: float | None = None
    """If the tensor is quantized, an element q stands for (q - zero_point) * scale."""
    zero_point: int | None = None


def dtype_of(tensor: Tensor | OpenPort) -> np.dtype[Any]:
    name = _DTYPES[tensor.dtype]
    return np.dtype(import_module("ml_dtypes").bfloat16 if name == "bfloat16" else name)


def port_of(tensor: Tensor | OpenPort) -> Port:
    def size(axis: int) -> int | str | None:
        if tensor.shape[axis] >= 0:
            return int(tensor.shape[axis])
        name = tensor.axis_names[axis]
        return decode(name) if name else None

    return Port(
        decode(tensor.name),
        dtype_of(tensor) if tensor.dtype >= 0 else None,
        tuple(map(size, range(tensor.rank))) if tensor.rank >= 0 else None,
        tensor.scale or None,
        tensor.zero_point if tensor.scale else None,
    )


def in_order(given: Sequence[Any], names: list[str]) -> Sequence[ArrayLike]:
    """From an array for each input, or from one mapping of names to arrays."""
    if len(given) == 1 and isinstance(named := given[0], Mapping):
        if len(named) == len(names):
            try:
                return [named[name] for name in names]
            except KeyError:
                pass
        unknown = [name for name in named if name not in names]
        missing = [name for name in names if name not in named]
        fault = (
            f"there is no input {quoted(unknown)}" if unknown else f"{quoted(missing)} is lacking"
        )
    elif len(given) == len(names):
        return given
    else:
        fault = f"too {'many' if len(given) > len(names) else 'few'} arrays ({len(given)})"
    raise UsageError(f"{fault}; give an array for each of the model's inputs: {quoted(names)}")


def as_array(value: ArrayLike) -> Array:
    try:
        return np.asarray(value)
    except ValueError as error:
        raise UsageError(f"an input is not an array: {error}") from None


def check_shape(array: Array, port: Port) -> None:
    if port.shape is not None and (
        len(port.shape) != array.ndim
        or any(isinstance(a, int) and a != b for a, b in zip(port.shape, array.shape, strict=True))
    ):
        raise UsageError(
            f"input {port.name!r} has the shape {port.shape}, but its array has {array.shape}; "
            "give an array of that shape"
        ) from None


def converted(array: Array, port: Port, side: str = "input") -> Array:
    """In the port's type. Floats may be rounded to other floats, and nothing else may change."""
    wanted = np.dtype(port.dtype)
    if array.dtype.kind == "b":  # Kernels count on exactly 0 and 1, and Pillow gives 255.
        array = array.view(np.uint8) != 0
    if array.dtype == wanted:
        return array
    what = f"{side} {port.name!r}"
    fault = f"{what} is {wanted}, but its array holds {array.dtype}"
    if not _is_real(array.dtype) and array.dtype.kind not in "biu":
        raise UsageError(f"{fault}; give an array of numbers")
    with np.errstate(all="ignore"):
        if _is_real(array.dtype) and port.scale:
            return _quantized(array, what, wanted, port.scale, port.zero_point or 0)
        result = array.astype(wanted)
        if _is_real(array.dtype) and _is_real(wanted):
            is_lost = np.isfinite(result) != np.isfinite(array)
        elif array.itemsize < 8 and np.can_cast(array.dtype, wanted):
            return result
        else:  # A long double holds every 64-bit integer.
            is_lost = result.astype(np.longdouble) != array.astype(np.longdouble)
    if is_lost.any():
        raise UsageError(
            f"{fault}, with {array[is_lost][0]}, which does not fit; convert it with astype()"
        )
    return result


def _is_real(dtype: np.dtype[Any]) -> bool:
    return dtype.kind == "f" or dtype.name == "bfloat16"


def _quantized(
    array: Array, what: str, dtype: np.dtype[Any], scale: float, zero_point: int
) -> Array:
    """As the command does it: a division in float32, with ties away from zero."""
    if np.isnan(array).any():
        raise UsageError(f"{what} is quantized, so it cannot hold NaN; replace those")
    steps = (array.astype(np.float32) / np.float32(scale)).astype(np.float64)
    exact = np.trunc(steps + np.copysign(0.5, steps)) + zero_point
    limits = np.iinfo(dtype)
    result = np.clip(exact, limits.min, limits.max)
    warn(
        f"an array of {array.dtype} is quantized for {what}: {dtype}, "
        f"scale {scale:.9g}, zero point {zero_point}"
        + ("; some of its numbers are out of range" if (abs(result - exact) > 1).any() else "")
    )
    return np.asarray(result, dtype)
