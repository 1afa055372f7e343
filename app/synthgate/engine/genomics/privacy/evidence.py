"""Is the holdout fit to judge a synthetic cohort by, and can the release be compared at all?"""

import numpy as np

from synthgate.engine.genomics.bits import Floats
from synthgate.engine.genomics.privacy.lineup import GENOTYPE, Lineup, rows_of
from synthgate.engine.genomics.privacy.nearest import nearest
from synthgate.engine.genomics.privacy.repeats import SAME_PERSON
from synthgate.engine.genomics.statistics import Axes, missing_shares
from synthgate.engine.genomics.study import CohortStudy
from synthgate.engine.risk import intervals
from synthgate.engine.risk.copies.tally import SIGNIFICANCE
from synthgate.engine.risk.intervals import Count
from synthgate.engine.risk.membership.evidence import Evidence
from synthgate.engine.risk.membership.shift import shift_of

FEWEST_VARIANTS, HIGHEST_OVERLAP = 10, 0.005
# Of the release's variants: more than this share unmatched, inverted or blank could hide a copy.
TOLERATED = 0.05
# So many variants can tell one person from everybody else.
FINGERPRINT = 30
INVERTED = 0.5


def weigh_evidence(lineup: Lineup, confidence: float) -> Evidence:
    study = lineup.study
    sites, unjudged = study.release.sites, study.unmatched + study.unassessed
    foreign = _counted(_foreign(study), TOLERATED * sites) + _blank(study)
    fields = ("INFO or FORMAT values",) if study.release.annotated else ()
    evidence = Evidence(
        members=lineup.members,
        holdout_people=study.holdout_people,
        holdout="usable" if study.holdout else "missing",
        compared_columns=sites,
        too_few_columns=sites < min(FEWEST_VARIANTS, sites + study.absent),
        absent=_counted(study.absent, 0),
        foreign=() if study.made_here else foreign,
        unmatched=_counted(unjudged, min(TOLERATED * sites, FINGERPRINT)) + fields,
    )
    if not study.holdout or study.own_split:
        return evidence
    if _shares_people(lineup):
        return evidence.model_copy(update={"holdout": "overlapping"})
    return evidence.model_copy(update=shift_of(*lineup.sides(_shift(lineup)), confidence))


def _counted(variants: int, tolerated: float) -> tuple[str, ...]:
    return (f"{variants:,} variant{'s' * (variants > 1)}",) if variants > tolerated else ()


def _foreign(study: CohortStudy) -> int:
    """Variants whose alleles seem to be the other way round, or all if they seem out of order."""
    real, release = study.training.frequencies, study.release.frequencies
    # A handful of people can be far from any frequency by chance.
    chance = 1 / study.release.rows + 1 / study.training.rows
    # In a random order, the squared errors would come to twice the variance.
    if np.mean((real - release) ** 2 - real * (1 - real) * chance) > real.var():
        return len(real)
    return int((abs(real - release) > INVERTED + 1 / study.release.rows).sum())


def _blank(study: CohortStudy) -> tuple[str, ...]:
    """Gaps hide a copy from the searches, though not from an attacker who can see them."""
    usual = np.quantile(missing_shares(study.training), 0.99)
    people = int((missing_shares(study.release) > usual + TOLERATED).sum())
    return (f"{people:,} partly blank sample{'s' * (people > 1)}",) if people else ()


def _shares_people(lineup: Lineup) -> bool:
    """Holdout people have a twin in training more often than training people do."""
    training, holdout = lineup.sides(rows_of(lineup.searched[0], GENOTYPE))
    within, across = nearest(training, training, 1), nearest(holdout, training)
    twin = np.median(within.distances[:, 0]) / SAME_PERSON
    members, others = (Count.of(side.distances[:, 0] <= twin) for side in (within, across))
    return intervals.excess(others, members, 1 - SIGNIFICANCE).low > HIGHEST_OVERLAP


def _shift(lineup: Lineup) -> Floats:
    """Each person's score for being held out, from the other half's fit on ancestry."""
    real = lineup.searched[0]
    places = Axes.of(real).place(real)
    places /= np.maximum(places.std(axis=0), 1e-9)
    features = np.column_stack([np.ones(real.rows), places, abs(places)])
    held, scores = np.arange(real.rows) >= lineup.members, np.zeros(real.rows)
    for side in lineup.halves:
        weights = np.linalg.lstsq(features[~side], held[~side] - held[~side].mean())[0]
        scores[side] = features[side] @ weights
    return scores
