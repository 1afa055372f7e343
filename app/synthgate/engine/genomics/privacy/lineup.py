"""The real people and the release as an attacker sees them, and the searches that attacks share."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from synthgate.engine.genomics import bits
from synthgate.engine.genomics.bits import Indices, Words
from synthgate.engine.genomics.cohort import Cohort
from synthgate.engine.genomics.privacy.nearest import nearest
from synthgate.engine.genomics.statistics import minor_frequencies
from synthgate.engine.genomics.study import CohortStudy

# Distances are measured on so many variants, picked at random. Other attacks see them all.
SEARCHED_SITES = 8192
# Added to distances. It makes an exact match count for more, the more isolated the person is.
FLOOR = 4
HAPLOTYPE, GENOTYPE, SHARED = "closest_haplotype", "closest_genotype", "shared_haplotype"


class Distances(NamedTuple):
    """For each haplotype or person: to the release, and to the two nearest other real ones."""

    release: NDArray[np.int64]
    real: NDArray[np.int64]


def rows_of(cohort: Cohort, view: str, reference: bool = False) -> Words:
    if view == HAPLOTYPE:
        return cohort.alleles.reshape(2 * cohort.rows, -1)
    planes = cohort.genotypes
    if view == SHARED:
        # Whoever has a haplotype is never homozygous for the other allele, whatever their phase.
        if cohort.phased and not reference:
            planes = rows_of(cohort, HAPLOTYPE)[:, None].repeat(2, axis=1)
        planes[:, 0] ^= bits.pack(np.ones(cohort.sites, bool))
        planes = planes[:, ::-1] if reference else planes
    return planes.reshape(len(planes), -1)


@dataclass(frozen=True, eq=False)
class Lineup:
    study: CohortStudy
    known: dict[str, NDArray[np.int64]] | None = None
    """`apart`, where another lineup of the same real people has measured it."""

    @property
    def members(self) -> int:
        return self.study.training.rows

    @cached_property
    def _as_called(self) -> Cohort:
        training, holdout = self.study.training, self.study.holdout
        return training.stacked(holdout) if holdout else training

    @cached_property
    def real(self) -> Cohort:
        """Members and then the holdout. A missing call becomes the commoner allele."""
        return self._as_called.filled(bits.pack(self._as_called.frequencies > 0.5))

    @cached_property
    def release(self) -> Cohort:
        return self.study.release.filled(bits.pack(self._as_called.frequencies > 0.5))

    @property
    def phased(self) -> bool:
        return self.real.phased and self.release.phased

    @cached_property
    def halves(self) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
        """Each half of the real people is the attacker's reference for the other."""
        half = self.study.rng("reference").permutation(self.real.rows) % 2 == 0
        return half, ~half

    @cached_property
    def searched(self) -> tuple[Cohort, Cohort]:
        """The real people and the release at the variants on which distances are measured."""
        sites = np.arange(self.real.sites)
        if len(sites) > SEARCHED_SITES:
            order = self.study.rng("searched").random(len(sites))
            order += minor_frequencies(self.real) == 0
            sites = np.sort(np.argsort(order)[:SEARCHED_SITES])
        return self.real.at(sites), self.release.at(sites)

    @cached_property
    def apart(self) -> dict[str, NDArray[np.int64]]:
        """In each view, the real people's distances to their two nearest others."""
        views = (HAPLOTYPE, GENOTYPE, SHARED) if self.phased else (GENOTYPE, SHARED)
        return self.known or {view: self.search(view, self.searched[0]) for view in views}

    @cached_property
    def distances(self) -> dict[str, Distances]:
        release = self.searched[1]
        return {v: Distances(self.search(v, release)[:, 0], real) for v, real in self.apart.items()}

    def split(self, member: NDArray[np.bool_], release: Cohort) -> Lineup:
        """These people as members and holdout of another release, with no second search."""
        real, order = self.study.training, np.argsort(~member, kind="stable")
        sides = real.take(member), release, real.take(~member)
        known = {
            view: apart.reshape(real.rows, -1)[order].reshape(apart.shape)
            for view, apart in self.apart.items()
        }
        return Lineup(CohortStudy(*sides, own_split=True, seed=self.study.seed), known)

    def search(self, view: str, among: Cohort) -> NDArray[np.int64]:
        """The real people's distances to their two nearest in a cohort at the searched variants."""
        queries = rows_of(real := self.searched[0], view)
        own = len(queries) // real.rows if among is real else 0
        return nearest(queries, rows_of(among, view, True), own, view == SHARED).distances

    def by_person(self, scores: NDArray[Any]) -> NDArray[Any]:
        """The higher score of a person's haplotypes."""
        highest: NDArray[Any] = scores.reshape(self.real.rows, -1).max(axis=1)
        return highest

    def sides(self, scores: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
        return scores[: self.members], scores[self.members :]

    def row_numbers(self, people: Indices) -> list[int]:
        """Of the first few members among these people: their place in the upload, from 1."""
        members, rows = people[people < self.members][:20], self.study.training_rows
        return list(map(int, (members if rows is None else rows[members]) + 1))
