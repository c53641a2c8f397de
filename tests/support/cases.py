"""Case folders: a model, input_N.npy, output_N.npy and case.json."""

import json
import os
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import pytest

from .compare import TOLERANCE, Array, assert_outputs
from .program import load_numbered

MODEL_FILES = {"caffe": "model.prototxt", "caffe2": "predict_net.pb"}


def shared_folder(*parts: str) -> Path:
    """A path among the models of others, which the repository does not hold."""
    root = os.environ.get("NNWELD_SHARED")
    if not root:
        pytest.skip("NNWELD_SHARED is not set")
    return Path(root, *parts).resolve()


class Case:
    def __init__(self, folder: Path) -> None:
        facts = json.loads((folder / "case.json").read_text())
        self.folder = folder
        self.model = folder / MODEL_FILES.get(facts["format"], f"model.{facts['format']}")
        self.inputs = load_numbered(folder, "input")
        self.outputs = load_numbered(folder, "output")
        self.tolerance: float = facts.get("tolerance", TOLERANCE)

        # What `compile` and `inspect` need in order to fix an open model.
        self.options = [
            word.replace("=", f"={folder}/", 1) if option == "--const" else word
            for option, word in pairwise(["", *facts.get("options", [])])
        ]

        # The inputs of generated C: those that the options leave.
        self.free_inputs = [
            array
            for index, array in enumerate(self.inputs)
            if not any(word.endswith(f"/input_{index}.npy") for word in self.options)
        ]

    def check(self, outputs: Sequence[Array]) -> None:
        assert_outputs(outputs, self.outputs, self.tolerance)
