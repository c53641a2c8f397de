"""The ways in which nnweld runs a graph, and the share of the graphs that each gets."""

import math
import os
import random
from contextlib import nullcontext
from dataclasses import dataclass, field
from typing import Any
from unittest.mock import patch

import numpy as np
from support import Array, run_generated
from support.package import nnweld
from support.program import STRICT_FLAGS
from support.tools import runs_here

from .graph import Graph

GUARD = {"NNWELD_GUARD": "1"}
MEMORY = {"optimize": "memory"}
OTHER_TARGETS = [each for each in ("avx2", "sse2", "portable") if runs_here(each)]

# A device's kernels stay built while any model uses it.
_last_models: dict[str, nnweld.Model] = {}


def _outputs(model: nnweld.Model, graph: Graph) -> list[Array]:
    model.reset()
    return graph.last_outputs(lambda feeds: model.run(*feeds))


@dataclass(frozen=True)
class Library:
    name: str
    share: float
    options: dict[str, Any] = field(default_factory=dict)
    environment: dict[str, str] = field(default_factory=dict)
    same_bits_as: dict[str, Any] | None = None  # Other options, as the manual promises.
    scatters: tuple[str, ...] = ()  # The back ends over which it spreads the steps.

    def takes(self, seed: int) -> bool:
        return random.Random(f"{self.name} {seed}").random() < self.share

    def run(self, graph: Graph) -> list[Array]:
        content = graph.content
        steps = nnweld.inspect(content)["steps"] if self.scatters else ()
        dice = random.Random(len(content))
        place = {name: dice.choice(self.scatters) for step in steps for name in step["nodes"][:1]}
        with patch.dict(os.environ, self.environment) if self.environment else nullcontext():
            model = _last_models[self.name] = nnweld.load(content, place=place, **self.options)
        outputs = _outputs(model, graph)
        if self.same_bits_as is not None:
            is_same = self.same_bits_as == self.options
            other = model if is_same else nnweld.load(content, **self.same_bits_as)
            pairs = zip(outputs, _outputs(other, graph), strict=True)
            if not all(np.array_equal(a, b, equal_nan=True) for a, b in pairs):
                raise AssertionError(f"another run, with {self.same_bits_as}, gives other bits")
        return outputs


@dataclass(frozen=True)
class Generated:
    """Its share is of whole batches."""

    name: str
    share: float
    options: tuple[str, ...]
    compiler: tuple[str, ...]
    joins: int  # So many graphs become one model, since much of a build's cost is fixed.

    def takes(self, batch: int) -> bool:
        """The first, and others evenly."""
        return math.ceil((batch + 1) * self.share) > math.ceil(batch * self.share)

    def run(self, graph: Graph) -> list[Array]:
        """The program of `--main` makes one run."""
        cc, *flags = self.compiler
        return run_generated(graph.resumed().model, *self.options, cc=cc, flags=flags)


Configuration = Library | Generated

LIBRARY = [
    Library("cpu", 1, same_bits_as={}),
    Library("cpu-O0", 1, {"O": 0}),
    Library("cpu-memory", 1, MEMORY, same_bits_as={"no_winograd": True}),
    Library("cpu-threads", 0.5, {"threads": 3}, same_bits_as={}),
    Library("cpu-memory-threads", 0.1, MEMORY | {"threads": 2}, same_bits_as=MEMORY),
    *(Library(f"cpu-{each}", 0.2, {"target": each}) for each in OTHER_TARGETS),
    Library("guarded", 1, {"threads": 4}, GUARD),
    Library("guarded-O0", 0.2, {"O": 0}, GUARD),
    Library("guarded-memory", 0.5, MEMORY, GUARD),
    Library("guarded-portable", 0.1, {"target": "portable", "threads": 2}, GUARD),
    Library("guarded-ref", 0.1, {"backend": "ref", "threads": 2}, GUARD),
    Library("ref", 0.3, {"backend": "ref"}),
    Library("ref-O0", 0.3, {"backend": "ref", "O": 0}),
    Library("ref-memory", 0.1, {"backend": "ref"} | MEMORY),
    Library("opencl", 0.25, {"backend": "opencl"}),
    Library("opencl-O0", 0.08, {"backend": "opencl", "O": 0}),
    Library("opencl-memory", 0.08, {"backend": "opencl", "threads": 2} | MEMORY),
    Library("opencl-gpu-style", 0.04, {"backend": "opencl"}, {"NNWELD_OPENCL_STYLE": "gpu"}),
    Library("opencl-scattered", 0.08, scatters=("cpu", "ref", "opencl")),
]

PORTABLE = ("--target", "portable", "--weights", "file")
GENERATED = [
    Generated("c-tcc", 0.25, PORTABLE, ("tcc",), joins=8),
    Generated("c-tcc-O0", 0.08, (*PORTABLE, "-O0"), ("tcc",), joins=8),
    Generated("c-tcc-memory", 0.1, (*PORTABLE, "--optimize", "memory"), ("tcc",), joins=3),
    Generated("c-gcc", 0.02, (), ("gcc", *STRICT_FLAGS), joins=100),
    Generated("c-gcc-threads", 0.02, ("--threads", "3"), ("gcc", "-O1", "-pthread"), joins=100),
    Generated("c-clang-memory", 0.01, ("--optimize", "memory"), ("clang", "-O1"), joins=100),
]

BY_NAME = {each.name: each for each in (*LIBRARY, *GENERATED)}
