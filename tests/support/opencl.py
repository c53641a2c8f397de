"""The OpenCL device that tests run on."""

import os
import subprocess
from functools import cache

import pytest

from .program import PROGRAM
from .tools import give_up


@cache
def _why_there_is_none() -> str:
    result = subprocess.run([PROGRAM, "devices"], capture_output=True, text=True, check=False)
    return result.stderr if result.returncode else ""


def require_device() -> None:
    """An emulated nnweld has none, even in CI."""
    if cause := _why_there_is_none():
        (pytest.skip if "NNWELD_CPU_FEATURES" in os.environ else give_up)(cause)
