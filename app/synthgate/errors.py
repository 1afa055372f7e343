"""Errors that Synthgate reports to its caller."""

from collections.abc import Iterable, Mapping
from itertools import islice
from typing import Any


class SynthgateError(Exception):
    """An error with a stable code. Its message names the cause and the remedy, never a cell."""

    def __init__(
        self, code: str, message: str, column: str | None = None, line: int | None = None
    ) -> None:
        super().__init__(code, message, column, line)  # all in args, so that it pickles
        self.code = code
        self.message = message
        self.column = column
        self.line = line

    def __str__(self) -> str:
        return self.message


class InputError(SynthgateError):
    """The caller's file or settings cannot be used as they are."""


class LimitError(InputError):
    """The input is past a stated limit of size."""


def explain(faults: Iterable[Mapping[str, Any]]) -> str:
    """Pydantic's findings in words, without the input that they quote."""
    findings = []
    for fault in islice(faults, 10):
        place = ".".join(map(str, fault["loc"])).removeprefix("body.")
        cause = fault["msg"].removeprefix("Value error, ").replace("a valid tuple", "a list")
        findings.append(f"{place}: {cause}" if place else cause)
    return "; ".join(findings).encode(errors="replace").decode()
