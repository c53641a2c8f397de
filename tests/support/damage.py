"""What the command must do with any bytes."""

import os
import resource
import subprocess
from pathlib import Path

from .program import PROGRAM

MOST_SECONDS = 20  # Of the processor, so a busy machine fails nothing.
MOST_BYTES = 4_000_000_000


def check_survival(*arguments: str | Path) -> int:
    """It must do the work or refuse with a message, in bounded time and memory. Gives 0 or 1."""
    with subprocess.Popen(
        [PROGRAM, *arguments], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    ) as process:
        resource.prlimit(process.pid, resource.RLIMIT_CPU, (MOST_SECONDS, MOST_SECONDS))
        assert process.stderr
        message = process.stderr.read().decode()
        _, status, usage = os.wait4(process.pid, 0)
    told = f"{' '.join(map(str, arguments))}\n{message}"
    code = os.waitstatus_to_exitcode(status)
    assert code == 0 or (code == 1 and message.startswith("nnweld: ")), f"status {code}: {told}"
    assert "internal error" not in message, told
    assert usage.ru_maxrss * 1024 < MOST_BYTES, told
    return code
