"""The OpenCL device that tests run on."""

import os
import subprocess
from functools import cache

import pytest

from .program import PROGRAM


@cache
def _why_there_is_none() -> str:
    result = subprocess.run([PROGRAM, "devices"], capture_output=True, text=True, check=False)
    return result.stderr if result.returncode else ""


def require_device() -> None:
    """Without one the test is skipped, but in CI it fails, unless nnweld is emulated."""
    if cause := _why_there_is_none():
        if os.environ.get("CI") == "true" and "NNWELD_CPU_FEATURES" not in os.environ:
            pytest.fail(cause)
        pytest.skip(cause)
