"""Other programs, and what this machine can run."""

import os
import platform
import shlex
import shutil
import subprocess
from pathlib import Path
from typing import NoReturn

import pytest

ROOT = Path(__file__).resolve().parents[2]

# Each target, with the processor features that its code cannot run without.
TARGETS = {
    "native": set(),
    "avx512": {"avx512f", "avx512bw", "avx512vl"},
    "avx2": {"avx2", "fma"},
    "sse2": {"sse2"},
    "x86-64": {"sse2"},
    "aarch64": {"asimd"},
    "portable": set(),
}

TIMEOUT_SECONDS = 600

# A sanitizer's report must not pass for a refusal, whose status is 1.
for variable in ("ASAN_OPTIONS", "UBSAN_OPTIONS"):
    os.environ[variable] = f"{os.environ.get(variable, '')}:exitcode=99"

only_on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="it needs an x86-64 host")

# The sanitized run sets it, since generated code, packages and pages are the same there.
SKIPS_BUILDING = bool(os.environ.get("NNWELD_SKIP_GENERATED"))
builds_code = pytest.mark.skipif(SKIPS_BUILDING, reason="NNWELD_SKIP_GENERATED is set")


def require_building() -> None:
    if SKIPS_BUILDING:
        pytest.skip("NNWELD_SKIP_GENERATED is set")


def execute(
    *command: str | Path, status: int = 0, cwd: Path | None = None, seconds: int = TIMEOUT_SECONDS
) -> subprocess.CompletedProcess[str]:
    """Runs a program, which must exit with this status."""
    result = subprocess.run(
        command,
        cwd=cwd,
        capture_output=True,
        encoding="utf-8",
        errors="surrogateescape",
        timeout=seconds,
    )
    if result.returncode != status:
        line = shlex.join(map(str, command))
        said = result.stderr.encode(errors="backslashreplace").decode()
        raise AssertionError(f"{line}\nexited with {result.returncode}, not {status}:\n{said}")
    return result


def give_up(cause: str) -> NoReturn:
    """For what a machine lacks. The test is skipped, but in CI it fails."""
    if os.environ.get("CI") == "true":
        pytest.fail(cause)
    pytest.skip(cause)


def require_tool(name: str) -> str:
    """The tool's path."""
    return shutil.which(name) or give_up(f"{name} is not installed")


def contents(folder: Path) -> dict[str, bytes | None]:
    """All that lies below it, by relative path. What is no file has None."""
    return {
        str(path.relative_to(folder)): path.read_bytes() if path.is_file() else None
        for path in folder.rglob("*")
    }


def runs_here(target: str) -> bool:
    needed = TARGETS[target]
    emulated = os.environ.get("NNWELD_CPU_FEATURES")
    return not needed or needed <= set((emulated or Path("/proc/cpuinfo").read_text()).split())


def require_target(target: str) -> None:
    if not runs_here(target):
        pytest.skip(f"this processor cannot run {target}")
