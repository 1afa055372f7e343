"""What a release gives away around its genotypes: by its sample names and its list of variants."""

import numpy as np
from scipy.special import pdtr

from synthgate.engine.genomics.privacy.attacks import carrying, minor_carriers
from synthgate.engine.genomics.privacy.lineup import Lineup
from synthgate.engine.policy import Policy
from synthgate.engine.risk import intervals
from synthgate.engine.risk.copies.tally import SIGNIFICANCE, CheckName, CopyCheck
from synthgate.engine.risk.intervals import Count

# Linkage and kinship bunch rare variants, so a list may fall this many times short by chance.
LEEWAY = 4


def sample_names(lineup: Lineup, policy: Policy) -> CopyCheck:
    """Real people's names over the release's columns. Plain numbering names nobody."""
    real, release = lineup.study.training, lineup.study.release
    named = 0 if release.numbered else min(len(release.name_hashes & real.name_hashes), real.rows)
    return _report("identifiers", "its sample names", named, named > 0, lineup, policy)


def listed_variants(lineup: Lineup, policy: Policy) -> CopyCheck:
    """A list that was made from the real people names them by their rarest variants.

    If a list was fixed beforehand and n(k) of its variants have k carriers, then n(k - 1) is at
    least k n(k)^2 / ((k + 1) n(k + 1)) on average (Chao 1984). A list made from the data stops
    short: it has variants of one carrier and none of nobody, or of two and none of one.
    """
    real, carriers = lineup.real, minor_carriers(lineup.real)
    variants = np.bincount(carriers, minlength=4)
    variants[0] += lineup.study.unmatched
    for few in (1, 2):
        if not variants[few]:
            continue
        rare = real.at(np.flatnonzero(carriers == few))
        exposed = carrying(rare, rare.frequencies > 0.5).max(axis=1) > 0
        # Counted by people, as one outlier can bring hundreds of variants.
        held, members = exposed.sum() / few, int(lineup.sides(exposed)[0].sum())
        least = few * held**2 / ((few + 1) * (variants[few + 1] + 1))
        if pdtr(variants[few - 1], least / LEEWAY) < SIGNIFICANCE:
            found = members > policy.copied_limit * lineup.members
            return _report("rare_values", "its list of variants", members, found, lineup, policy)
    return _report("rare_values", "", 0, False, lineup, policy)


def _report(
    check: CheckName, place: str, people: int, found: bool, lineup: Lineup, policy: Policy
) -> CopyCheck:
    share = intervals.proportion(Count(people, lineup.members), policy.confidence)
    columns = (place,) if found else ()
    return CopyCheck(**share._asdict(), check=check, found=found, people=people, columns=columns)
