"""Finds a context for each call: one of the plan for its shapes, which no other thread is using."""

import os
import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import count
from weakref import WeakSet, WeakValueDictionary

from ._callbacks import notices
from ._context import Context, Loaded
from ._errors import Error, UsageError
from ._options import shape_word
from ._ports import Array, check_shape, converted
from ._source import Outline, Source, outline_of

Key = tuple[object, ...]


@dataclass(eq=False)
class Plan:
    loaded: Loaded
    has_state: bool
    last_use: int
    idle: list[Context] = field(default_factory=list)
    is_dropped: bool = False

    def free_idle(self) -> None:
        try:
            while True:  # A run may take one at any time.
                self.idle.pop().free()
        except IndexError:
            pass


class Runner:
    """A run without state takes no lock: it pops an idle context, and appends it again.

    The lock covers all else, and so every call that takes the mutex in one of the library's models.
    """

    def __init__(self, outline: Outline) -> None:
        self._lock = threading.Lock()
        self._plans: dict[Key, Plan] = {}
        self._clock = count()
        self._streaming: Plan | None = None  # The one whose state has left its first value.
        self._source: Source | None = outline.source
        self._inputs = outline.inputs
        limits = [word for word in outline.source.words if word.startswith("plans=")]
        self._most_plans = int(limits[-1].partition("=")[2]) if limits else 8

        # The inputs whose values a plan hangs on, and a model for each set of values in use.
        self._deciding: list[int] = []
        self._loaded: WeakValueDictionary[Key, Loaded] = WeakValueDictionary()
        _runners.add(self)

    def __del__(self) -> None:
        self.close()

    @property
    def source(self) -> Source:
        if (source := self._source) is None:
            raise UsageError("the model is closed; load it again")
        return source

    def run(self, arrays: Sequence[Array]) -> list[Array]:
        while True:
            plan = self._plans.get(self._key(arrays))
            if plan is None:
                pass
            elif plan.has_state:
                with self._lock:
                    if plan.idle:
                        self._check_stream(plan)
                        self._streaming, plan.last_use = plan, next(self._clock)
                        return plan.idle[0].run(arrays)
            elif plan.idle:
                try:
                    context = plan.idle.pop()
                except IndexError:
                    continue
                try:
                    return context.run(arrays)
                finally:
                    plan.last_use = next(self._clock)
                    plan.idle.append(context)
                    if plan.is_dropped:
                        with self._lock:
                            plan.free_idle()
            self.prepare(arrays)

    def prepare(self, arrays: Sequence[Array]) -> None:
        """Leaves an idle context for these arrays."""
        with notices, self._lock:
            source = self.source
            self._check_stream(self._plans.get(self._key(arrays)))
            while True:
                try:
                    return self._add_context(source, arrays)
                except Error:
                    if not self._find_deciding_inputs(source, arrays):
                        raise

    def reset(self) -> None:
        with self._lock:
            if self._streaming:
                self._streaming.idle[0].reset()
            self._streaming = None

    def close(self) -> None:
        with self._lock:
            self._source = self._streaming = None
            self._keep_plans(0)

    def forget_contexts(self) -> None:
        """For the child of a fork, which lacks their threads, and so can neither use nor free them.

        The weights stay shared with the parent, unless one of its threads was changing the model.
        """
        for plan in self._plans.values():
            plan.idle.clear()
        if self._lock.locked():
            self._plans, self._loaded = {}, WeakValueDictionary()
        self._lock, self._streaming = threading.Lock(), None

    def _key(self, arrays: Sequence[Array]) -> Key:
        shapes = tuple([array.shape for array in arrays])
        return (shapes, self._values(arrays)) if self._deciding else shapes

    def _values(self, arrays: Sequence[Array]) -> Key:
        deciding = [(index, arrays[index]) for index in self._deciding]
        return tuple((index, a.shape, a.dtype, a.tobytes()) for index, a in deciding)

    def _check_stream(self, plan: Plan | None) -> None:
        if self._streaming not in (None, plan):
            raise UsageError(
                "these arrays need another plan than the last did, and the model's state cannot "
                "follow; keep to the same shapes, or call reset() first"
            )

    def _add_context(self, source: Source, arrays: Sequence[Array]) -> None:
        key, values = self._key(arrays), self._values(arrays)
        plan = self._plans.get(key)
        if plan and plan.idle:
            return
        ports = zip(self._inputs, arrays, strict=True)
        source = source.with_words(shape_word(port.name, array.shape) for port, array in ports)
        loaded = self._loaded.get(values) or Loaded(self._with_arrays(source, arrays, feeds=False))
        self._loaded[values] = loaded
        shapes = [word for word in source.words if word.startswith(("shape=", "dim="))]
        context = Context(loaded, shapes, [port.name for port in self._inputs])
        if plan is None:
            self._keep_plans(self._most_plans - 1)
            plan = self._plans[key] = Plan(loaded, context.has_state, next(self._clock))
        plan.idle.append(context)

    def _with_arrays(self, source: Source, arrays: Sequence[Array], *, feeds: bool) -> Source:
        for index, (port, array) in enumerate(zip(self._inputs, arrays, strict=True)):
            if feeds or index in self._deciding:
                option = "const" if index in self._deciding else "input"
                source = source.with_array(option, port.name, converted(array, port))
        return source

    def _find_deciding_inputs(self, source: Source, arrays: Sequence[Array]) -> bool:
        """After a plan has failed: whether that was for want of the values of more inputs."""
        for port, array in zip(self._inputs, arrays, strict=True):
            check_shape(array, port)
        try:
            outline = outline_of(self._with_arrays(source, arrays, feeds=True))
        except Error as error:
            raise error from None
        free = {port.name for port in outline.inputs}
        deciding = [index for index, port in enumerate(self._inputs) if port.name not in free]
        is_new, self._deciding = deciding != self._deciding, deciding
        return is_new

    def _keep_plans(self, most: int) -> None:
        by_age = sorted(self._plans, key=lambda key: -self._plans[key].last_use)
        for plan in map(self._plans.pop, by_age[most:]):
            plan.is_dropped = True
            plan.free_idle()


_runners: WeakSet[Runner] = WeakSet()


def _after_fork() -> None:
    for runner in _runners:
        runner.forget_contexts()


os.register_at_fork(after_in_child=_after_fork)
