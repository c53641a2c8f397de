"""The command `verify`, which starts a compiler and so is no part of the library."""

from __future__ import annotations

import json
import os
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from ._callbacks import notices
from ._errors import Mismatch, UsageError, failure, quoted, warn
from ._library import COMMAND, decode, encode
from ._options import PathLike, VerifyOptions, text_of, words_of
from ._peers import PEERS
from ._ports import Array, Port, as_array, converted, in_order
from ._source import ModelLike, Source, outline_of, source_of

if TYPE_CHECKING:
    from typing_extensions import Unpack

_PREFIX = "nnweld: "
_OWN_OPTIONS = ("runner", "seed", "tolerance", "name", "weights")


def verify(
    model: ModelLike,
    /,
    *arrays: ArrayLike | Mapping[str, ArrayLike],
    against: Literal["onnxruntime", "litert"] | None = None,
    expect: Sequence[ArrayLike] | None = None,
    folder: PathLike | None = None,
    **options: Unpack[VerifyOptions],
) -> dict[str, Any]:
    """Builds and runs the model's generated code, and gives the object of `verify --json`.

    It takes arrays as `Model.run` does, or else makes seeded ones. A wrong result raises Mismatch.
    """
    if against and against not in PEERS:
        raise UsageError(f"against takes one of {quoted(list(PEERS))}, not {against!r}")
    if against and (expect is not None or options.get("output") or options.get("state")):
        raise UsageError(f"{against} runs the model as it is; leave out expect, output and state")
    shared: dict[str, Any] = dict(options)
    own = {name: shared.pop(name, None) for name in _OWN_OPTIONS}
    with notices:
        source = source_of(model, shared)
        outline = outline_of(source)
    source = source.with_words(words_of({**own, "o": folder}))
    names = [port.name for port in outline.inputs]
    given = in_order(arrays, names) if arrays else []
    inputs = [converted(as_array(a), port) for a, port in zip(given, outline.inputs, strict=False)]

    if against:
        inputs = inputs or _seeded_inputs(source, outline.inputs)
        feeds = {**options.get("const", {}), **dict(zip(names, inputs, strict=True))}
        expect = _outputs_of_peer(against, source_of(model, {}), feeds)
    if expect is not None and len(expect) != len(outline.outputs):
        wanted = quoted([port.name for port in outline.outputs])
        raise UsageError(f"expect takes a list with an array for each output: {wanted}")
    outputs = [
        converted(as_array(array), port, "output") if port.dtype is not None else as_array(array)
        for array, port in zip(() if expect is None else expect, outline.outputs, strict=False)
    ]
    return _run_command(source, inputs, outputs)


def _seeded_inputs(source: Source, ports: Sequence[Port]) -> list[Array]:
    with TemporaryDirectory() as folder:
        _run_command(source.with_words([f"o={text_of(Path(folder))}"]), [], [])
        kept = Path(folder, "inputs")
        return [np.load(kept / f"input_{i}.npy").view(port.dtype) for i, port in enumerate(ports)]


def _outputs_of_peer(name: str, source: Source, given: Mapping[str, Any]) -> list[Array]:
    feeds = {}
    with notices:
        ports = outline_of(source).inputs
    for port in ports:
        value = given[port.name]
        array = np.load(value) if isinstance(value, str | os.PathLike) else as_array(value)
        feeds[port.name] = np.asarray(converted(array, port), order="C")
    return PEERS[name](source, feeds)


def _argument(word: str) -> list[str]:
    name, _, value = word.partition("=")
    return [f"-{name}", value] if len(name) == 1 else [f"--{word}"]


def _run_command(source: Source, inputs: list[Array], expected: list[Array]) -> dict[str, Any]:
    with TemporaryDirectory() as folder:

        def saved(name: str, array: Array) -> str:
            np.save(path := Path(folder, f"{name}.npy"), array)
            return text_of(path)

        source = source.on_disk(Path(folder))
        words = ["verify", "--json", *(part for word in source.words for part in _argument(word))]
        words += [f"--expect={saved(f'expected_{i}', y)}" for i, y in enumerate(expected)]
        words += ["--", source.path, *(saved(f"input_{i}", x) for i, x in enumerate(inputs))]
        command = [bytes(COMMAND), *map(encode, words)]
        result = subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL, check=False)
    said = decode(result.stderr).replace(f"{text_of(Path(folder))}/", "").splitlines()
    # After a failure the last of the command's own lines is its cause. Others are the compiler's.
    own = [line.removeprefix(_PREFIX) for line in said if line.startswith(_PREFIX)]
    cause = own.pop() if result.returncode > 0 and own else f"verify ended with {result.returncode}"
    for notice in own:
        warn(notice)
    if not result.stdout:
        others = [line for line in said if not line.startswith(_PREFIX)]
        raise failure(result.returncode, "\n".join([*others, cause]))
    report: dict[str, Any] = json.loads(result.stdout)
    if not report["agrees"]:
        raise Mismatch(report)
    return report
