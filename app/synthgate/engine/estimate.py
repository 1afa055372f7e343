"""The shape in which every risk is reported, and the reasons behind a verdict."""

from collections.abc import Sequence
from typing import Any, Literal, Self

from synthgate.engine.frozen import Frozen

Status = Literal["computed", "not_applicable", "failed"]


class Estimate(Frozen):
    """A figure with one-sided confidence bounds. For a risk, higher is always worse."""

    status: Status = "computed"
    value: float | None = None
    low: float | None = None
    high: float | None = None
    note: str | None = None
    """Why the measure does not apply or failed, or how to read it."""

    @classmethod
    def not_applicable(cls, note: str, **fields: Any) -> Self:
        return cls(status="not_applicable", note=note, **fields)

    @classmethod
    def failed(cls, note: str, **fields: Any) -> Self:
        return cls(status="failed", note=note, **fields)


class Reason(Frozen):
    """One finding behind a verdict, with what to do about it."""

    check: str
    message: str
    remedy: str


def listed(names: Sequence[object], most: int = 5) -> str:
    """The first of some names or numbers, for a message."""
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(str, names[:most])) + rest
