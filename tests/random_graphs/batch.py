"""Runs a batch of seeds through their configurations, and counts what ran."""

import mmap
import os
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import product
from typing import TypeVar

import numpy as np
from support import Array
from support.package import nnweld

from .configurations import MEMORY, Configuration, Generated, Library
from .families import graph_for, kind_of
from .graph import Graph, join
from .isolation import Crash, isolated
from .verdict import compare, expected

T = TypeVar("T")

BATCH = 200
MOST_CRASHES = 3  # Then the batch is given up.


@dataclass
class Failure:
    seeds: list[int]  # Several, if their graphs were joined.
    stage: str  # A configuration, or what comes before them.
    message: str


@dataclass
class Record:
    """`counts` has a table for each heading of the report."""

    counts: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    failures: list[Failure] = field(default_factory=list)


@dataclass
class Trial:
    seeds: list[int]
    graph: Graph
    want: list[Array]


def _joined(trials: Sequence[Trial]) -> Trial:
    return Trial(
        [seed for each in trials for seed in each.seeds],
        join([each.graph for each in trials]),
        [array for each in trials for array in each.want],
    )


def _reached(seed: int, graph: Graph) -> set[str]:
    """The kernels and the fast paths of the plans for `cpu`."""
    plans = [nnweld.inspect(graph.content, **options) for options in ({"threads": 3}, MEMORY)]
    steps = [step for plan in plans for step in plan["steps"]]
    found = {step["kernel"] for step in steps}
    paths = {
        "a stream": any("stream" in step for step in steps),
        "threads' parts": any(step["parts"] > 1 for step in steps),
        "a stream in parts": any("stream" in step and step["parts"] > 1 for step in steps),
        "a batch in a loop": "while" in found and kind_of(seed)[1] == "batch",
        "state": graph.variables,
        "numbers that are not finite": any(not np.isfinite(y.array).all() for y in graph.outputs),
    }
    return found | {path for path, is_taken in paths.items() if is_taken}


class _Batch:
    def __init__(self, ways: Sequence[Configuration]) -> None:
        self.ways = ways
        self.whereabouts = mmap.mmap(-1, 4096)  # It outlives a child that crashes.
        self.record = Record()

    def attempt(self, stage: str, seeds: list[int], work: Callable[[], T]) -> T | None:
        """None if it fails, or has crashed before."""
        failures = self.record.failures
        if any((each.seeds, each.stage) == (seeds, stage) for each in failures):
            return None
        self.whereabouts[:] = " ".join([stage, *map(str, seeds)]).ljust(4096).encode()
        start = sum(os.times()[:4])
        try:
            return work()
        except (AssertionError, nnweld.Error) as error:
            failures.append(Failure(seeds, stage, str(error)))
            return None
        finally:
            self.record.counts["seconds of a core"][stage] += sum(os.times()[:4]) - start

    def check(self, way: Configuration, trial: Trial) -> None:
        graph, counts = trial.graph, self.record.counts
        error = self.attempt(
            way.name, trial.seeds, lambda: compare(graph, way.run(graph), trial.want)
        )
        if error is not None:
            judge = "onnxruntime" if graph.opset else "TFLite"
            counts[f"passed against {judge}"][way.name] += len(trial.seeds)
            bound = next(share for share in (0, 0.1, 0.25, 0.5, 1) if error <= share)
            counts["runs by their error, in tolerances"][f"up to {bound}"] += 1

    def make_trial(self, seed: int) -> Trial:
        graph, counts = graph_for(seed), self.record.counts
        counts["graphs"][" ".join(kind_of(seed))] += 1
        counts["nodes"]["in all"] += len(graph.nodes)
        counts["graphs with the operator"].update({node.op for node in graph.nodes})
        return Trial([seed], graph, expected(graph))

    def run(self, seeds: range) -> Record:
        by_opset = defaultdict(list)
        for seed in seeds:
            if trial := self.attempt("oracle", [seed], partial(self.make_trial, seed)):
                by_opset[trial.graph.opset].append(trial)
                reached = self.attempt("inspect", [seed], partial(_reached, seed, trial.graph))
                self.record.counts["graphs that reach"].update(reached)
                for way in self.ways:
                    if isinstance(way, Library) and way.takes(seed):
                        self.check(way, trial)
        for way, trials in product(self.ways, by_opset.values()):
            if isinstance(way, Generated) and way.takes(seeds.start // BATCH):
                # A small remainder is not worth a build.
                for start in range(0, len(trials) - way.joins // 4, way.joins):
                    self.check(way, _joined(trials[start : start + way.joins]))
        return self.record


def run_batch(seeds: range, ways: Sequence[Configuration]) -> Record:
    """After a crash it starts again, and leaves out what crashed."""
    batch = _Batch(ways)
    while len(batch.record.failures) < MOST_CRASHES:
        try:
            return isolated(partial(batch.run, seeds))
        except Crash as crash:
            stage, *numbers = batch.whereabouts[:].decode().split()
            batch.record.failures.append(Failure(list(map(int, numbers)), stage, str(crash)))
    return batch.record
