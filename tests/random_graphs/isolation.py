"""Work in a child process, so that a crash or a hang is a finding and not the end."""

import os
import pickle
import signal
import sys
import traceback
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

MOST_SECONDS = 900


class Crash(Exception):
    pass


def isolated(work: Callable[[], T]) -> T:
    reader, writer = os.pipe()
    sys.stdout.flush()
    if (child := os.fork()) == 0:
        signal.alarm(MOST_SECONDS)
        try:
            with os.fdopen(writer, "wb") as pipe:
                pickle.dump(work(), pipe)
        except BaseException:
            traceback.print_exc()
            os._exit(1)
        os._exit(0)
    os.close(writer)
    with os.fdopen(reader, "rb") as pipe:
        result = pipe.read()
    if status := os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]):
        raise Crash(
            f"the process ended with {signal.Signals(-status).name if status < 0 else status}"
        )
    return pickle.loads(result)
