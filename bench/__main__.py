"""Time nnweld beside other inference engines, after checking that each gives the right outputs."""

import argparse
import os
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from .builds import ROOT, Settings
from .case import BenchError, Case
from .engines import ENGINES, Engine
from .measure import Trial, measure, prepare
from .report import report

SHARED_CASES = ("kws_int8", "ad01_int8", "resnet8_int8", "vww_int8")


def engine_list(text: str) -> list[Engine]:
    try:
        return [ENGINES[name] for name in dict.fromkeys(text.split(","))]
    except KeyError as error:
        raise argparse.ArgumentTypeError(f"{error} is not one of {', '.join(ENGINES)}") from None


def count(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be 1 or more")
    return int(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python -m bench",
        description=__doc__,
        formatter_class=argparse.ArgumentDefaultsHelpFormatter,
    )
    parser.add_argument("networks", nargs="*", help="names in --models, or case folders; or all")
    parser.add_argument(
        "--engines",
        type=engine_list,
        default=",".join(name for name, engine in ENGINES.items() if engine.by_default),
        help=f"the first is compared with the rest; of {', '.join(ENGINES)}",
    )
    parser.add_argument("--target", default="native", help="as in nnweld compile")
    parser.add_argument("--threads", type=count, default=1, help="for every engine")
    parser.add_argument("--rounds", type=count, default=25, help="turns for each engine")
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="where nnweld is")
    parser.add_argument(
        "--models", type=Path, default=ROOT / "build" / "bench-models", help="a folder of cases"
    )
    parser.add_argument(
        "--shared",
        type=Path,
        default=os.environ.get("NNWELD_SHARED"),
        help=f"a folder whose models/ has {', '.join(SHARED_CASES)}",
    )
    return parser.parse_args()


def find_cases(networks: list[str], models: Path, shared: Path | None) -> list[Case]:
    known = {path.parent.name: path.parent for path in sorted(models.glob("*/case.json"))}
    if shared:
        known |= {name: shared / "models" / name for name in SHARED_CASES}
    for network in networks:
        if network not in known and not Path(network).is_dir():
            raise BenchError(f"{network} is neither a folder nor one of: {', '.join(known)}")
    if not networks and not known:
        raise BenchError(f"{models} has no cases: export them with bench/make_bench_models.py")
    return [Case.load(known.get(network, Path(network))) for network in networks or known]


def main() -> int:
    options = parse_arguments()
    # Leave through the workers' clean-up: a stopped process would never notice that we had gone.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    settings = Settings(options.build.resolve(), options.target, options.threads)
    cases = find_cases(options.networks, options.models, options.shared)
    for case in cases:
        if not any(engine.reads(case) for engine in options.engines):
            raise BenchError(f"none of these engines is given {case.model}")
    processors = sorted(os.sched_getaffinity(0))

    print("Building", file=sys.stderr)
    with ThreadPoolExecutor(len(processors)) as pool:
        trials = list(pool.map(lambda case: prepare(case, options.engines, settings), cases))
    # Processors differ in speed and in load, so every engine gets the same ones.
    os.sched_setaffinity(0, processors[-settings.threads :])
    for trial in trials:
        print(f"Timing {trial.case.name}", file=sys.stderr)
        measure(trial, options.rounds)
    tables: dict[tuple[Engine, ...], list[Trial]] = {}
    for trial in trials:
        tables.setdefault(tuple(trial.engines), []).append(trial)
    print("\n\n".join(report(table, settings, options.rounds) for table in tables.values()))
    if not options.networks and not options.shared:
        print(f"\nLeft out, for want of --shared or NNWELD_SHARED: {', '.join(SHARED_CASES)}")
    return 1 if any(trial.failures for trial in trials) else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except BenchError as error:
        sys.exit(f"bench: {error}")
