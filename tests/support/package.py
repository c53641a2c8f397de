"""The Python package, as the build links it together from python/ and the built library."""

import sys
from importlib import import_module

import pytest

from .program import PROGRAM, is_sanitized

FOLDER = PROGRAM.parent / "python"

if is_sanitized():
    pytest.skip("Python cannot load a sanitized library", allow_module_level=True)

sys.path.insert(0, str(FOLDER))
nnweld = import_module("nnweld")
