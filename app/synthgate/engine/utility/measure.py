"""The shape in which every utility figure is reported."""

from collections.abc import Callable
from typing import Any

from synthgate.engine.estimate import Status
from synthgate.engine.frozen import Frozen
from synthgate.engine.guard import guarded


class Measure(Frozen):
    """A figure for the release, beside the one that real holdout rows get."""

    title: str = ""
    """What the figure is and which way is better, in a few words."""
    status: Status = "computed"
    value: float | None = None
    holdout: float | None = None
    note: str | None = None


class NotApplicable(Exception):
    """Raised by a measure that this job cannot have, with the reason."""


def attempted(kind: Any, measure: Callable[[Any], Measure], data: Any) -> Any:
    """The measure of `data`, or one of its `kind` that says why there is none."""

    def applied() -> Any:
        try:
            return measure(data)
        except NotApplicable as reason:
            return kind(status="not_applicable", note=str(reason))

    return guarded(applied, lambda note: kind(status="failed", note=note))
