"""Exceptions and warnings."""

import sys
import warnings
from types import FrameType
from typing import Any

_MISUSED = 2


class Error(RuntimeError):
    """The work failed or was refused. The message gives the cause and the remedy."""

    __module__ = "nnweld"


class UsageError(Error, ValueError):
    """The call itself is wrong, as with an unknown option or an array that does not fit."""

    __module__ = "nnweld"


class Mismatch(Error):
    """`verify` found a wrong result. `report` is what it would have returned."""

    __module__ = "nnweld"

    report: dict[str, Any]

    def __init__(self, report: dict[str, Any]) -> None:
        super().__init__(report)
        self.report = report

    def __str__(self) -> str:
        return f"the results differ\n{self.report['report']}".rstrip()


class Notice(UserWarning):
    """What a user should know of work that goes on."""

    __module__ = "nnweld"


def failure(status: int, message: str) -> Error:
    """For a status of the library or of the command."""
    return (UsageError if status == _MISUSED else Error)(message)


def warn(message: str) -> None:
    """Points at the line that called the package."""
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, Notice, level)


def quoted(names: list[str]) -> str:
    return ", ".join(map(repr, names)) or "none"
