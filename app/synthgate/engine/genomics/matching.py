"""Finds a release's or a holdout's variants among the real ones."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from synthgate.engine.genomics import bits
from synthgate.engine.genomics.bits import Indices
from synthgate.engine.genomics.cohort import UNNAMED, Cohort
from synthgate.engine.genomics.formats.companions import chromosome_key
from synthgate.errors import InputError

COMPLEMENT = {"A": "T", "C": "G", "G": "C", "T": "A"}
LEAST_MATCHED = 0.5
# Where alleles are not named, a frequency this much nearer its mirror image shows a swap.
MIRRORED = 0.2


class Match(NamedTuple):
    cohort: Cohort
    """At the matched variants, in the real order and with the real alleles."""
    sites: Indices
    """Their places in the real cohort."""
    unmatched: int

    def at(self, real: Cohort, sites: Indices) -> Cohort:
        """At these real variants, with no calls at those that it lacks."""
        found = self.sites.searchsorted(sites).clip(max=len(self.sites) - 1)
        part, lacking = self.cohort.at(found), bits.pack(self.sites[found] != sites)
        if lacking.any():
            gaps = np.zeros_like(part.alleles) if part.missing is None else part.missing
            part = replace(part, alleles=part.alleles & ~lacking, missing=gaps | lacking)
        return replace(part, variants=real.variants.iloc[sites].reset_index(drop=True))


def match(real: Cohort, other: Cohort, title: str) -> Match:
    """By position and alleles; failing those by name, and failing names by order."""
    by_alleles = real.placed and other.placed
    if by_alleles:
        places, swapped = _by_alleles(real.variants, other.variants)
    else:
        places = _by_name(real, other, title)
        ours, theirs = real.frequencies[places], other.frequencies
        swapped = abs(theirs - ours) > abs(1 - theirs - ours) + MIRRORED + 1 / other.rows
    found = np.flatnonzero((places >= 0) & ~pd.Series(places).duplicated().to_numpy())
    if len(found) < LEAST_MATCHED * min(other.sites, real.sites):
        raise InputError(
            "other_variants",
            f"The {title} is on other variants: only {len(found):,} of its {other.sites:,} match "
            f"the real data's by {'position and alleles' if by_alleles else 'name'}. Check that it "
            "is the right file, of the same region and genome build.",
        )
    found = found[np.argsort(places[found])]
    cohort = other.at(found)
    if swaps := int(swapped[found].sum()):
        alleles = cohort.alleles ^ bits.pack(swapped[found])
        cohort = replace(
            cohort, alleles=alleles if cohort.missing is None else alleles & ~cohort.missing
        )
        cohort = cohort.noting(
            f"Swapped REF and ALT at {swaps:,} variants, to match the real data."
        )
    if unmatched := other.sites - len(found):
        cohort = cohort.noting(f"Skipped {unmatched:,} variants that the real data lacks.")
    return Match(cohort, places[found], unmatched)


def _by_alleles(real: pd.DataFrame, other: pd.DataFrame) -> tuple[Indices, np.ndarray]:
    def keys(variants: pd.DataFrame, ref: pd.Series, alt: pd.Series) -> pd.Series:
        place = chromosome_key(variants["chromosome"]) + ":" + variants["position"].astype(str)
        return place + ":" + ref + ":" + alt

    known = keys(real, real["ref"], real["alt"])
    places, swapped = np.full(len(other), -1), np.zeros(len(other), bool)
    alleles = other["ref"], other["alt"]
    # As written, and then as read from the other strand.
    for ref, alt in (alleles, [side.replace(COMPLEMENT) for side in alleles]):
        for swap in (False, True):
            found = _looked_up(known, keys(other, *((alt, ref) if swap else (ref, alt))))
            new = (places < 0) & (found >= 0) & ~np.isin(found, places)
            places[new], swapped[new] = found[new], swap
    return places, swapped


def _by_name(real: Cohort, other: Cohort, title: str) -> Indices:
    # PLINK's export appends the counted allele to each name.
    ours, theirs = (
        c.variants["name"].str.lower().str.replace(r"^(rs\d+)_\w+$", r"\1", regex=True)
        for c in (real, other)
    )
    if (ours != UNNAMED).any() and (theirs != UNNAMED).any():
        return np.where(theirs == UNNAMED, -1, _looked_up(ours, theirs))
    if not real.placed and not other.placed and other.format in ("vcf", "bcf"):
        # Synthgate wrote it, and kept each variant's place in the matrix as its position.
        return _looked_up(real.variants["position"], other.variants["position"])
    if real.sites != other.sites:
        raise InputError(
            "other_variants",
            f"The {title} has {other.sites:,} variants and the real data {real.sites:,}, with no "
            "positions or names to match them by. Send each matrix in a zip with its .legend.",
        )
    return np.arange(real.sites)


def _looked_up(known: pd.Series, sought: pd.Series) -> Indices:
    first = known.drop_duplicates()
    return np.append(first.index, -1)[pd.Index(first).get_indexer(sought)]
