"""Builds the C workers, and builds again only what a change of content calls for."""

import contextlib
import fcntl
import hashlib
import json
import os
import shlex
import shutil
import subprocess
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from .case import BenchError, Case

ROOT = Path(__file__).resolve().parent.parent
DRIVER = ROOT / "bench" / "driver"


@dataclass(frozen=True)
class Settings:
    build: Path
    """Holds nnweld and libnnweld.a."""
    target: str
    threads: int

    @property
    def nnweld(self) -> Path:
        return self.build / "nnweld"


@dataclass(frozen=True)
class Footprint:
    multiply_adds: int
    arena_bytes: int
    arena_over_bound: float | None


def footprint(case: Case, settings: Settings) -> Footprint:
    command: list[str | Path] = [settings.nnweld, "inspect", case.model, "--json"]
    facts = json.loads(_run([*command, *_options(case, settings)], case.folder))
    arena, bound = facts["memory_bytes"], facts["lower_bound_bytes"]
    return Footprint(facts["macs"], arena, arena / bound if bound else None)


def generated_worker(case: Case, settings: Settings) -> tuple[Path, Path, int]:
    """Returns the program, its weights (apart, so that linking is quick) and its code's bytes."""
    options = [*_options(case, settings), "--name", "net", "--weights", "file"]
    with _cache_folder(settings, case.name, [case.folder, *options]) as folder:
        code = folder / "code"
        with _if_changed(code, [settings.nnweld, *case.folder.iterdir()]) as changed:
            if changed:
                shutil.rmtree(code, ignore_errors=True)
                _run([settings.nnweld, "compile", case.model, "-o", code, *options], case.folder)
        flags = ["-pthread"] if settings.threads > 1 else []
        sources = sorted(code.glob("*.c"))
        program = _link(folder, [DRIVER / "generated.c", *sources], code, flags)
        totals = _run(["size", "--totals", *map(_object, sources)], folder).splitlines()[-1]
        return program, code / "net.weights", int(totals.split()[0])


def plain_worker(name: str, settings: Settings, *flags: str) -> Path:
    """One that needs nothing of nnweld."""
    with _cache_folder(settings, name, []) as folder:
        return _link(folder, [DRIVER / f"{name}.c"], DRIVER, list(flags))


def runtime_worker(settings: Settings) -> Path:
    with _cache_folder(settings, "runtime", []) as folder:
        sources = [DRIVER / "runtime.c", settings.build / "libnnweld.a"]
        return _link(folder, sources, ROOT / "include", ["-pthread"])


def run_clblast_worker(cases: Sequence[Case], settings: Settings, rounds: int) -> str:
    with _cache_folder(settings, "clblast", []) as folder:
        sources = [DRIVER / "clblast.c", settings.build / "libnnweld_internal.a"]
        flags = [f"-I{ROOT / 'include'}", "-pthread", "-lclblast"]
        program = _link(folder, sources, ROOT / "src", flags)
        return _run([program, str(rounds), *(case.model.resolve() for case in cases)], folder)


def _options(case: Case, settings: Settings) -> list[str]:
    threads = ["--threads", str(settings.threads)] if settings.threads > 1 else []
    return [*case.options, "--target", settings.target, *threads]


def _link(folder: Path, sources: list[Path], headers: Path, flags: list[str]) -> Path:
    program = folder / "worker"
    sources = [DRIVER / "turns.c", *sources]
    compiler = shlex.split(os.environ.get("CC", "cc"))
    c_files = [str(path) for path in sources if path.suffix == ".c"]
    command = [*compiler, "-O2", f"-I{headers}", *flags, "-c", *c_files]
    included = [path for path in headers.rglob("*") if path.suffix != ".weights"]
    with _if_changed(program, [*sources, *included, DRIVER / "turns.h"], command) as changed:
        if changed:
            _run(command, folder)
            _run([*compiler, *map(_object, sources), *flags, "-lm", "-ldl", "-o", program], folder)
    return program


def _object(source: Path) -> str:
    return f"{source.stem}.o" if source.suffix == ".c" else str(source)


@contextlib.contextmanager
def _cache_folder(settings: Settings, name: str, key: Sequence[str | Path]) -> Iterator[Path]:
    """One folder a configuration, so that the cache does not grow as nnweld changes."""
    folder = settings.build / "bench-cache" / f"{name}-{_digest([], key)[:8]}"
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield folder


@contextlib.contextmanager
def _if_changed(
    product: Path, files: Iterable[Path], words: Sequence[str | Path] = ()
) -> Iterator[bool]:
    stamp = product.with_suffix(".stamp")
    digest = _digest(files, words)
    changed = not (product.exists() and stamp.exists() and stamp.read_text() == digest)
    if changed:
        stamp.unlink(missing_ok=True)
    yield changed
    stamp.write_text(digest)


def _digest(files: Iterable[Path], words: Sequence[str | Path]) -> str:
    digest = hashlib.sha256(repr(words).encode())
    for path in sorted(filter(Path.is_file, files)):
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


def _run(command: Sequence[str | Path], folder: Path) -> str:
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        status = f"{Path(command[0]).name} ended with status {result.returncode}"
        raise BenchError(f"{status}\n{result.stderr}".strip())
    return result.stdout
