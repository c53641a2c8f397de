"""Runs nnweld, and the code that it generates, on arrays."""

import json
import os
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from .compare import TOLERANCE, Array, assert_outputs
from .model import ModelLike, feeds_for, model_path
from .oracle import oracle
from .seeds import record
from .tools import ROOT, execute, require_building, require_tool

PROGRAM = Path(os.environ.get("NNWELD", ROOT / "build" / "nnweld")).resolve()

STRICT_FLAGS = ("-O2", "-Wall", "-Wextra", "-Werror")

Inputs = Sequence[Array] | None


def is_sanitized() -> bool:
    return "NNWELD_SANITIZE:BOOL=ON" in PROGRAM.with_name("CMakeCache.txt").read_text()


def nnweld(
    *arguments: str | Path, status: int = 0, cwd: Path | None = None
) -> subprocess.CompletedProcess[str]:
    """Runs the command, which must exit with this status."""
    record(*arguments[1:])
    return execute(PROGRAM, *arguments, status=status, cwd=cwd)


@contextmanager
def _scratch() -> Iterator[Path]:
    with TemporaryDirectory(prefix="nnweld-") as folder:
        yield Path(folder)


def save_inputs(inputs: Sequence[Array], folder: Path) -> list[Path]:
    paths = [folder / f"input_{index}.npy" for index in range(len(inputs))]
    for path, array in zip(paths, inputs, strict=True):
        np.save(path, np.array(array, order="C"))
    return paths


def load_numbered(folder: Path, stem: str) -> list[Array]:
    count = len(list(folder.glob(f"{stem}_*.npy")))
    return [np.load(folder / f"{stem}_{index}.npy") for index in range(count)]


def load_outputs(folder: Path) -> list[Array]:
    return load_numbered(folder, "output")


def run(model: ModelLike, *options: str | Path, inputs: Inputs = None) -> list[Array]:
    """The outputs of `nnweld run`."""
    with _scratch() as folder:
        files = save_inputs(feeds_for(model, inputs), folder)
        nnweld("run", model_path(model, folder), *files, "-o", folder / "out", *options)
        return load_outputs(folder / "out")


def inspect(model: ModelLike, *options: str | Path) -> dict[str, Any]:
    """The object that `nnweld inspect --json` prints."""
    with _scratch() as folder:
        result = nnweld("inspect", model_path(model, folder), "--json", *options)
    report: dict[str, Any] = json.loads(result.stdout)
    return report


def refusal(model: ModelLike, *options: str | Path) -> str:
    """The message with which `nnweld inspect` must refuse the model."""
    with _scratch() as folder:
        result = nnweld("inspect", model_path(model, folder), *options, status=1)
    assert result.stdout == ""
    return result.stderr


def build_generated(
    model: ModelLike,
    folder: Path,
    *options: str | Path,
    cc: str = "cc",
    flags: Sequence[str] = STRICT_FLAGS,
) -> Path:
    """Compiles the model into folder/src with --main, builds that, and returns the program."""
    compiler = require_tool(cc)
    sources, program = folder / "src", folder / "program"
    nnweld("compile", model_path(model, folder), "-o", sources, "--main", *options)
    require_building()
    execute(compiler, *flags, "-I", sources, *sorted(sources.glob("*.c")), "-lm", "-o", program)
    return program


def run_generated(
    model: ModelLike,
    *options: str | Path,
    inputs: Inputs = None,
    cc: str = "cc",
    flags: Sequence[str] = STRICT_FLAGS,
    runner: Sequence[str | Path] = (),
) -> list[Array]:
    """The outputs of generated C. `runner` is a command that starts it, such as an emulator."""
    with _scratch() as folder:
        program = build_generated(model, folder, *options, cc=cc, flags=flags)
        weights = [word for file in folder.glob("src/*.weights") for word in ("--weights", file)]
        files = save_inputs(feeds_for(model, inputs), folder)
        execute(*runner, program, *weights, "-o", folder / "out", *files)
        return load_outputs(folder / "out")


def check(
    model: ModelLike, *options: str | Path, inputs: Inputs = None, tolerance: float = TOLERANCE
) -> None:
    """`nnweld run` must agree with the oracle."""
    assert_outputs(run(model, *options, inputs=inputs), oracle(model, inputs), tolerance)


def check_generated(
    model: ModelLike, *options: str | Path, inputs: Inputs = None, tolerance: float = TOLERANCE
) -> None:
    """Generated C must agree with the oracle."""
    assert_outputs(run_generated(model, *options, inputs=inputs), oracle(model, inputs), tolerance)
