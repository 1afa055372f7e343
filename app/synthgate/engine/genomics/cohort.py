"""A cohort: which alleles each person has at each variant. It holds no sample's name."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from synthgate.engine.genomics import bits
from synthgate.engine.genomics.bits import Floats, Indices, Words

# What stands in where a matrix gives no positions or alleles.
UNPLACED, UNKNOWN_REF, UNKNOWN_ALT, UNNAMED = "Un", "N", "<ALT>", "."
UNPLACED_SPACING = 1000
MORGANS_PER_BASE = 1e-8


def variant_table(chromosome: Any, position: Any, name: Any, ref: Any, alt: Any) -> pd.DataFrame:
    """One row for each alternate allele, on a map of 1 cM a megabase."""
    fields = {"chromosome": chromosome, "position": position, "name": name, "ref": ref, "alt": alt}
    table = pd.DataFrame(fields).astype({"position": np.int64})
    # Rows that one VCF record gave exclude each other. Readers of such records renumber them.
    return table.assign(cm=table["position"] * MORGANS_PER_BASE * 100, record=np.arange(len(table)))


def unplaced_variants(names: list[str]) -> pd.DataFrame:
    positions = (np.arange(len(names)) + 1) * UNPLACED_SPACING
    return variant_table(UNPLACED, positions, names, UNKNOWN_REF, UNKNOWN_ALT)


@dataclass(frozen=True, eq=False, repr=False)
class Cohort:
    variants: pd.DataFrame
    """As `variant_table` makes it, in order along each chromosome."""
    alleles: Words
    """Of shape (people, 2, words): set where a haplotype has the alternate allele."""
    phased: bool
    missing: Words | None = None
    """Like `alleles`, which is clear wherever this is set. None if every allele was called."""
    populations: NDArray[np.str_] | None = None
    """Each person's label, or an empty one."""
    mapped: bool = False
    """A genetic map gave the distances."""
    format: str = "vcf"
    notices: tuple[str, ...] = ()
    name_hashes: frozenset[int] = frozenset()
    """Of its file's sample names, to tell whether another file has the same ones."""
    numbered: bool = False
    """Those names only count the samples."""
    skipped: int = 0
    """Variants of its file whose calls were not read."""
    annotated: bool = False
    """Its file has numbers in INFO, or fields besides GT."""
    unread: tuple[str, ...] = ()
    """The places in its file that were not read, and could hold rows of people."""

    @property
    def rows(self) -> int:
        """People."""
        return len(self.alleles)

    @property
    def sites(self) -> int:
        return len(self.variants)

    @property
    def placed(self) -> bool:
        return bool((self.variants["chromosome"] != UNPLACED).any())

    @cached_property
    def counts(self) -> NDArray[np.int64]:
        """Alternate alleles at each variant."""
        return bits.column_sums(self.alleles, self.sites)

    @cached_property
    def called(self) -> NDArray[np.int64]:
        lost = 0 if self.missing is None else bits.column_sums(self.missing, self.sites)
        return np.full(self.sites, 2 * self.rows) - lost

    @property
    def frequencies(self) -> Floats:
        return self.counts / np.maximum(self.called, 1)

    @property
    def genotypes(self) -> Words:
        """Like `alleles` with the phase forgotten: at least one alternate allele, and two."""
        first, second = self.alleles[:, 0], self.alleles[:, 1]
        return np.stack([first | second, first & second], axis=1)

    def dosages(self, sites: Indices | None = None) -> NDArray[np.float32]:
        """Alternate alleles by person and variant, with the mean for what was not called."""
        part = self if sites is None else self.at(sites)
        dosages = bits.unpack(part.alleles, part.sites).sum(axis=1, dtype=np.float32)
        if part.missing is not None:
            lost = bits.unpack(part.missing, part.sites).sum(axis=1, dtype=np.float32)
            dosages += lost * part.frequencies.astype(np.float32)
        return dosages

    def holding(self, alleles: Words) -> Cohort:
        """Other people at the same variants."""
        return Cohort(self.variants, alleles, self.phased, mapped=self.mapped)

    def take(self, people: Any) -> Self:
        return replace(
            self,
            alleles=self.alleles[people],
            missing=None if self.missing is None else self.missing[people],
            populations=None if self.populations is None else self.populations[people],
        )

    def at(self, sites: Indices) -> Self:
        if np.array_equal(sites, np.arange(self.sites)):
            return self
        return replace(
            self,
            variants=self.variants.iloc[sites].reset_index(drop=True),
            alleles=bits.picked(self.alleles, sites),
            missing=None if self.missing is None else bits.picked(self.missing, sites),
        )

    def stacked(self, *others: Cohort) -> Self:
        """These people and then the others, who must have the same variants."""
        parts: list[Cohort] = [self, *others]
        missing = None
        if any(part.missing is not None for part in parts):
            gaps = [np.zeros_like(p.alleles) if p.missing is None else p.missing for p in parts]
            missing = np.concatenate(gaps)
        return replace(
            self,
            alleles=np.concatenate([part.alleles for part in parts]),
            phased=all(part.phased for part in parts),
            missing=missing,
            populations=None,
        )

    def filled(self, guesses: Words) -> Self:
        """With these alleles wherever there was no call."""
        if self.missing is None:
            return self
        return replace(self, alleles=self.alleles | (self.missing & guesses), missing=None)

    def noting(self, *notices: str) -> Self:
        return replace(self, notices=(*self.notices, *notices))
