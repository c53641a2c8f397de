"""Prints the trials as Markdown."""

import importlib.metadata
import platform
import statistics
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from .builds import Settings
from .engines import Engine
from .measure import TURN_SECONDS, Trial


class Column(NamedTuple):
    title: str
    value: Callable[[Trial], float | None]
    show: Callable[[float], str]
    has_mean: bool = False


def report(trials: Sequence[Trial], settings: Settings, rounds: int) -> str:
    """The trials all have the same engines."""
    engines = trials[0].engines
    packages = sorted({engine.package for engine in engines if engine.package})
    facts = [
        _processor(),
        f"target {settings.target}",
        f"{settings.threads} thread{'s' if settings.threads > 1 else ''}",
        f"{rounds} rounds of {1000 * TURN_SECONDS:.0f} ms",
        *(f"{package} {importlib.metadata.version(package)}" for package in packages),
    ]
    lines = [", ".join(facts) + "."]
    if len(engines) > 1:
        lines.append(f"A ratio above 1 means that `{engines[0].name}` is the faster.")
    lines += ["", *_table(trials, _columns(engines))]
    if any(trial.failures for trial in trials):
        lines += ["", "Failed:", ""]
        for trial in trials:
            lines += [f"- {trial.case.name}, {name}: {why}" for name, why in trial.failures.items()]
    return "\n".join(lines)


def _columns(engines: Sequence[Engine]) -> list[Column]:
    subject, *others = (engine.name for engine in engines)
    peers = [engine.name for engine in engines[1:] if engine.package]
    ratio = partial(Column, show="{:.2f}".format, has_mean=True)
    columns = [
        Column(f"{name} ms", partial(Trial.milliseconds, engine=name), "{:.4g}".format)
        for name in (subject, *others)
    ]
    columns += [
        ratio(f"vs {name}", partial(Trial.speed_ratio, subject=subject, other=name))
        for name in others
    ]
    if len(peers) > 1:
        columns.append(ratio("vs faster peer", partial(_worst_ratio, subject=subject, peers=peers)))
    if any(engine.package is None for engine in engines):
        columns += [
            Column("Arena KiB", lambda trial: trial.arena_bytes, _kibibytes),
            Column("Bound KiB", lambda trial: trial.lower_bound_bytes, _kibibytes),
            Column("Arena / bound", _arena_ratio, "{:.3f}".format, has_mean=True),
        ]
    return columns


def _worst_ratio(trial: Trial, subject: str, peers: Sequence[str]) -> float | None:
    return min(filter(None, (trial.speed_ratio(subject, peer) for peer in peers)), default=None)


def _arena_ratio(trial: Trial) -> float | None:
    if not trial.arena_bytes or not trial.lower_bound_bytes:
        return None
    return trial.arena_bytes / trial.lower_bound_bytes


def _kibibytes(size: float) -> str:
    return f"{size / 1024:,.0f}"


def _table(trials: Sequence[Trial], columns: Sequence[Column]) -> list[str]:
    names = ["Network", *(trial.case.name for trial in trials), "Geometric mean"]
    width = max(map(len, names))
    rendered = [[name.ljust(width) for name in (names[0], "-" * width, *names[1:])]]
    for column in columns:
        values = [column.value(trial) for trial in trials]
        cells = ["-" if value is None else column.show(value) for value in values]
        cells.append(_mean(values, column) if column.has_mean else "")
        width = max(map(len, [column.title, *cells]))
        rule = ":".rjust(width, "-")
        rendered.append([cell.rjust(width) for cell in (column.title, rule, *cells)])
    return [f"| {' | '.join(row)} |" for row in zip(*rendered, strict=True)]


def _mean(values: Sequence[float | None], column: Column) -> str:
    """A mean over only the networks that worked would flatter, so there is none."""
    known = [value for value in values if value is not None]
    return column.show(statistics.geometric_mean(known)) if len(known) == len(values) else "-"


def _processor() -> str:
    for line in Path("/proc/cpuinfo").read_text().splitlines():
        if line.startswith("model name"):
            return line.partition(":")[2].strip()
    return platform.machine()
