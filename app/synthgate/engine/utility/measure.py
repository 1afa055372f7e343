"""The shape in which every utility figure is reported."""

from collections.abc import Callable
from typing import Any

from synthgate.engine.estimate import Status
from synthgate.engine.frozen import Frozen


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
    try:
        return measure(data)
    except NotApplicable as reason:
        return kind(status="not_applicable", note=str(reason))
    except Exception as error:  # named by type alone, as its text may quote a cell
        return kind(status="failed", note=f"It stopped with {type(error).__name__}.")
