"""The line that long work shows on a terminal."""

import json
import os
import pty
import re
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest
from support import PROGRAM, nnweld
from support.samples import small_network

LINE = rb"\rnnweld: measuring\.\.\. \d+ s"


def screen(written: bytes) -> list[str]:
    """What a terminal shows in the end."""
    lines = []
    for line in written.decode().split("\n"):
        shown = ""
        for part in line.split("\r"):
            shown = part + shown[len(part) :]
        lines.append(shown.rstrip())
    return lines


def on_terminal(*arguments: str | Path, status: int = 0, until: bytes | None = None) -> bytes:
    """All that the command writes. With `until`, it is ended once that has appeared."""
    ours, theirs = pty.openpty()
    written = b""
    with subprocess.Popen([PROGRAM, *arguments], stdout=theirs, stderr=theirs) as process:
        os.close(theirs)
        with suppress(OSError):  # The other end has closed.
            while more := os.read(ours, 4096):
                written += more
                if until and re.search(until, written):
                    process.terminate()
    os.close(ours)
    assert process.returncode == status
    return written


@pytest.fixture
def model(tmp_path: Path) -> Path:
    return small_network().save(tmp_path / "m.onnx")


def test_long_work_names_its_stage(model: Path) -> None:
    line = rb"\rnnweld: warming up\.\.\. \d+ s"
    written = on_terminal("bench", model, "--seconds", "300", until=line, status=-signal.SIGTERM)
    assert re.search(line, written)
    assert b"\n" not in written


def test_the_line_is_erased_before_a_report(model: Path) -> None:
    written = on_terminal("bench", model, "--seconds", "1.5", "--json")
    assert re.search(LINE, written)
    assert json.loads("\n".join(screen(written)))["runs"] > 0


def test_the_line_is_erased_before_an_error(model: Path) -> None:
    written = on_terminal("bench", model, "--seconds", "1.5", "--trace", model / "t", status=1)
    assert re.search(LINE + rb" *\r +\rnnweld: ", written)
    assert "measuring" not in "".join(screen(written))


def test_a_compilers_messages_get_a_clean_line(
    model: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setenv("CC", "sh -c 'sleep 1; echo no; false'")
    written = on_terminal("verify", model, status=1)
    assert b"\rnnweld: building the code... " in written
    assert "no" in screen(written)


def test_a_pipe_gets_nothing(model: Path) -> None:
    assert nnweld("bench", model, "--seconds", "0.8").stderr == ""
