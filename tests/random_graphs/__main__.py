"""Runs a range of seeds, shrinks the first failures, and reports what ran.

A batch that passed is recorded in the folder, and is not run again until nnweld or this package
changes. So a run that was stopped goes on where it was.
"""

import argparse
import ctypes
import gc
import hashlib
import json
import os
import sys
import warnings
from collections import Counter, defaultdict
from fnmatch import fnmatch
from importlib import import_module
from pathlib import Path

import numpy as np
from support import PROGRAM
from support.package import nnweld

from .batch import BATCH, Failure, run_batch
from .configurations import BY_NAME, Configuration
from .families import graph_for
from .finding import describe, save
from .graph import Graph, join
from .isolation import Crash, isolated
from .shrink import shrink
from .verdict import compare, expected


def complaint(way: Configuration, graph: Graph) -> str:
    """Empty if the graph passes. It starts with the kind of failure."""

    def check() -> str:
        try:
            compare(graph, way.run(graph), expected(graph))
        except (AssertionError, nnweld.Error) as error:
            return f"{type(error).__name__}: {error}"
        return ""

    try:
        return isolated(check)
    except Crash as crash:
        return f"Crash: {crash}"


def reduce_failure(failure: Failure, folder: Path) -> None:
    way = BY_NAME[failure.stage]
    graphs = [graph_for(seed) for seed in failure.seeds]
    named = [each for each in graphs if any(f" {y.name} " in failure.message for y in each.outputs)]
    graph = named[0] if named and complaint(way, named[0]) else join(graphs)
    # Only the same kind counts, or a wrong result might shrink to a model that is rightly refused.
    if kind := complaint(way, graph).partition(":")[0]:
        graph = shrink(graph, lambda smaller: complaint(way, smaller).startswith(kind))
    folder /= f"{failure.seeds[0]}-{way.name}"
    save(graph, folder)
    report = f"{way}\n{complaint(way, graph)}\n{describe(graph)}\n"
    (folder / "report.txt").write_text(report)
    print(f"\n{folder}\n{report}", file=sys.stderr)


def sweep(seeds: range, ways: list[Configuration], folder: Path) -> tuple[dict, list[Failure]]:
    files = [
        PROGRAM,
        PROGRAM.with_name("libnnweld.so"),
        *sorted(Path(__file__).parent.rglob("*.py")),
    ]
    version = hashlib.sha256(b"".join(map(Path.read_bytes, files)) + repr(ways).encode())
    records = folder / f"passed-{version.hexdigest()[:12]}"
    records.mkdir(parents=True, exist_ok=True)
    totals, failures = defaultdict(Counter), []
    for batch in (seeds[start : start + BATCH] for start in range(0, len(seeds), BATCH)):
        path = records / f"{batch[0]}-{batch[-1]}.json"
        if path.exists():
            counts = json.loads(path.read_text())
        else:
            record = run_batch(batch, ways)
            counts = record.counts
            failures += record.failures
            for each in record.failures:
                print(f"seeds {each.seeds} fail in {each.stage}: {each.message}", file=sys.stderr)
            print(f"seeds {batch[0]} to {batch[-1]}: {len(record.failures)} failures", flush=True)
            if not record.failures:
                path.write_text(json.dumps(counts))
        for heading, table in counts.items():
            totals[heading].update(table)
    return totals, failures


def load_libraries() -> None:
    """Once, and not in each child. A driver that came after TensorFlow would bind to its LLVM."""
    for driver in Path("/etc/OpenCL/vendors").glob("*.icd"):
        ctypes.CDLL(driver.read_text().strip())
    import_module("tensorflow.lite.python.interpreter")
    gc.freeze()  # Or each child would walk, and so copy, all their objects.


def main() -> int:
    parser = argparse.ArgumentParser("python -m random_graphs", description=__doc__)
    parser.add_argument("--graphs", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0, help="that of the first graph")
    parser.add_argument("--folder", type=Path, default=PROGRAM.parent / "random-graphs")
    parser.add_argument("--without", nargs="*", default=[], help="configurations, such as 'c-*'")
    parser.add_argument("--shrink", type=int, default=5, help="how many failing graphs")
    arguments = parser.parse_args()

    os.environ["NNWELD_CACHE"] = str(arguments.folder.resolve() / "cache")
    warnings.simplefilter("ignore", nnweld.Notice)
    np.seterr(all="ignore")
    load_libraries()
    ways = [
        way for name, way in BY_NAME.items() if not any(fnmatch(name, p) for p in arguments.without)
    ]
    seeds = range(arguments.seed, arguments.seed + arguments.graphs)
    totals, failures = sweep(seeds, ways, arguments.folder)
    (arguments.folder / "report.json").write_text(json.dumps(totals, indent=1, sort_keys=True))
    for heading, table in sorted(totals.items()):
        print(f"\n{heading}:", ", ".join(f"{key} {table[key]:.0f}" for key in sorted(table)))

    firsts = {tuple(each.seeds): each for each in failures[::-1] if each.stage in BY_NAME}
    for seeds in sorted(firsts, key=lambda seeds: (len(seeds), seeds))[: arguments.shrink]:
        reduce_failure(firsts[seeds], arguments.folder)
    print(f"\n{len(failures)} failures")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
