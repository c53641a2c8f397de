"""What the library calls back.

Python runs a pending signal's handler as its next function starts, and ctypes drops whatever a
callback raises. So no callback is a Python function: each is a built-in method of the `user`.
"""

import threading
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from types import GeneratorType
from typing import Any, TypeVar

from ._errors import Error, warn
from ._library import Listener, OutlineReader, Writer, decode

T = TypeVar("T")

listener = Listener(list.append)
writer = Writer(GeneratorType.send)
outline_reader = OutlineReader(GeneratorType.send)


def answer(call: Callable[[object], None], take: Callable[[Any], T]) -> T:
    """Gives what `take` makes of the one thing that a writer or a reader gets.

    `call` is given their user: a generator, since that wakes inside its `try`.
    """
    results: list[T] = []
    errors: list[BaseException] = []

    def statuses() -> Generator[int, Any, None]:
        try:
            results.append(take((yield 0)))
            yield 0
        except GeneratorExit:
            raise
        except BaseException as error:
            errors.append(error)
            yield 1

    user = statuses()
    next(user)
    try:
        call(user)
    except Error:
        if not errors:
            raise
    if errors:
        raise errors.pop()
    return results.pop()


class Notices(threading.local):
    """A warning may be raised, or call the package again. So they wait for the end of a `with`."""

    def __init__(self) -> None:
        self._waiting: list[bytes] = []

    @contextmanager
    def taken_from(self, heard: list[bytes]) -> Iterator[None]:
        """For calls whose listener has that user."""
        try:
            yield
        finally:
            self._waiting += heard
            heard.clear()

    def __enter__(self) -> None:
        pass

    def __exit__(self, *_: object) -> None:
        waiting, self._waiting = self._waiting, []
        for notice in dict.fromkeys(waiting):
            warn(decode(notice))


notices = Notices()
