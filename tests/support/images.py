"""Seeded photos, and what a model receives when it is given one."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import DTypeLike
from PIL import Image

from .compare import Array
from .model import Model
from .program import nnweld

Declared = Sequence[int | str | None]


def noise(height: int, width: int, channels: int = 3) -> Array:
    return np.random.default_rng(0).integers(0, 256, (height, width, channels), np.uint8)


def save_photo(folder: Path, pixels: Array) -> Path:
    """A PNG whose name does not say so."""
    Image.fromarray(pixels).save(folder / "photo", "PNG")
    return folder / "photo"


def passing(declared: Declared, dtype: DTypeLike = np.float32) -> Model:
    m = Model()
    return m.output(m.Identity(m.input("x", [1], dtype, declared)))


def received(model: Model, photo: Path, *options: str) -> tuple[Array, str]:
    """The model's first output, and the notices."""
    folder = photo.parent
    result = nnweld("run", model.save(folder / "m.onnx"), photo, "-o", folder, *options)
    return np.load(folder / "output_0.npy"), result.stderr


def refused(model: Model, photo: Path, *options: str, status: int = 1) -> str:
    path = model.save(photo.parent / "m.onnx")
    result = nnweld("run", path, photo, *options, status=status)
    assert result.stdout == ""
    return result.stderr
