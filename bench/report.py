"""Prints the trials as Markdown."""

import importlib.metadata
import platform
import statistics
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from .engines import PEAK, PEAK_MULTIPLY_ADDS, Engine
from .measure import Trial

KIB = 2**10
MIB = 2**20


class Column(NamedTuple):
    title: str
    values: Sequence[float | None]
    style: str
    """A format specification."""
    summarized: bool = False


def report(trials: Sequence[Trial], rounds: int) -> str:
    """The trials all have the same engines and settings."""
    first = trials[0]
    threads = first.settings.threads
    packages = sorted({engine.package for engine in first.engines if engine.package})
    facts = [
        _processor(),
        f"target {first.settings.target}",
        f"{threads} thread{'s' if threads > 1 else ''}",
        f"{rounds} rounds",
        *(f"{package} {importlib.metadata.version(package)}" for package in packages),
    ]
    lines = [", ".join(facts) + "."]
    if len(first.engines) > 1:
        lines.append(f"A ratio above 1 means that `{first.subject.name}` is the faster.")
    if peak_seconds := [seconds for trial in trials for seconds in trial.seconds.get(PEAK, ())]:
        rate = PEAK_MULTIPLY_ADDS / statistics.median(peak_seconds)
        lines.append(f"A core's measured peak is {rate / 1e9:.1f} billion multiply-adds a second.")
    lines += ["", _table(trials, _speed_columns(trials)), "", _table(trials, _size_columns(trials))]
    if failures := [
        f"- {trial.case.name}, {engine.name}: {why}"
        for trial in trials
        for engine, why in trial.failures.items()
    ]:
        lines += ["", "Failed:", "", *failures]
    return "\n".join(lines)


def main_table(one_thread: Sequence[Trial], two_threads: Sequence[Trial]) -> str:
    first = one_thread[0]
    columns = [
        _milliseconds(one_thread, first.subject)._replace(title="ms, 1 thread"),
        _faster_peer(one_thread)._replace(title="vs faster peer, 1 thread"),
        _faster_peer(two_threads)._replace(title="vs faster peer, 2 threads"),
        _peak_share(one_thread)._replace(title="Of peak, 1 thread"),
        _peak_share(two_threads)._replace(title="Of peak, 2 threads"),
        _resident(one_thread, first.subject)._replace(title="Peak RAM, MiB"),
        *(_resident(one_thread, peer) for peer in first.peers),
        _arena(one_thread),
        _code(one_thread),
    ]
    return _table(one_thread, columns)


def geometric_mean(values: Sequence[float | None]) -> float | None:
    return statistics.geometric_mean(known) if (known := _all_known(values)) else None


def _all_known(values: Sequence[float | None]) -> list[float]:
    """A summary of only the networks that worked would flatter, so it is all or none."""
    known = [value for value in values if value]
    return known if len(known) == len(values) else []


def _contestants(trial: Trial) -> list[Engine]:
    return [engine for engine in trial.engines if engine is not PEAK]


def _speed_columns(trials: Sequence[Trial]) -> list[Column]:
    engines = _contestants(trials[0])
    columns = [_milliseconds(trials, engine) for engine in engines]
    columns += [
        Column(f"vs {other.name}", [trial.speed_ratio(other) for trial in trials], ".2f", True)
        for other in engines[1:]
    ]
    if len(trials[0].peers) > 1:
        columns.append(_faster_peer(trials))
    if PEAK in trials[0].engines:
        columns.append(_peak_share(trials))
    return columns


def _size_columns(trials: Sequence[Trial]) -> list[Column]:
    columns = [_resident(trials, engine) for engine in _contestants(trials[0])]
    if any(trial.footprint for trial in trials):
        ratios = [trial.footprint.arena_over_bound if trial.footprint else None for trial in trials]
        columns += [_arena(trials), Column("Arena / bound", ratios, ".3f", True), _code(trials)]
    return columns


def _milliseconds(trials: Sequence[Trial], engine: Engine) -> Column:
    return Column(f"{engine.name} ms", [trial.milliseconds(engine) for trial in trials], ".4g")


def _faster_peer(trials: Sequence[Trial]) -> Column:
    return Column("vs faster peer", [trial.ratio_to_faster_peer() for trial in trials], ".2f", True)


def _peak_share(trials: Sequence[Trial]) -> Column:
    return Column("Of peak", [trial.peak_share() for trial in trials], ".0%", True)


def _resident(trials: Sequence[Trial], engine: Engine) -> Column:
    sizes = [trial.resident_bytes.get(engine) for trial in trials]
    return _sizes(f"{engine.name} RAM, MiB", sizes, MIB)


def _arena(trials: Sequence[Trial]) -> Column:
    sizes = [trial.footprint.arena_bytes if trial.footprint else None for trial in trials]
    return _sizes("Arena, KiB", sizes, KIB)


def _code(trials: Sequence[Trial]) -> Column:
    commands = [trial.commands.get(trial.subject) for trial in trials]
    sizes = [command.code_bytes if command else None for command in commands]
    return _sizes("Code, KiB", sizes, KIB)


def _sizes(title: str, sizes: Sequence[int | None], unit: int) -> Column:
    return Column(title, [size and size / unit for size in sizes], ",.0f")


def _table(trials: Sequence[Trial], columns: Sequence[Column]) -> str:
    has_summary = len(trials) > 1 and any(column.summarized for column in columns)
    summary = ["Geometric mean", "Minimum"] if has_summary else []
    names = ["Network", *(trial.case.name for trial in trials), *summary]
    width = max(map(len, names))
    rendered = [[name.ljust(width) for name in (names[0], "-" * width, *names[1:])]]
    for column in columns:
        values = list(column.values)
        if has_summary and column.summarized:
            values += [geometric_mean(values), min(_all_known(values), default=None)]
        cells = ["-" if value is None else format(value, column.style) for value in values]
        cells += [""] * (len(names) - 1 - len(cells))
        width = max(map(len, [column.title, *cells]))
        rule = ":".rjust(width, "-")
        rendered.append([cell.rjust(width) for cell in (column.title, rule, *cells)])
    return "\n".join(f"| {' | '.join(row)} |" for row in zip(*rendered, strict=True))


def _processor() -> str:
    for line in Path("/proc/cpuinfo").read_text().splitlines():
        if line.startswith("model name"):
            return line.partition(":")[2].strip()
    return platform.machine()
