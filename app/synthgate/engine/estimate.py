"""The shape in which every risk is reported, and the reasons behind a verdict."""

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
