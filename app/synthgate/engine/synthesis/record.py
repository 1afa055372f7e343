"""What a result says about how its release was made."""

from typing import Any

from synthgate.engine.estimate import Estimate
from synthgate.engine.frozen import Frozen


class Candidate(Frozen):
    """One setting that `auto` tried, on a split of the training rows alone."""

    method: str
    options: dict[str, Any]
    risk: float | None
    """The larger of attribution, in the policy's context, and membership."""
    attribution: Estimate
    membership: Estimate
    copied: float | None
    utility: float
    passed: bool
    """It met the policy with the margin that `auto` keeps for the final verdict."""
    failed_checks: tuple[str, ...] = ()
    chosen: bool = False


class SynthesisRecord(Frozen):
    """The method and options that made a release, and how they were chosen."""

    requested: str
    method: str
    options: dict[str, Any]
    epsilon: float | None = None
    delta: float | None = None
    rows: int
    candidates: tuple[Candidate, ...] = ()
    notes: tuple[str, ...] = ()
    """What was found in the data, kept or replaced."""
    advice: tuple[str, ...] = ()
    """What to coarsen or drop, when no candidate passed."""
