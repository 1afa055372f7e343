"""The statistics of population genetics, on one cohort or between two."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse.linalg import svds

from synthgate.engine.genomics.bits import Floats, Indices
from synthgate.engine.genomics.cohort import Cohort

COMMON = 0.01
COMPONENTS, COMPONENT_SITES, PEOPLE_AT_ONCE = 10, 5000, 4000
# A component stands for ancestry when it explains this many times what the last one does.
STANDS_OUT = 1.3


def minor_frequencies(cohort: Cohort) -> Floats:
    return np.minimum(cohort.counts, cohort.called - cohort.counts) / np.maximum(cohort.called, 1)


def common_sites(cohort: Cohort) -> Indices:
    return np.flatnonzero(minor_frequencies(cohort) >= COMMON)


def spread(items: Indices, most: int) -> Indices:
    """At most this many of them, evenly spaced."""
    return items[np.linspace(0, len(items) - 1, min(len(items), most)).astype(np.intp)]


def missing_shares(cohort: Cohort) -> Floats:
    """For each person, the share of their alleles that were not called."""
    if cohort.missing is None:
        return np.zeros(cohort.rows)
    return np.bitwise_count(cohort.missing).sum(axis=(1, 2)) / (2 * cohort.sites)


def heterozygosity(cohort: Cohort) -> Floats:
    """For each person, the share of their called variants at which their two alleles differ."""
    differ, called = cohort.alleles[:, 0] ^ cohort.alleles[:, 1], np.full(cohort.rows, cohort.sites)
    if cohort.missing is not None:
        lost = cohort.missing[:, 0] | cohort.missing[:, 1]
        differ, called = differ & ~lost, called - np.bitwise_count(lost).sum(axis=1, dtype=np.int64)
    return np.bitwise_count(differ).sum(axis=1) / np.maximum(called, 1)


def hudson_fst(first: Cohort, second: Cohort) -> float | None:
    """Hudson's estimator as a ratio of sums (Bhatia and others 2013). None if nothing varies."""
    known = (first.called > 1) & (second.called > 1)
    (p, n), (q, m) = ((c.frequencies[known], c.called[known]) for c in (first, second))
    between = (p * (1 - q) + q * (1 - p)).sum()
    within = (p * (1 - p) * n / (n - 1) + q * (1 - q) * m / (m - 1)).sum()
    return float(1 - within / between) if between else None


def pairwise_distances(cohort: Cohort) -> Floats:
    """For each pair of people, the share of alleles in which they differ."""
    rows = cohort.genotypes.reshape(cohort.rows, -1)
    counts = [np.bitwise_count(row ^ rows[n:]).sum(axis=1) for n, row in enumerate(rows, 1)]
    return np.concatenate(counts) / (2 * cohort.sites)


def r_squared(cohort: Cohort, sites: Indices) -> NDArray[np.float32]:
    """The squared correlation of dosages between these variants; 0 where one does not vary."""
    products = np.zeros((len(sites), len(sites)), np.float32)
    part = cohort.at(sites)
    mean = 2 * part.frequencies.astype(np.float32)
    for start in range(0, cohort.rows, PEOPLE_AT_ONCE):
        centred = part.take(slice(start, start + PEOPLE_AT_ONCE)).dosages() - mean
        products += centred.T @ centred
    variance = np.maximum(products.diagonal(), 1e-6)
    return np.minimum(products**2 / variance / variance[:, None], 1)


@dataclass(frozen=True, eq=False)
class Axes:
    """Principal components of common variants, scaled as Patterson, Price and Reich (2006) do."""

    sites: Indices
    mean: Floats
    loadings: Floats
    explained: Floats

    @classmethod
    def of(cls, cohort: Cohort) -> Self:
        sites = spread(common_sites(cohort), COMPONENT_SITES)
        people = spread(np.arange(cohort.rows), PEOPLE_AT_ONCE)
        count = min(COMPONENTS, len(sites) - 1, len(people) - 1)
        if count < 1:
            return cls(np.arange(1), np.zeros(1), np.zeros((1, 0)), np.zeros(0))
        scaled = cohort.take(people).dosages(sites)
        mean = 2 * cohort.frequencies[sites].astype(np.float32)
        scale = np.sqrt(mean / 2 * (1 - mean / 2))
        scaled -= mean
        scaled /= scale
        if not scaled.any():
            return cls(sites, mean, np.zeros((len(sites), 0)), np.zeros(0))
        _, sizes, axes = svds(scaled, count, tol=1e-3, rng=np.random.default_rng(0))
        order = np.argsort(-sizes)
        total = np.einsum("ij,ij->i", scaled, scaled).sum()
        return cls(sites, mean, axes[order].T / scale[:, None], sizes[order] ** 2 / total)

    def of_ancestry(self) -> Self:
        """The components that stand out from the noise."""
        kept = self.explained > STANDS_OUT * self.explained.min(initial=1)
        return replace(self, loadings=self.loadings[:, kept], explained=self.explained[kept])

    def place(self, cohort: Cohort) -> Floats:
        """Each person's coordinates."""
        parts = (slice(n, n + PEOPLE_AT_ONCE) for n in range(0, cohort.rows, PEOPLE_AT_ONCE))
        centred = (cohort.take(part).dosages(self.sites) - self.mean for part in parts)
        return np.concatenate([dosages @ self.loadings for dosages in centred]).astype(np.float64)
