"""The commands `compile` and `inspect`."""

from __future__ import annotations

import json
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from . import _library
from ._callbacks import notices, writer
from ._options import CompileOptions, Options, PathLike, words_of
from ._source import ModelLike, Source, source_of

if TYPE_CHECKING:
    from typing_extensions import Unpack


def _report(function: Callable[..., int], source: Source, **options: object) -> str:
    source = source.with_words(words_of(options))
    return source.ask(function, writer, _library.decode)


def compile(  # noqa: A001
    model: ModelLike, /, folder: PathLike = ".", **options: Unpack[CompileOptions]
) -> str:
    """Writes the model as C into the folder, and gives the line that the command prints."""
    with notices:
        return _report(_library.compile_model, source_of(model, options), o=folder).rstrip()


def inspect(
    model: ModelLike,
    /,
    *,
    html: PathLike | None = None,
    dot: PathLike | None = None,
    profile: bool = False,
    seconds: float | None = None,
    **options: Unpack[Options],
) -> dict[str, Any]:
    """Gives the object of `inspect --json`, and writes a page or a drawing if one is named."""
    with notices:
        source = source_of(model, options)
        timed = source.with_words(words_of({"profile": profile, "seconds": seconds}))
        facts: dict[str, Any] = json.loads(_report(_library.inspect_model, timed, json=True))
        if html is not None:
            _report(_library.inspect_model, timed, html=Path(html).absolute())
        if dot is not None:
            _report(_library.inspect_model, source, dot=Path(dot).absolute())
        return facts
