"""The shape in which every utility figure is reported."""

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
