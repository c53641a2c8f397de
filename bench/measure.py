"""Times one case on several engines.

On a shared or throttled machine, speed drifts by half within seconds. So engines take short turns,
and each is compared only with the others' turns in the same round.
"""

import contextlib
import statistics
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from . import builds
from .builds import Footprint, Settings
from .case import BenchError, Case
from .engines import PEAK, PEAK_MULTIPLY_ADDS, Engine
from .worker import Command, Worker

TURN_SECONDS = 0.08
WARM_UP_ROUNDS = 2


@dataclass
class Trial:
    case: Case
    engines: Sequence[Engine]
    """The first is the subject, which is compared with the rest."""
    settings: Settings
    commands: dict[Engine, Command] = field(default_factory=dict)
    seconds: dict[Engine, list[float]] = field(default_factory=dict)
    """For each engine that gave the right outputs, the time for one item in each round."""
    resident_bytes: dict[Engine, int] = field(default_factory=dict)
    failures: dict[Engine, str] = field(default_factory=dict)
    footprint: Footprint | None = None
    """Of the subject, where that is nnweld."""

    @property
    def subject(self) -> Engine:
        return self.engines[0]

    @property
    def peers(self) -> list[Engine]:
        return [engine for engine in self.engines[1:] if engine.package]

    def milliseconds(self, engine: Engine) -> float | None:
        return 1000 * statistics.median(self.seconds[engine]) if engine in self.seconds else None

    def speed_ratio(self, other: Engine) -> float | None:
        """Above 1 where the subject is the faster."""
        if self.subject not in self.seconds or other not in self.seconds:
            return None
        rounds = zip(self.seconds[self.subject], self.seconds[other], strict=True)
        return statistics.median(theirs / ours for ours, theirs in rounds)

    def ratio_to_faster_peer(self) -> float | None:
        """None unless every peer ran, since the one that failed may be the faster."""
        ratios = [ratio for peer in self.peers if (ratio := self.speed_ratio(peer))]
        return min(ratios, default=None) if len(ratios) == len(self.peers) else None

    def peak_share(self) -> float | None:
        ratio = self.speed_ratio(PEAK)
        if not ratio or not self.footprint:
            return None
        multiply_adds = self.footprint.multiply_adds / self.subject.batch
        return ratio * multiply_adds / (PEAK_MULTIPLY_ADDS * self.settings.threads)

    @contextlib.contextmanager
    def recording_failure(self, engine: Engine) -> Iterator[None]:
        try:
            yield
        except (BenchError, OSError) as error:
            self.failures[engine] = str(error)
            self.seconds.pop(engine, None)
            self.resident_bytes.pop(engine, None)


def prepare(case: Case, engines: Sequence[Engine], settings: Settings) -> Trial:
    trial = Trial(case, [engine for engine in engines if engine.reads(case)], settings)
    for engine in trial.engines:
        with trial.recording_failure(engine):
            own_case = case.batched(engine.batch)
            command = engine.prepare(own_case, settings)
            if engine is trial.subject and engine.package is None:
                trial.footprint = builds.footprint(own_case, settings)
            trial.commands[engine] = command
    return trial


def measure_runs(trial: Trial, rounds: int) -> None:
    with contextlib.ExitStack() as stack:
        workers = {}
        for engine, command in trial.commands.items():
            with trial.recording_failure(engine):
                workers[engine] = stack.enter_context(contextlib.closing(Worker(command)))
                workers[engine].wait_until_ready()
                _check(workers[engine], engine, trial.case)

        def turn(engine: Engine) -> float:
            seconds = workers[engine].take_turn(TURN_SECONDS)
            trial.resident_bytes[engine] = workers[engine].peak_resident_bytes()
            return seconds / engine.batch

        _take_turns(trial, rounds, turn)


def measure_start_up(trial: Trial, rounds: int) -> None:
    """Each turn is a new process, timed until it has its first result."""

    def turn(engine: Engine) -> float:
        start = time.perf_counter()
        with contextlib.closing(Worker(trial.commands[engine])) as worker:
            worker.wait_until_ready()
            seconds = time.perf_counter() - start
            _check(worker, engine, trial.case)
            trial.resident_bytes[engine] = worker.peak_resident_bytes()
        return seconds

    _take_turns(trial, rounds, turn)


def _take_turns(trial: Trial, rounds: int, turn: Callable[[Engine], float]) -> None:
    trial.seconds = {engine: [] for engine in trial.commands if engine not in trial.failures}
    for round_number in range(-WARM_UP_ROUNDS, rounds):
        # A fixed order, since an engine that ran twice in a row would find its caches warm.
        for engine in list(trial.seconds):
            with trial.recording_failure(engine):
                seconds = turn(engine)
                if round_number >= 0:
                    trial.seconds[engine].append(seconds)


def _check(worker: Worker, engine: Engine, case: Case) -> None:
    if engine is not PEAK:
        case = case.batched(engine.batch)
        expected = enumerate(case.arrays("output"))
        outputs = [worker.output(index, want.nbytes) for index, want in expected]
        case.check(outputs, engine.integer_slack)
