"""A cohort as the rows of bits that every model learns from, and back.

A strand is a haplotype. Where the phase is unknown it is a whole person, with two bits a variant:
at least one alternate allele, and two. No model then has to guess a phase.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from synthgate.engine.genomics import bits
from synthgate.engine.genomics.bits import Words
from synthgate.engine.genomics.cohort import Cohort
from synthgate.engine.progress import Progress, silent

Sampler = Callable[[int, np.random.Generator], Cohort]
"""A fitted model: makes that many new people."""


@dataclass(frozen=True, eq=False)
class Lesson:
    """What a method may learn from."""

    cohort: Cohort
    rng: np.random.Generator
    progress: Progress = silent

    @property
    def per_person(self) -> int:
        return 2 if self.cohort.phased else 1

    @property
    def per_site(self) -> int:
        return 2 // self.per_person

    @property
    def length(self) -> int:
        return self.per_site * self.cohort.sites

    @cached_property
    def strands(self) -> Words:
        cohort = self._complete()
        if cohort.phased:
            return cohort.alleles.reshape(2 * cohort.rows, -1)
        parts = (part.transpose(0, 2, 1) for _, part in bits.blocks(cohort.genotypes, cohort.sites))
        return np.concatenate([bits.pack(part.reshape(cohort.rows, -1)) for part in parts], axis=1)

    def people(self, strands: Words) -> Cohort:
        """The cohort that these new strands spell."""
        if self.cohort.phased:
            alleles = strands.reshape(len(strands) // 2, 2, -1)
        else:
            some, both = (bits.picked(strands, np.arange(n, self.length, 2)) for n in range(2))
            alleles = np.stack([some & both, some], axis=1)
        self._keep_one_allele_a_record(alleles)
        return self.cohort.holding(alleles)

    def _complete(self) -> Cohort:
        """Calls that are missing are drawn at the variant's frequency."""
        cohort = self.cohort
        if cohort.missing is None:
            return cohort
        guesses = []
        for sites, lost in bits.blocks(cohort.missing, cohort.sites):
            gaps = lost.nonzero()
            lost[gaps] = self.rng.random(len(gaps[2])) < cohort.frequencies[sites][gaps[2]]
            guesses.append(bits.pack(lost))
        return cohort.filled(np.concatenate(guesses, axis=2))

    def _keep_one_allele_a_record(self, alleles: Words) -> None:
        """Clear an alternate allele where earlier ones of its record have taken its place."""
        record = self.cohort.variants["record"]
        later = record.duplicated().to_numpy()
        taken = np.zeros(alleles.shape[:2], bool)
        for site in np.flatnonzero(record.duplicated(keep=False)):
            word, bit = alleles[:, :, site // bits.WORD], np.uint64(1 << int(site % bits.WORD))
            has, taken = (word & bit) > 0, taken & later[site]
            kept = has & ~taken
            if not self.cohort.phased:  # then the allele may move to the other side
                kept |= (has & taken)[:, ::-1] & ~taken
            word[:] = word & ~bit | kept * bit
            taken |= kept
