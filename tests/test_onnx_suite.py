"""The onnx package's own tests. Each must pass or be refused, and none may be wrong or crash.

onnx_suite_passing.txt lists those that pass, and how. Running this file prints the shares and
rewrites the list. Generated C is portable and built by tcc, which is quick. With --native it is for
this processor and built by `cc -O2`, which takes about a second for each case.
"""

import argparse
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import pytest
from support import require_tool
from support.conformance import NAMES, PASSING, SUITES, OfficialCase, Ways, listed
from support.tools import require_building

SHARDS = 8
RUN, GENERATED = "run", "generated"


def tally(passing: Ways) -> Counter[tuple[str, str]]:
    """By suite, the plain cases: "all" of them, and those that pass in each way."""
    plain = [name for name in NAMES if OfficialCase(name).is_plain]
    return Counter(
        (name.split("/")[0], way) for name in plain for way in ["all", *passing.get(name, [])]
    )


@pytest.mark.parametrize("shard", range(SHARDS))
@pytest.mark.parametrize("way", [RUN, GENERATED])
def test_every_case_passes_or_is_refused(way: str, shard: int) -> None:
    if way == GENERATED:
        require_building()
    compiler = [require_tool("tcc")] if way == GENERATED else []
    passing, faults = listed(), []
    for case in map(OfficialCase, NAMES[shard::SHARDS]):
        try:
            passed = case.passes_generated("portable", compiler) if compiler else case.passes_run()
            assert passed or way not in passing.get(case.name, []), "it no longer passes"
        except AssertionError as fault:
            faults.append(f"{case.name}: {fault}")
    assert not faults, "\n".join(faults)


def test_the_list_holds_the_promised_shares() -> None:
    assert set(listed()) <= set(NAMES)
    counts = tally(listed())
    assert counts["node", "all"] == 1508
    assert counts["node", GENERATED] >= 0.93 * counts["node", "all"]
    for suite in SUITES:
        assert counts[suite, RUN] >= 0.97 * counts[suite, "all"], suite


def ways_of(target: str, compiler: list[str], name: str) -> list[str]:
    """With a word for each input that had to be a constant."""
    case = OfficialCase(name)
    ways = [RUN] * case.passes_run() + [GENERATED] * case.passes_generated(target, compiler)
    return ways and ways + [f"const:{port}" for port in sorted(case.constants)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--native", action="store_true")
    build = ("native", ["cc", "-O2"]) if parser.parse_args().native else ("portable", ["tcc"])
    with ProcessPoolExecutor() as pool:
        results = zip(NAMES, pool.map(partial(ways_of, *build), NAMES), strict=True)
        passing = {name: ways for name, ways in results if ways}
    PASSING.write_text("".join(f"{name} {' '.join(ways)}\n" for name, ways in passing.items()))
    counts = tally(passing)
    for suite in SUITES:
        total = counts[suite, "all"]
        for way in (RUN, GENERATED):
            count = counts[suite, way]
            print(f"{suite:18} {way:10} {count:5} of {total:5} {count / total:7.1%}")


if __name__ == "__main__":
    main()
