"""The share of training people with a copy or near copy in the release, beyond chance."""

from collections.abc import Sequence

import numpy as np

from synthgate.engine.estimate import Estimate
from synthgate.engine.risk import intervals
from synthgate.engine.risk.membership.scores import Scores

FALSE_POSITIVE_RATE = 0.001
NATURAL_RATE = 0.0015
LUCK = 0.005


class Copied(Estimate):
    """The members whose score only one in a thousand holdout people reaches, less that rate."""

    attack: str | None = None
    """The attack or check that gave the figure."""


def assess_copied(attacks: Sequence[Scores], confidence: float) -> Copied:
    """The highest figure among the attacks that find copies."""
    found = {
        scores.name: intervals.difference(*scores.above(_cutoff(scores)), confidence)
        for scores in attacks
        if scores.finds_copies
    }
    bounds = intervals.highest(*found.values()).clipped()
    return Copied(**bounds._asdict(), attack=max(found, key=lambda name: found[name].value))


def _cutoff(scores: Scores) -> float:
    """The score that one in a thousand non-members reaches, or else their highest.

    A handful of people set it, so by bad luck it can be low, and flag members who are no nearer
    to the release than real people are to each other. Those count only if they are too many for
    luck.
    """
    reaching = max(round(FALSE_POSITIVE_RATE * len(scores.others)), 1)
    cutoff = scores.cutoff((reaching - 1) / len(scores.others))
    if scores.natural is None or intervals.fisher(*scores.above(cutoff)) < LUCK:
        return cutoff
    return max(cutoff, float(np.quantile(scores.natural, 1 - NATURAL_RATE, method="lower")))
