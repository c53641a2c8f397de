"""The Python package, as the build links it together from python/ and the built library."""

import sys
from importlib import import_module

import pytest

from .program import PROGRAM

FOLDER = PROGRAM.parent / "python"

if "NNWELD_SANITIZE:BOOL=ON" in (PROGRAM.parent / "CMakeCache.txt").read_text():
    pytest.skip("Python cannot load a sanitized library", allow_module_level=True)

sys.path.insert(0, str(FOLDER))
nnweld = import_module("nnweld")
