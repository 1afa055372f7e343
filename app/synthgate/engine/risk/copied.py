"""The share of training people with a copy or near copy in the release, beyond chance."""

from collections.abc import Sequence

from synthgate.engine.estimate import Estimate
from synthgate.engine.risk import intervals
from synthgate.engine.risk.intervals import Bounds, Count
from synthgate.engine.risk.membership import Scores

FALSE_POSITIVE_RATE = 0.001


class Copied(Estimate):
    """The members whose score only one in a thousand holdout people reaches, less that rate."""

    attack: str | None = None
    """The attack or check that gave the figure."""


def copy_cutoff(scores: Scores) -> float:
    """The score that one in a thousand non-members reaches, or else their highest."""
    reaching = max(round(FALSE_POSITIVE_RATE * len(scores.others)), 1)
    return scores.cutoff((reaching - 1) / len(scores.others))


def assess_copied(attacks: Sequence[Scores], confidence: float) -> Copied:
    """The highest figure among the attacks that find copies."""
    found = {s.name: _copied(s, confidence) for s in attacks if s.finds_copies}
    bounds = intervals.highest(*found.values()).clipped()
    return Copied(**bounds._asdict(), attack=max(found, key=lambda name: found[name].value))


def _copied(scores: Scores, confidence: float) -> Bounds:
    members, others = scores.above(copy_cutoff(scores))
    # The cut-off is one of the holdout's own scores. Counting that person as half makes the
    # bounds on the false positive rate those of an order statistic.
    return intervals.difference(members, Count(others.hits + 0.5, others.total), confidence)
