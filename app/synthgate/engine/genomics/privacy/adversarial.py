"""Nearest-neighbour adversarial accuracy. A diagnostic: it does not enter the verdict."""

import numpy as np

from synthgate.engine.genomics.bits import Words
from synthgate.engine.genomics.findings import AdversarialAccuracy
from synthgate.engine.genomics.privacy.lineup import GENOTYPE, HAPLOTYPE, Lineup, rows_of
from synthgate.engine.genomics.privacy.nearest import nearest
from synthgate.engine.utility.measure import NotApplicable

MOST_PEOPLE = 2500


def halves(real: Words, release: Words, strands: int) -> tuple[float, float]:
    """How often each side's nearest neighbour is of its own side; a tie counts half."""

    def half(own: Words, other: Words) -> float:
        across, within = nearest(own, other), nearest(own, own, strands)
        return float((np.sign(across.distances[:, 0] - within.distances[:, 0]).mean() + 1) / 2)

    return half(real, release), half(release, real)


def adversarial_accuracy(lineup: Lineup) -> AdversarialAccuracy:
    """On equal numbers of people, as the larger side would always have the nearer neighbours."""
    real, release = lineup.searched
    sides = [side for side in lineup.sides(np.arange(real.rows)) if len(side)]
    size = min(MOST_PEOPLE, release.rows, *map(len, sides))
    if size < 2:
        raise NotApplicable("It takes two people on each side.")
    rng, view = lineup.study.rng("adversarial"), HAPLOTYPE if lineup.phased else GENOTYPE
    released = rows_of(release.take(rng.permutation(release.rows)[:size]), view)
    training, *holdout = (
        halves(rows_of(real.take(rng.permutation(side)[:size]), view), released, 1 + lineup.phased)
        for side in sides
    )
    return AdversarialAccuracy(
        title="Nearest-neighbour adversarial accuracy; 0.5 is ideal and 0 a copy",
        value=sum(training) / 2,
        holdout=sum(holdout[0]) / 2 if holdout else None,
        real=training[0],
        release=training[1],
    )
