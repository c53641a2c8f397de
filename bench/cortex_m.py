"""The instructions, RAM and code of models on the emulated Cortex-M cores. Counts are not times."""

import argparse
from pathlib import Path

from tests.support.cortex_m import CORES, code_bytes, measure
from tests.support.program import inspect

from .case import Case


def row(case: Case, core: str) -> str:
    lean = ("--optimize", "memory")
    runs = [measure(case.model, core, *goal, inputs=case.arrays("input")) for goal in ((), lean)]
    for run in runs:
        case.check([output.tobytes() for output in run.outputs], integer_slack=0)
    figures = [
        *(run.instructions for run in runs),
        inspect(case.model, "--target", core, *lean)["memory_bytes"],
        runs[1].stack_bytes,
        code_bytes(case.model, core, *lean),
    ]
    return f"| {case.name} | {core} | {' | '.join(f'{figure:,}' for figure in figures)} |"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.cortex_m", description=__doc__)
    parser.add_argument("cases", type=Path, nargs="+", metavar="FOLDER")
    cases = [Case.load(folder) for folder in parser.parse_args().cases]
    print("| Network | Core | Instructions | With `--optimize memory` | RAM | Stack | Code |")
    print("| --- | --- | ---: | ---: | ---: | ---: | ---: |")
    for core in CORES:
        for case in cases:
            print(row(case, core), flush=True)


if __name__ == "__main__":
    main()
