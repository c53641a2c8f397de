"""Keeps the small files that the tests give to nnweld in NNWELD_SEEDS, for the fuzzers.

In tests/, `python -m support.seeds BUNDLE DIR` unpacks what a fuzzer found and prints its options.
"""

import hashlib
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from .caffe2 import field

MOST_BYTES = 60_000
MODEL_OPTIONS = ("--shape", "--dim", "--output", "--state", "--const", "--params")
FILE_OPTIONS = ("--const", "--params", "--labels")
TARGETS = {
    ".onnx": "onnx",
    ".tflite": "tflite",
    ".circle": "tflite",
    ".prototxt": "caffe",
    ".pb": "caffe2",
}
COMPANIONS = {".prototxt": "*.caffemodel", ".pb": "*init*.pb", ".onnx": "**/*.bin"}

# The fields of tests/fuzz/bundle.h.
OPTION, NAME, CONTENT = 1, 2, 3


def record(*arguments: str | Path) -> None:
    """Takes the arguments of a command: the model, and the rest."""
    if os.environ.get("NNWELD_SEEDS") and arguments:
        with suppress(OSError):  # Some tests give paths that cannot exist.
            _record(Path(arguments[0]), list(map(str, arguments[1:])))


def _record(model: Path, words: list[str]) -> None:
    target = "tflite" if model.is_dir() else TARGETS.get(model.suffix)
    if not target or not model.exists():
        return
    files = {path.relative_to(model.parent).as_posix(): path for path in _files_of(model)}
    options = []
    for flag, word in zip(["", *words], words, strict=False):
        name, equals, path = word.rpartition("=")
        is_input = flag in FILE_OPTIONS or not flag.startswith("-") or flag == "-O0"
        if is_input and Path(path).is_file():
            _keep("inputs", _small(Path(path)))
            files[Path(path).name] = Path(path)
            option = flag[2:] if flag in MODEL_OPTIONS else "input"
            options.append(f"{option}={name}{equals}{Path(path).name}")
        elif flag in MODEL_OPTIONS and flag not in FILE_OPTIONS:
            options.append(f"{flag[2:]}={word}")
    if sum(path.stat().st_size for path in files.values() if path.is_file()) < MOST_BYTES:
        _keep(target, _bundle(options, files))


def _files_of(model: Path) -> list[Path]:
    if model.is_dir():
        return [model, *sorted(filter(Path.is_file, model.glob("*"))), *model.glob("*/MANIFEST")]
    pattern = COMPANIONS.get(model.suffix)
    return [model, *sorted(model.parent.glob(pattern) if pattern else [])]


def _small(path: Path) -> bytes:
    return path.read_bytes() if path.is_file() and path.stat().st_size < MOST_BYTES else b""


def _bundle(options: Sequence[str], files: dict[str, Path]) -> bytes:
    fields = [field(OPTION, os.fsencode(word)) for word in options]
    for name, path in files.items():
        fields += [field(NAME, os.fsencode(name)), field(CONTENT, _small(path))]
    return b"".join(fields)


def _keep(target: str, seed: bytes) -> None:
    folder = Path(os.environ["NNWELD_SEEDS"], target)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / hashlib.sha1(seed).hexdigest()).write_bytes(seed)


def _fields(data: bytes) -> Iterator[tuple[int, bytes]]:
    while data:
        end = next(at for at in range(1, len(data)) if data[at] < 0x80) + 1
        size = sum((byte & 0x7F) << 7 * place for place, byte in enumerate(data[1:end]))
        yield data[0] >> 3, data[end : end + size]
        data = data[end + size :]


def unpack(bundle: Path, folder: Path) -> list[str]:
    fields = list(_fields(bundle.read_bytes()))
    names = [os.fsdecode(value) for number, value in fields if number == NAME]
    contents = [value for number, value in fields if number == CONTENT]
    for name, content in zip(names, contents, strict=True):
        if not any(other.startswith(f"{name}/") for other in names):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
    return [names[0], *(os.fsdecode(value) for number, value in fields if number == OPTION)]


if __name__ == "__main__":
    print(*unpack(Path(sys.argv[1]), Path(sys.argv[2])))
