"""What the library reads a model from: a path, files in memory, and options."""

import io
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, TypeVar, runtime_checkable

import numpy as np

from . import _library
from ._callbacks import answer, listener, notices, outline_reader
from ._errors import Error, UsageError
from ._library import decode
from ._options import PathLike, text_of, words_of
from ._ports import Array, Port, as_array, converted, port_of


@runtime_checkable
class Proto(Protocol):
    def SerializeToString(self) -> bytes: ...


T = TypeVar("T")
Buffer = bytes | bytearray | memoryview
ModelLike = PathLike | Buffer | Proto


@dataclass(frozen=True)
class Source:
    path: str
    files: Mapping[str, bytes]
    words: tuple[str, ...]

    def call(self, heard: list[bytes], function: Callable[..., int], *rest: object) -> None:
        """Notices pass through `heard`, which must last as long as a model that this loads."""
        path, words = _library.encode(self.path), _library.strings(self.words)
        with _library.setup_with(self.files) as setup, notices.taken_from(heard):
            _library.setup_listen(setup, listener, heard)
            _library.check(function(setup, path, words, *rest))

    def ask(self, function: Callable[..., int], callback: object, take: Callable[[Any], T]) -> T:
        """For a function that calls back once."""
        return answer(lambda user: self.call([], function, callback, user), take)

    def with_words(self, words: Iterable[str]) -> "Source":
        return Source(self.path, self.files, (*self.words, *words))

    def with_file(self, option: str, content: bytes) -> "Source":
        name = f"<file {len(self.files)}>"
        return Source(self.path, {**self.files, name: content}, (*self.words, f"{option}={name}"))

    def with_array(self, option: str, name: str, array: Array) -> "Source":
        file = io.BytesIO()
        np.save(file, np.asarray(array, order="C"), allow_pickle=False)
        return self.with_file(f"{option}={name}", file.getvalue())

    def on_disk(self, folder: Path) -> "Source":
        """The same with its files in the folder. Only for the names that this module makes up."""
        paths = {name: text_of(folder / name) for name in self.files}
        for name, content in self.files.items():
            (folder / name).write_bytes(content)
        words = []
        for word in self.words:
            option, sign, value = word.rpartition("=")
            is_file = word.startswith(("const=", "params=")) and value in paths
            words.append(option + sign + paths[value] if is_file else word)
        return Source(paths.get(self.path, self.path), {}, tuple(words))


@dataclass(frozen=True)
class Outline:
    source: Source
    """It needs nothing more from the disk."""
    inputs: tuple[Port, ...]
    outputs: tuple[Port, ...]
    is_settled: bool


def outline_of(source: Source) -> Outline:
    return source.ask(_library.read_outline, outline_reader, lambda got: _copied(source, got[0]))


def _copied(source: Source, outline: _library.Outline) -> Outline:
    files = {
        decode(file[0].name): bytes(_library.memory(file[0].bytes, file[0].size))
        for file in outline.files[: outline.file_count]
    }
    return Outline(
        Source(decode(outline.path), {**source.files, **files}, source.words),
        tuple(port_of(port[0]) for port in outline.inputs[: outline.input_count]),
        tuple(port_of(port[0]) for port in outline.outputs[: outline.output_count]),
        bool(outline.is_settled),
    )


def source_of(model: ModelLike, given: Mapping[str, Any]) -> Source:
    options = dict(given)
    if isinstance(model, str | os.PathLike):
        source = Source(decode(os.fsencode(model)), {}, ())
    elif isinstance(model, Buffer | Proto):
        content = model.SerializeToString() if isinstance(model, Proto) else bytes(model)
        source = Source("model", {"model": content}, ())
    else:
        raise TypeError(f"a model is a path, bytes or an ONNX ModelProto, not {type(model)}")
    if isinstance(options.get("params"), Buffer):
        source = source.with_file("params", bytes(options.pop("params")))
    constants = options.pop("const", None) or {}
    if not isinstance(constants, Mapping):
        raise UsageError("const takes a mapping of names to arrays, as in {'rate': 16000}")
    inputs = _declared_inputs(source, options.get("output")) if constants else {}
    source = source.with_words(words_of(options))
    for name, value in constants.items():
        if isinstance(value, str | os.PathLike):
            source = source.with_words([f"const={name}={text_of(value)}"])
        else:
            array = converted(as_array(value), inputs[name]) if name in inputs else as_array(value)
            source = source.with_array("const", name, array)
    return source


def _declared_inputs(source: Source, outputs: object) -> dict[str, Port]:
    try:
        inputs = outline_of(source.with_words(words_of({"output": outputs}))).inputs
    except Error:  # The constants may be what it lacks. If not, it will fail again.
        return {}
    return {port.name: port for port in inputs}
