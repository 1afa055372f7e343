"""What the verdict will read as membership, foretold from a table's shape and from a trial."""

from math import inf, sqrt

import numpy as np
from scipy.special import ndtr, ndtri

from synthgate.engine.estimate import Estimate
from synthgate.engine.risk.intervals import area_error
from synthgate.engine.risk.measures import SCREENED_PEOPLE, Screening
from synthgate.engine.risk.membership.scene import TARGETS
from synthgate.engine.risk.membership.scores import Membership
from synthgate.engine.study import Study
from synthgate.engine.synthesis.rarity import FEW
from synthgate.engine.synthesis.smoothing import noise
from synthgate.engine.tables.people import HOLDOUT_PEOPLE
from synthgate.engine.tables.table import Column, Table

# Times the root of 1/members + 1/holdout: 1.16 for the verdict's bound on membership, and the rest
# for the noise of the verdict and of the trial.
VERDICT_MARGIN = 1.7
# With fewer people held out, no setting brings the bound within the limit.
FEWEST_HELD = HOLDOUT_PEOPLE // 2
# How many of a column's counts an attacker can use, at the least.
ORDERED_COUNTS, LEVEL_COUNTS = 4, 9
# A trial's figure is taken as it is while its standard error is within this.
PRECISE = 0.01
# The standard errors that the best of many attacks owes to luck.
LUCK = 1.5


def room(limit: float, members: int, held: int) -> float:
    """The highest true advantage at which the verdict will probably pass."""
    if held < FEWEST_HELD:
        return limit * 2 / 3  # the margins, which then decide, are about this share of a leak
    margin = VERDICT_MARGIN * sqrt(1 / min(members, TARGETS) + 1 / min(held, TARGETS))
    return max(limit - margin, limit / 3)


def free_counts(table: Table) -> int:
    """About how many separate counts the columns' margins give away."""

    def counts(column: Column) -> int:
        values = column.values[: 10 * TARGETS]
        if column.ordered:
            return min(len(np.unique(values)) - 1, ORDERED_COUNTS)
        return min(max(int((np.bincount(values + 1) >= FEW).sum()) - 1, 0), LEVEL_COUNTS)

    return sum(map(counts, table))


def from_margins(counts: int, members: int, smoothing: float) -> float:
    """The best attack's advantage on that many counts (Sankararaman and others 2009)."""
    return sqrt(counts / (2 * np.pi * members * (1 + noise(smoothing))))


def precise(members: int) -> bool:
    """Whether a trial on halves of that many people can be trusted to choose."""
    return area_error(members // 2 + 1, members // 2 + 1) <= PRECISE


def from_trial(study: Study, screened: Screening) -> float:
    """A trial's advantage.

    It is read from the attacks' AUC, which is far steadier than any one cut-off. The figure's lower
    bound stands in where a leak falls on few people.
    """
    found = screened.membership
    if not isinstance(found, Membership) or not found.attacks:
        return inf if found.status == "failed" else 0
    best = max(attack.auc for attack in found.attacks) - LUCK * _error(study, screened.attacked)
    area = max(best, screened.likelihood_auc or 0) - _doubt(study)
    advantage = float(2 * ndtr(ndtri(np.clip(area, 0.5, 1)) / sqrt(2)) - 1)
    return max(advantage, found.low or 0)


def highest_auc(study: Study, advantage: float) -> float:
    """The AUC that `from_trial` would read as this advantage."""
    return float(ndtr(sqrt(2) * ndtri((1 + min(advantage, 1)) / 2))) + _doubt(study)


def _error(study: Study, most: int) -> float:
    sides = (study.training_people, study.holdout_people)
    return area_error(*(min(int(people.max()) + 1, most) for people in sides))


def _doubt(study: Study) -> float:
    """What is taken off the AUC of a trial that is too small to be precise."""
    return 2 * max(_error(study, SCREENED_PEOPLE) - PRECISE, 0)


def fading(share: float, smoothing: float) -> float:
    """A leak of a fit on all the people, over that of a fit on this share of them.

    It hardly falls, as more people give more effects the evidence to be kept, until noise hides
    the detail. Trust that up to eight times as many.
    """
    return float(max(share, 1 / 8) ** (1 / 3 if noise(smoothing) else 1 / 8))


def too_many_copies(figure: Estimate, limit: float, fades: float) -> bool:
    """Whether a trial's share of copied people surely leaves the verdict too little room."""
    if figure.value is None or figure.low is None or figure.high is None:
        return figure.status == "failed"
    width = figure.high - figure.value
    spare = np.clip(limit - 2 * width, limit / 3, limit / 2)
    return bool(figure.low > 0 and figure.value * fades - width / 2 > spare)
