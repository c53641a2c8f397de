"""In each format, a model with hostile names on all that can have one.

For each name it has an input, a weight, a node and an output. Output i is input i times i + 2.
"""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from onnx import numpy_helper

from . import caffe, caffe2
from .model import Model
from .tflite import TfliteModel

# Writers take only text, so these are put into the finished files.
STAND_INS = {b"NOT8": b"\xff\xc0\xed\xa0", b"ZERO": b"Z\0RO"}

HOSTILE = [
    "a*/b/*//",
    "line\nbreak\r\t\x1b[2J\x9b\x7f",
    "ends in\\",
    "what??/",
    "\u202eleft\u2066\u200f\u2028\ufffe",
    'größe画像"];\\N{|}',
    "%s%n $ @ nw_model",
    "</script><!--<img src=x>&amp;{{plan}}",
    "-o ../up; $(touch x) `touch x` 'q' #=",
    "NOT8",
    "é" * 40_000,
    "é" * 40_000 + "e",
    "_",
    " ",
]
FEED = np.array([[1, 2]], np.float32)


def _factor(index: int) -> np.ndarray:
    return np.full(2, index + 2, np.float32)


def _onnx(names: Sequence[str], folder: Path, kind: str) -> Path:
    m = Model()
    m.graph.name = m.graph.doc_string = "".join(names)
    for index, name in enumerate(names):
        m.graph.initializer.append(numpy_helper.from_array(_factor(index), f"{name}w"))
        x = m.input(name, FEED, declared=[name, 2])
        m.output(*m.node(kind or "Mul", x, f"{name}w", name=name, outputs=[f"{name}y"]))
    return m.save(folder / "model.onnx")


def _tflite(names: Sequence[str], folder: Path, kind: str) -> Path:
    m = TfliteModel()
    for index, name in enumerate(names):
        operands = m.input(FEED, name=name), m.constant(_factor(index), name=name)
        y = m.tensor(name=f"{name}y")
        m.output(m.custom(kind, *operands, out=y) if kind else m.MUL(*operands, out=y))
    return m.save(folder / "model.tflite")


def _caffe(names: Sequence[str], folder: Path, kind: str) -> Path:
    def quoted(name: str) -> str:
        parts = (chr(byte) if chr(byte) in "NOT8ZER" else f"\\{byte:03o}" for byte in name.encode())
        return f'"{"".join(parts)}"'

    text, weights = "", b""
    for index, name in enumerate(names):
        text += f"""input: {quoted(name)} input_shape {{ dim: 1 dim: 2 }}
            layer {{ name: {quoted(name)} type: {quoted(kind or "Scale")}
                     bottom: {quoted(name)} top: {quoted(name + "y")} }}\n"""
        weights += caffe.stored_layer(name, caffe.blob(_factor(index)))
    return caffe.save_caffe(folder, text, weights)


def _caffe2(names: Sequence[str], folder: Path, kind: str) -> Path:
    net = caffe2.Net()
    for index, name in enumerate(names):
        factor = net.fill(_factor(index)[None], f"{name}w")
        net.node(kind or "Mul", name, factor, outputs=[f"{name}y"])
    return net.save(folder, names, [f"{name}y" for name in names])


FORMATS: dict[str, Callable[[Sequence[str], Path, str], Path]] = {
    "onnx": _onnx,
    "tflite": _tflite,
    "caffe": _caffe,
    "caffe2": _caffe2,
}


def named_model(form: str, folder: Path, names: Sequence[str] = HOSTILE, kind: str = "") -> Path:
    """It fills a new folder. With `kind`, its nodes are of that unknown type."""
    folder.mkdir()
    path = FORMATS[form](names, folder, kind)
    for file in folder.iterdir():
        content = file.read_bytes()
        for stand_in, raw in STAND_INS.items():
            content = content.replace(stand_in, raw)
        file.write_bytes(content)
    return path


def shape_options(form: str, names: Sequence[str] = HOSTILE) -> list[str]:
    """Caffe2 states no shapes."""
    spelt = (name.replace("NOT8", "\udcff\udcc0\udced\udca0") for name in names)
    return [f"--shape={name}=1x2" for name in spelt if form == "caffe2"]
