"""One engine's process, which is stopped whenever it is not its turn.

A worker loads its case, runs it once, and prints `ready`. A worker in Python adds the resident
bytes that the interpreter had before the engine was loaded. It then answers these lines:

    output INDEX BYTES   a line with the size of that output, then its bytes
    turn SECONDS         runs for at least that long, then prints the mean seconds a run

driver/turns.c and peer.py are the other end.
"""

import contextlib
import os
import re
import signal
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from .case import BenchError


@dataclass(frozen=True)
class Command:
    arguments: Sequence[str | Path]
    folder: Path
    environment: Mapping[str, str] = field(default_factory=dict)
    code_bytes: int | None = None
    """Of the generated C in the program, if it has any."""


def peak_resident_bytes(process_id: int) -> int:
    status = Path(f"/proc/{process_id}/status").read_text()
    if not (line := re.search(r"VmHWM:\s*(\d+) kB", status)):
        raise BenchError("the worker has ended")
    return 1024 * int(line[1])


class Worker:
    def __init__(self, command: Command) -> None:
        self._process = subprocess.Popen(
            command.arguments,
            cwd=command.folder,
            env={**os.environ, **command.environment},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        assert self._process.stdin
        assert self._process.stdout
        self._requests = self._process.stdin.fileno()
        self._replies = self._process.stdout
        self._interpreter_bytes = 0

    def close(self) -> None:
        self._process.kill()
        self._process.communicate()

    def wait_until_ready(self) -> None:
        with self._awake():
            while not (ready := re.fullmatch(rb"ready( \d+)?\n", self._read_line())):
                pass
        self._interpreter_bytes = int(ready[1] or 0)

    def peak_resident_bytes(self) -> int:
        return peak_resident_bytes(self._process.pid) - self._interpreter_bytes

    def output(self, index: int, expected_bytes: int) -> bytes:
        with self._awake():
            return self._replies.read(int(self._ask(f"output {index} {expected_bytes}")))

    def take_turn(self, seconds: float) -> float:
        with self._awake():
            return float(self._ask(f"turn {seconds}"))

    @contextlib.contextmanager
    def _awake(self) -> Iterator[None]:
        # Merely idle is not enough: thread pools go on spinning into the next engine's turn.
        self._process.send_signal(signal.SIGCONT)
        yield
        self._process.send_signal(signal.SIGSTOP)

    def _ask(self, request: str) -> bytes:
        with contextlib.suppress(BrokenPipeError):  # Reading reports how the worker ended.
            os.write(self._requests, f"{request}\n".encode())
        return self._read_line()

    def _read_line(self) -> bytes:
        line = self._replies.readline()
        if not line:
            status = self._process.wait()
            raise BenchError(signal.strsignal(-status) if status < 0 else f"exit status {status}")
        return line
