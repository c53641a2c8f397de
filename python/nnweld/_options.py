"""Keywords, and the library's options that they stand for. The library checks names and values."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Literal, TypedDict

from numpy.typing import ArrayLike

from ._errors import UsageError
from ._library import decode

PathLike = str | os.PathLike[str]


class Options(TypedDict, total=False):
    """Those of every command that takes a model."""

    target: str
    backend: str
    device: int | str
    place: Mapping[str, str]
    shape: Mapping[str, Sequence[int]]
    dim: Mapping[str, int]
    const: Mapping[str, ArrayLike | PathLike]
    output: str | Sequence[str]
    state: Mapping[str, str]
    params: PathLike | bytes
    threads: int
    optimize: Literal["speed", "memory"]
    max_memory: int
    no_winograd: bool
    O: Literal[0]  # noqa: E741
    dump_passes: PathLike


class LoadOptions(Options, total=False):
    plans: int


class CompileOptions(Options, total=False):
    name: str
    weights: Literal["embed", "file"]
    main: bool


class VerifyOptions(Options, total=False):
    runner: str
    seed: int
    tolerance: float
    name: str
    weights: Literal["embed", "file"]


def text_of(value: object) -> str:
    return decode(os.fsencode(value)) if isinstance(value, os.PathLike) else str(value)


def shape_word(name: str, sizes: Iterable[int]) -> str:
    return f"shape={name}={'x'.join(map(str, sizes)) or 'scalar'}"


def words_of(options: Mapping[str, Any]) -> Iterator[str]:
    for keyword, value in options.items():
        name = keyword.replace("_", "-")
        if name == "input":
            raise UsageError("'input' is not an option in Python; give the arrays to run()")
        if value is None or value is False:
            continue
        if value is True:
            yield name
        elif isinstance(value, Mapping):
            for key, item in value.items():
                is_shape = name == "shape" and isinstance(item, Iterable)
                if is_shape and not isinstance(item, str):
                    yield shape_word(key, item)
                else:
                    yield f"{name}={key}={text_of(item)}"
        elif name == "output" and not isinstance(value, str):
            yield from (f"{name}={item}" for item in value)
        else:
            yield f"{name}={text_of(value)}"
