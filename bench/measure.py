"""Times one case on several engines.

On a shared or throttled machine, speed drifts by half within seconds. So engines take short turns,
and each is compared only with the others' turns in the same round.
"""

import contextlib
import statistics
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from . import builds
from .builds import Settings
from .case import BenchError, Case
from .engines import Engine
from .worker import Command, Worker

TURN_SECONDS = 0.08
WARM_UP_ROUNDS = 2


@dataclass
class Trial:
    case: Case
    engines: Sequence[Engine]
    commands: dict[str, Command] = field(default_factory=dict)
    seconds: dict[str, list[float]] = field(default_factory=dict)
    """For each engine that gave the right outputs, the time of one run in each round."""
    failures: dict[str, str] = field(default_factory=dict)
    arena_bytes: int | None = None
    lower_bound_bytes: int | None = None

    def milliseconds(self, engine: str) -> float | None:
        return 1000 * statistics.median(self.seconds[engine]) if engine in self.seconds else None

    def speed_ratio(self, subject: str, other: str) -> float | None:
        """Above 1 where the subject is the faster."""
        if subject not in self.seconds or other not in self.seconds:
            return None
        rounds = zip(self.seconds[subject], self.seconds[other], strict=True)
        return statistics.median(theirs / ours for ours, theirs in rounds)

    @contextlib.contextmanager
    def recording_failure(self, engine: str) -> Iterator[None]:
        try:
            yield
        except (BenchError, OSError) as error:
            self.failures[engine] = str(error)
            self.seconds.pop(engine, None)


def prepare(case: Case, engines: Sequence[Engine], settings: Settings) -> Trial:
    trial = Trial(case, [engine for engine in engines if engine.reads(case)])
    for engine in trial.engines:
        with trial.recording_failure(engine.name):
            command = engine.prepare(case, settings)
            if engine.package is None and trial.arena_bytes is None:
                facts = builds.inspect(case, settings)
                trial.arena_bytes = facts["memory_bytes"]
                trial.lower_bound_bytes = facts["lower_bound_bytes"]
            trial.commands[engine.name] = command
    return trial


def measure(trial: Trial, rounds: int) -> None:
    with contextlib.ExitStack() as stack:
        workers = {}
        slack = {engine.name: engine.integer_slack for engine in trial.engines}
        for engine, command in trial.commands.items():
            with trial.recording_failure(engine):
                workers[engine] = stack.enter_context(contextlib.closing(Worker(command)))
                _check(workers[engine], trial.case, slack[engine])
                trial.seconds[engine] = []
        for round_number in range(-WARM_UP_ROUNDS, rounds):
            # A fixed order, since an engine that ran twice in a row would find its caches warm.
            for engine in list(trial.seconds):
                with trial.recording_failure(engine):
                    seconds = workers[engine].take_turn(TURN_SECONDS)
                    if round_number >= 0:
                        trial.seconds[engine].append(seconds)


def _check(worker: Worker, case: Case, integer_slack: int) -> None:
    worker.wait_until_ready()
    expected = case.arrays("output")
    case.check(
        [worker.output(index, want.nbytes) for index, want in enumerate(expected)], integer_slack
    )
