"""The AVX-512 rig computes rightly, and passes on files, output, status and faults."""

import random
import signal
import subprocess
from pathlib import Path

import pytest
from support.tools import only_on_x86

RIGS = Path(__file__).parent

pytestmark = only_on_x86


def build(name: str, folder: Path, *flags: str) -> Path:
    source = RIGS / "avx512" / f"{name}.c"
    subprocess.run(
        ["cc", "-O2", "-mavx512f", *flags, source, "-lm", "-o", folder / name], check=True
    )
    return folder / name


def run(*arguments: str | Path) -> subprocess.CompletedProcess[str]:
    command = [RIGS / "run-avx512", *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)


@pytest.fixture(scope="module")
def program(tmp_path_factory: pytest.TempPathFactory) -> Path:
    return build("process_test", tmp_path_factory.mktemp("rig"), "-static")


@pytest.mark.parametrize("cpu", ["skylake", "icelake"])
def test_instructions_agree_with_scalar_c(cpu: str, tmp_path: Path) -> None:
    result = run("--cpu", cpu, build("self_test", tmp_path, "-static"))
    assert (result.returncode, result.stdout) == (0, "0 failures\n")


def test_streams_and_status(program: Path) -> None:
    result = run(program, "--cpu", "b c")
    assert result.returncode == 7
    assert result.stdout == "3 arguments\n"
    assert result.stderr == "to standard error\n"


def test_file_longer_than_one_message(program: Path, tmp_path: Path) -> None:
    content = random.Random(0).randbytes(9_000_003)
    (tmp_path / "from").write_bytes(content)
    assert run(program, "copy", tmp_path / "from", tmp_path / "to").returncode == 0
    assert (tmp_path / "to").read_bytes() == content


def test_reused_memory_is_cleared(program: Path) -> None:
    assert run(program, "reuse").returncode == 0


@pytest.mark.parametrize(
    ("behaviour", "number", "message"),
    [
        ("abort", signal.SIGABRT, "raised signal 6"),
        ("null", signal.SIGSEGV, "page fault on 0x0 "),
        ("misalign", signal.SIGSEGV, "misaligned"),
    ],
)
def test_fault(program: Path, behaviour: str, number: int, message: str) -> None:
    result = run(program, behaviour)
    assert result.returncode == 128 + number
    assert message in result.stderr


def test_dynamic_program(tmp_path: Path) -> None:
    result = run(build("self_test", tmp_path))
    assert (result.returncode, result.stdout) == (0, "0 failures\n")


def test_script_is_refused() -> None:
    result = run(RIGS / "run-avx512")
    assert result.returncode == 125
    assert "not an x86-64 ELF program" in result.stderr
