"""A case: a folder with a model, its inputs, and the outputs that it must give."""

import itertools
import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


class BenchError(Exception):
    """Something that the user can put right, told without a traceback."""


@dataclass(frozen=True)
class Case:
    folder: Path
    model: Path
    options: tuple[str, ...]
    """What `nnweld compile` needs for an open model. Paths are relative to the folder."""
    tolerance: float

    @staticmethod
    def load(folder: Path) -> "Case":
        folder = folder.resolve()
        models = [
            path
            for path in sorted(folder.glob("model.*"))
            if path.suffix not in (".data", ".caffemodel")
        ]
        if not models or not (folder / "case.json").exists():
            raise BenchError(f"{folder} is not a case: it needs case.json and a file named model.*")
        facts = json.loads((folder / "case.json").read_text())
        options = tuple(facts.get("options", ()))
        case = Case(folder, models[0], options, facts.get("tolerance", 1e-4))
        if not case.files("output"):
            raise BenchError(f"{folder} has no output_0.npy to check against")
        return case

    @property
    def name(self) -> str:
        return self.folder.name

    def batched(self, batch: int) -> "Case":
        """The same network, as make_bench_models.py exports it with `--batch`."""
        if batch == 1:
            return self
        return Case.load(self.folder.parent.with_name(f"bench-batch{batch}") / self.name)

    def files(self, kind: str) -> list[Path]:
        paths = (self.folder / f"{kind}_{index}.npy" for index in itertools.count())
        return list(itertools.takewhile(Path.exists, paths))

    def arrays(self, kind: str) -> list[Array]:
        return [np.load(path) for path in self.files(kind)]

    def variable_inputs(self) -> list[Path]:
        """The inputs that `options` does not turn into constants."""
        constants = {
            value.partition("=")[2]
            for option, value in itertools.pairwise(self.options)
            if option == "--const"
        }
        return [path for path in self.files("input") if path.name not in constants]

    def check(self, outputs: Sequence[bytes], integer_slack: int) -> None:
        for index, (raw, want) in enumerate(zip(outputs, self.arrays("output"), strict=True)):
            if len(raw) != want.nbytes:
                raise BenchError(f"output {index} has {len(raw)} bytes, not {want.nbytes}")
            got = np.frombuffer(raw, want.dtype).reshape(want.shape)
            allowed = float(integer_slack)
            if want.dtype.kind == "f":
                allowed = self.tolerance * np.abs(want[np.isfinite(want)]).max(initial=0)
                right = np.isclose(got, want, rtol=0, atol=allowed, equal_nan=True)
            else:
                right = np.maximum(got, want).astype(object) - np.minimum(got, want) <= allowed
            if not right.all():
                error = np.abs(got[~right].astype(float) - want[~right]).max()
                raise BenchError(f"output {index} is off by {error:.3g}; {allowed:.3g} is allowed")
