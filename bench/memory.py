"""The RAM of `--optimize memory`, beside the peak that whole tensors reach in the file's order."""

import argparse
import json
import math
import re
import statistics
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from .builds import ROOT
from .case import Case

_VALUE = re.compile(r"^%(\d+) = (\w+)(.*?) : (\w+)\[([\dx]*)\]", re.MULTILINE)
_VIEWS = ("reshape", "transpose", "slice", "expand")


def whole_tensor_peak(graph: str) -> int:
    """Of the graph after the passes, with views free and each tensor freed after its last use."""
    homes: dict[str, str] = {}
    sizes: dict[str, int] = {}
    first: dict[str, int] = {}
    last: dict[str, int] = {}
    nodes = _VALUE.findall(graph)
    for index, (name, op, operands, dtype, shape) in enumerate(nodes):
        sources = [homes[source] for source in re.findall(r"%(\d+)", operands)]
        last.update(dict.fromkeys(sources, index))
        homes[name] = sources[0] if op in _VIEWS else name
        if op not in _VIEWS:
            elements = math.prod(int(size) for size in shape.split("x") if size)
            sizes[name] = elements * np.dtype(dtype).itemsize
            first[name] = last[name] = index
    for name in re.findall(r"^output .* = %(\d+)$", graph, re.MULTILINE):
        last[homes[name]] = len(nodes)
    return max(
        sum(size for name, size in sizes.items() if first[name] <= index <= last[name])
        for index in range(len(nodes))
    )


def measure(nnweld: Path, case: Case, target: str) -> tuple[int, int]:
    """The peak of whole tensors, and the RAM."""
    with TemporaryDirectory() as folder:
        options = ["--json", "--optimize", "memory", "--target", target, "--dump-passes", folder]
        command: list[str | Path] = [nnweld, "inspect", case.model, *options, *case.options]
        report = json.loads(subprocess.check_output(command, cwd=case.folder))
        graph = max(Path(folder).glob("*.txt")).read_text()
    return whole_tensor_peak(graph), report["memory_bytes"]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.memory", description=__doc__)
    parser.add_argument("cases", type=Path, nargs="+", metavar="FOLDER")
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="where nnweld is")
    parser.add_argument("--target", default="portable", help="default: portable")
    options = parser.parse_args()
    print("| Network | Whole tensors | `--optimize memory` | Ratio |\n| --- | ---: | ---: | ---: |")
    ratios = []
    for case in map(Case.load, options.cases):
        whole, ours = measure(options.build.resolve() / "nnweld", case, options.target)
        ratios.append(ours / whole)
        print(f"| {case.name} | {whole:,} | {ours:,} | {ratios[-1]:.2f} |")
    print(f"| Mean | | | {statistics.mean(ratios):.2f} |")


if __name__ == "__main__":
    main()
