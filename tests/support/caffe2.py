"""A terse builder of Caffe2 nets, which writes their protobuf itself."""

import struct
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from .compare import Array

Argument = int | float | str | Sequence[int] | Sequence[float]


def field(number: int, value: int | float | str | bytes) -> bytes:
    def varint(bits: int) -> bytes:
        return bytes([bits]) if bits < 0x80 else bytes([bits & 0x7F | 0x80]) + varint(bits >> 7)

    if isinstance(value, int):
        return varint(number << 3) + varint(value % 2**64)
    if isinstance(value, float):
        return varint(number << 3 | 5) + struct.pack("<f", value)
    data = value.encode() if isinstance(value, str) else value
    return varint(number << 3 | 2) + varint(len(data)) + data


def _argument(name: str, value: Argument) -> bytes:
    if isinstance(value, int | float | str):
        return field(1, name) + field({float: 2, int: 3, str: 4}[type(value)], value)
    return field(1, name) + b"".join(field(5 + isinstance(item, int), item) for item in value)


def operator(kind: str, inputs: Sequence[str], outputs: Sequence[str], **given: Argument) -> bytes:
    fields = [field(1, name) for name in inputs] + [field(2, name) for name in outputs]
    fields += [field(4, kind), *(field(5, _argument(*pair)) for pair in given.items())]
    return field(2, b"".join(fields))


class Net:
    """Blobs are their names, and each operator is a method: `net.Relu(x)`.

    An operand may also be an array, which the init_net fills. Keywords are arguments, but for
    `outputs`: with it the result is a list.
    """

    def __init__(self) -> None:
        self.init: list[bytes] = [field(1, "init")]
        self.predict: list[bytes] = []

    def fill(self, values: Array, name: str = "") -> str:
        name = name or f"weights_{len(self.init)}"
        kinds = {"float32": "", "int32": "Int", "int64": "Int64"}
        kind = f"GivenTensor{kinds[values.dtype.name]}Fill"
        flat = values.ravel().tolist()
        self.init.append(operator(kind, [], [name], shape=values.shape, values=flat))
        return name

    def node(
        self, kind: str, *operands: str | Array, outputs: int | Sequence[str] = 0, **given: Argument
    ) -> Any:
        names = outputs
        if isinstance(names, int):
            names = [f"{kind}_{len(self.predict)}_{index}" for index in range(names or 1)]
        inputs = [item if isinstance(item, str) else self.fill(item) for item in operands]
        self.predict.append(operator(kind, inputs, names, **given))
        return names if outputs else names[0]

    def __getattr__(self, kind: str) -> Callable[..., Any]:
        if not kind[0].isupper():
            raise AttributeError(kind)
        return partial(self.node, kind)

    def save(self, folder: Path, inputs: Sequence[str] = (), outputs: Sequence[str] = ()) -> Path:
        """Returns the predict_net. The names are those that it lists as external."""
        listed = [field(7, name) for name in inputs] + [field(8, name) for name in outputs]
        (folder / "init_net.pb").write_bytes(b"".join(self.init))
        (folder / "predict_net.pb").write_bytes(b"".join(self.predict + listed))
        return folder / "predict_net.pb"
