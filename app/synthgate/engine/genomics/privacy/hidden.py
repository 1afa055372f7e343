"""Attribution for genomes: inferring a person's rare alleles from their other variants."""

import numpy as np

from synthgate.engine.estimate import Estimate
from synthgate.engine.genomics import bits
from synthgate.engine.genomics.bits import Floats
from synthgate.engine.genomics.privacy.attacks import carrying
from synthgate.engine.genomics.privacy.lineup import GENOTYPE, HAPLOTYPE, Lineup, rows_of
from synthgate.engine.genomics.privacy.nearest import nearest
from synthgate.engine.genomics.statistics import minor_frequencies
from synthgate.engine.risk import intervals
from synthgate.engine.risk.attribution.measure import Attribution
from synthgate.engine.risk.membership.evidence import Evidence

RARE, RAREST_SHARE = 0.05, 0.1
MEANING = (
    "Attribution is how much better an attacker who knows half of a person's variants infers "
    "their other rare alleles, for training people than for holdout people."
)


def hidden_variants(lineup: Lineup, evidence: Evidence, confidence: float) -> Attribution:
    """Anybody's alleles can be imputed from a good panel, so only the members' excess counts."""
    if not lineup.study.holdout:
        return Attribution.not_applicable("Inferring hidden variants takes a holdout to measure.")
    if (success := successes(lineup)) is None:
        return Attribution.not_applicable("Too few variants vary for any to be hidden.")
    members, others = (intervals.mean(side, confidence) for side in lineup.sides(success))
    excess = intervals.subtract(members, others)
    figure = Estimate(
        **excess._replace(low=excess.low - evidence.shift_allowance).clipped()._asdict()
    )
    return Attribution(
        **figure.model_dump(exclude={"note"}),
        note=MEANING,
        baseline=Estimate(**others._asdict()),
        excess=figure,
        published=figure,
    )


def successes(lineup: Lineup) -> Floats | None:
    """For each person, the F1 of the rare alleles that the nearest released haplotypes suggest."""
    real, release = lineup.searched
    frequencies = minor_frequencies(real)
    varying = lineup.study.rng("hidden").permutation(np.flatnonzero(frequencies > 0))
    known, hidden = np.sort(varying[::2]), np.sort(varying[1::2])
    if not len(hidden):
        return None
    rare = hidden[frequencies[hidden] <= max(RARE, np.quantile(frequencies[hidden], RAREST_SHARE))]
    view = HAPLOTYPE if lineup.phased else GENOTYPE
    found = nearest(rows_of(real.at(known), view), rows_of(release.at(known), view)).rows
    secrets, alleles = real.at(rare), bits.picked(release.alleles, rare)
    guessed = alleles.reshape(-1, alleles.shape[2])[found] if lineup.phased else alleles[found]
    truth, guess = (
        carrying(cohort, secrets.frequencies > 0.5)
        for cohort in (secrets, secrets.holding(guessed.reshape(secrets.alleles.shape)))
    )
    right, held, claimed = (np.bitwise_count(w).sum(axis=1) for w in (truth & guess, truth, guess))
    return 2 * right / np.maximum(held + claimed, 1)
