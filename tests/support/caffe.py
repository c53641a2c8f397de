"""A terse builder of small Caffe models, and OpenCV's runtime for them.

net = CaffeNet()
net.layer("InnerProduct", net.input((2, 5)), param="num_output: 3", weights=[(3, 5), (3,)])
assert_outputs(net.run(tmp_path), opencv(net, tmp_path))
"""

from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

import numpy as np

from .compare import Array
from .program import run
from .seeds import record

Operand = tuple[int, ...] | Array  # A shape stands for standard normal numbers.

# Layers whose settings are not in a message named after them.
PARAM_STEMS = {
    "BatchNorm": "batch_norm",
    "Deconvolution": "convolution",
    "DetectionOutput": "detection_output",
    "Im2col": "convolution",
    "InnerProduct": "inner_product",
    "LSTM": "recurrent",
    "Normalize": "norm",
    "PriorBox": "prior_box",
    "RNN": "recurrent",
}


def varint(number: int) -> bytes:
    rest = varint(number >> 7) if number > 0x7F else b""
    return bytes([number & 0x7F | (0x80 if rest else 0)]) + rest


def field(number: int, value: int | bytes) -> bytes:
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    return varint(number << 3 | 2) + varint(len(value)) + value


def blob(array: Array) -> bytes:
    shape = field(7, field(1, b"".join(map(varint, array.shape))))
    return shape + field(8 if array.dtype == np.float64 else 5, array.tobytes())


def stored_layer(name: str, *blobs: bytes) -> bytes:
    """A caffemodel is any number of these."""
    return field(100, field(1, name.encode()) + b"".join(field(7, one) for one in blobs))


def stored_v1_layer(name: str, type_number: int, *arrays: Array) -> bytes:
    """As Caffe wrote it in 2014, with four sizes for each blob."""
    layer = field(4, name.encode()) + field(5, type_number)
    for array in arrays:
        sizes = np.array(array, ndmin=4).shape
        numbers = b"".join(field(1 + axis, size) for axis, size in enumerate(sizes))
        layer += field(6, numbers + field(5, array.tobytes()))
    return field(2, layer)


def save_caffe(folder: Path, text: str, weights: bytes = b"") -> Path:
    if weights:
        (folder / "net.caffemodel").write_bytes(weights)
    (folder / "net.prototxt").write_bytes(text.encode())
    return folder / "net.prototxt"


class CaffeNet:
    def __init__(self, seed: int = 0) -> None:
        self.rng = np.random.default_rng(seed)
        self.lines: list[str] = []
        self.stored = b""
        self.feeds: dict[str, Array] = {}

    def array(self, like: Operand) -> Array:
        made = like if isinstance(like, np.ndarray) else self.rng.standard_normal(like)
        return np.asarray(made, np.float32)

    def input(self, like: Operand) -> str:
        name = f"x{len(self.feeds)}"
        self.feeds[name] = self.array(like)
        dims = " ".join(f"dim: {size}" for size in self.feeds[name].shape)
        self.lines.append(f'input: "{name}" input_shape {{ {dims} }}')
        return name

    def layer(
        self,
        kind: str,
        *bottoms: str,
        param: str = "",
        weights: Sequence[Operand] = (),
        tops: int = 1,
    ) -> list[str]:
        name = f"{kind}{len(self.lines)}"
        names = [f"{name}_{index}" for index in range(tops)]
        words = [f'name: "{name}" type: "{kind}"']
        words += [f'bottom: "{x}"' for x in bottoms] + [f'top: "{y}"' for y in names]
        if param:
            words.append(f"{PARAM_STEMS.get(kind, kind.lower())}_param {{ {param} }}")
        self.lines.append(f"layer {{ {' '.join(words)} }}")
        self.stored += stored_layer(name, *(blob(self.array(like)) for like in weights))
        return names

    def save(self, folder: Path) -> Path:
        path = save_caffe(folder, "\n".join(self.lines), self.stored)
        record(path)
        return path

    def run(self, folder: Path, *options: str) -> list[Array]:
        return run(self.save(folder), *options, inputs=list(self.feeds.values()))


def opencv(net: CaffeNet, folder: Path) -> list[Array]:
    """The tops of the last layer."""
    path = net.save(folder)
    dnn = import_module("cv2").dnn
    runtime = dnn.readNetFromCaffe(str(path), str(path.with_suffix(".caffemodel")))
    runtime.enableFusion(False)
    runtime.enableWinograd(False)
    for name, array in net.feeds.items():
        runtime.setInput(array, name)
    return list(runtime.forwardAndRetrieve([runtime.getLayerNames()[-1]])[0])
