"""Copies of people in a release, and the positive control that shows they would be seen."""

from collections.abc import Sequence
from math import ceil

import numpy as np

from synthgate.engine.genomics import bits
from synthgate.engine.genomics.cohort import Cohort
from synthgate.engine.genomics.privacy.attacks import Attack, closeness
from synthgate.engine.genomics.privacy.lineup import GENOTYPE, Lineup
from synthgate.engine.genomics.statistics import minor_frequencies
from synthgate.engine.policy import Policy
from synthgate.engine.risk.copies.control import SHARES, Control
from synthgate.engine.risk.copies.copied import assess_copied
from synthgate.engine.risk.copies.near import RARITY
from synthgate.engine.risk.copies.tally import CopyCheck, Tally, by_chance
from synthgate.engine.risk.intervals import Count
from synthgate.engine.risk.membership.scores import Scores

# Relatives share whole haplotypes, so the rarest matches between real people are very near ones.
# A copy with a little noise shows only against the commoner matches.
RARITIES = (RARITY, 0.05)
TIMES_NEARER = 4
FLIPPED = 0.01
# People differ in so many alleles that no two are alike by chance.
DISTINCTIVE = 40


def natural_limit(attack: Attack, rarity: float = RARITY) -> float:
    """The score that only this share of real people get from each other."""
    assert attack.natural is not None
    return float(np.quantile(attack.natural, 1 - rarity, method="higher"))


def copy_scores(lineup: Lineup, attacks: Sequence[Attack]) -> list[Scores]:
    """One score for `copied`, so that chance gets one try and not one for each kind of distance."""
    scaled = [
        np.log(np.array([attack.scores, attack.natural])) / max(np.log(natural_limit(attack)), 1e-3)
        for attack in attacks
        if attack.finds_copies
    ]
    scores, natural = np.max(scaled, axis=0)
    return [Scores("closest_genome", *lineup.sides(scores), finds_copies=True, natural=natural)]


def near_copies(lineup: Lineup, attacks: Sequence[Attack], policy: Policy) -> CopyCheck:
    """People whom the release matches more closely than real people match each other."""
    tested = [attack for attack in attacks if attack.natural is not None]
    size = lineup.release.rows / lineup.real.rows

    def tally(attack: Attack, cutoff: float) -> Tally:
        assert attack.natural is not None
        matched = attack.scores > cutoff
        twinned = int((attack.natural > cutoff).sum())
        # The natural scores of segments already allow for a larger release.
        chance = by_chance(twinned, len(matched), size if attack.finds_copies else min(size, 1))
        rows = lineup.row_numbers(np.argsort(-attack.scores, kind="stable")[: matched.sum()])
        members, holdout = map(Count.of, lineup.sides(matched))
        return Tally(members, holdout, chance, lineup.study.own_split, rows, 2 * len(tested))

    allowed = policy.copied_limit * min(lineup.release.rows, lineup.members)
    tallies = (tally(a, natural_limit(a, rarity)) for a in tested for rarity in RARITIES)
    checks = [
        t.report("near_copies", policy.confidence, t.people_beyond_chance > allowed)
        for t in tallies
    ]
    # One copy is too few for a test of rates, yet a genome cannot come so near by chance.
    for attack in (attack for attack in tested if attack.finds_copies):
        sure = tally(attack, max(natural_limit(attack) ** 3, TIMES_NEARER))
        if sure.members.hits and not sure.holdout.hits and not sure.chance.hits:
            found = {"found": True, "raises_copied": True, "rows": tuple(sure.rows)}
            checks.append(sure.report("near_copies", policy.confidence).model_copy(update=found))
    return max(checks, key=lambda check: (check.found, check.holdout_copied, -check.p_value))


def positive_control(lineup: Lineup, policy: Policy) -> Control:
    """Plant ever more copies, exact and then with 1% of their alleles flipped, until one fails."""
    real, rng = lineup.searched[0], lineup.study.rng("control")
    order = rng.permutation(lineup.members)

    def caught(share: float, flipped: float) -> bool:
        alleles = real.alleles[order[: ceil(share * lineup.members)]]
        flips = bits.pack(rng.random((len(alleles), 2, real.sites), np.float32) < flipped)
        return _fails(lineup, real.holding(alleles ^ flips), policy)

    exact, disguised = (next((s for s in SHARES if caught(s, f)), 1.0) for f in (0, FLIPPED))
    twinned = np.median(lineup.distances[GENOTYPE].real[:, 0]) == 0
    blind = bool(exact == 1 and twinned and minor_frequencies(real).sum() > DISTINCTIVE)
    return Control(value=exact, low=exact, high=exact, disguised=disguised, blind=blind)


def _fails(lineup: Lineup, planted: Cohort, policy: Policy) -> bool:
    attacks = []
    for view, distances in lineup.distances.items():
        release = np.minimum(distances.release, lineup.search(view, planted)[:, 0])
        attacks.append(closeness(lineup, view, distances._replace(release=release)))
    if near_copies(lineup, attacks, policy).found:
        return True
    if not lineup.study.holdout:
        return False
    copied = assess_copied(copy_scores(lineup, attacks), policy.confidence)
    return (copied.low or 0) > policy.copied_limit
