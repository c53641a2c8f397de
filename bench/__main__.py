"""Time nnweld beside other inference engines, after checking that each gives the right outputs."""

import argparse
import dataclasses
import os
import signal
import sys
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import TypeVar

from .builds import ROOT, Settings
from .case import BenchError, Case
from .chart import chart
from .engines import ENGINES, Engine
from .measure import Trial, prepare
from .report import main_table, report
from .suites import AD_HOC, SUITES, Catalog, Suite

T = TypeVar("T")
MAIN_SUITES = ("one-thread", "two-threads")


def pick(known: Mapping[str, T], text: str) -> dict[str, T]:
    try:
        return {name: known[name] for name in text.split(",")}
    except KeyError as error:
        raise argparse.ArgumentTypeError(f"{error} is not one of {', '.join(known)}") from None


def count(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be 1 or more")
    return int(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument(
        "--suite",
        type=lambda text: SUITES if text == "all" else pick(SUITES, text),
        default={"ad hoc": AD_HOC},
        help=f"all, or some of {', '.join(SUITES)}; default: the ten, on the usual engines",
    )
    parser.add_argument("--rounds", type=count, default=25, help="for each engine; default: 25")
    parser.add_argument("--table", type=Path, help="write the main table here, as Markdown")
    parser.add_argument("--chart", type=Path, help="write its chart here, as SVG")
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="where nnweld is")
    parser.add_argument(
        "--models",
        type=Path,
        default=ROOT / "build" / "bench-models",
        help="the ten networks' folder, with bench-others and bench-batch8 beside it",
    )
    parser.add_argument(
        "--shared",
        type=Path,
        default=os.environ.get("NNWELD_SHARED"),
        help="a folder whose models/ has the small and the int8 models; default: $NNWELD_SHARED",
    )
    changes = parser.add_argument_group("in place of the suite's own")
    changes.add_argument("only", nargs="*", metavar="NAME", help="a case's name or folder")
    changes.add_argument(
        "--engines",
        type=lambda text: list(pick(ENGINES, text).values()),
        help=f"the first is compared with the rest; of {', '.join(ENGINES)}",
    )
    changes.add_argument("--target", help="as in nnweld compile")
    changes.add_argument("--threads", type=count, help="for every engine")
    options = parser.parse_args()
    if (options.table or options.chart) and not options.suite.keys() >= set(MAIN_SUITES):
        parser.error(f"--table and --chart need --suite {','.join(MAIN_SUITES)}")
    return options


def run_suite(suite: Suite, cases: Sequence[Case], build: Path, rounds: int) -> list[Trial]:
    settings = Settings(build.resolve(), suite.target, suite.threads)
    if suite.table:
        print(f"## {suite.title}\n\n{suite.table(cases, settings, rounds)}\n", flush=True)
        return []
    for case in cases:
        if not any(engine.reads(case) for engine in suite.engines):
            raise BenchError(f"none of these engines is given {case.model}")
    processors = sorted(os.sched_getaffinity(0))

    print(f"{suite.title}: building", file=sys.stderr)
    with ThreadPoolExecutor(len(processors)) as pool:
        trials = list(pool.map(partial(prepare, engines=suite.engines, settings=settings), cases))
    # Processors differ in speed and in load, so every engine gets the same ones.
    os.sched_setaffinity(0, processors[-suite.threads :])
    tables: dict[tuple[Engine, ...], list[Trial]] = {}
    for trial in trials:
        print(f"Timing {trial.case.name}", file=sys.stderr)
        suite.measure(trial, rounds)
        tables.setdefault(tuple(trial.engines), []).append(trial)
    os.sched_setaffinity(0, processors)
    for table in tables.values():
        print(f"## {suite.title}\n\n{report(table, rounds)}\n", flush=True)
    return trials


def main() -> int:
    options = parse_arguments()
    # Leave through the workers' clean-up: a stopped process would never notice that we had gone.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    catalog = Catalog(options.models.resolve(), options.shared)
    given = {key: vars(options)[key] for key in ("only", "engines", "target", "threads")}
    changes = {key: value for key, value in given.items() if value}
    suites = {name: dataclasses.replace(suite, **changes) for name, suite in options.suite.items()}
    cases = {name: suite.cases(catalog) for name, suite in suites.items()}

    results = {
        name: run_suite(suites[name], found, options.build, options.rounds)
        for name, found in cases.items()
        if found
    }
    if results.keys() >= set(MAIN_SUITES):
        one_thread, two_threads = (results[name] for name in MAIN_SUITES)
        table = main_table(one_thread, two_threads)
        print(f"## The main table\n\n{table}\n")
        if options.table:
            options.table.write_text(table + "\n")
        if options.chart:
            options.chart.write_text(chart(one_thread, two_threads))
    if left_out := [name for name in suites if name not in results]:
        print(f"Left out, for want of --shared or NNWELD_SHARED: {', '.join(left_out)}")
    return 1 if any(trial.failures for trials in results.values() for trial in trials) else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except BenchError as error:
        sys.exit(f"bench: {error}")
