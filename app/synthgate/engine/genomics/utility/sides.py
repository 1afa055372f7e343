"""The cohorts that a measure compares, and the statistics that several measures share."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from synthgate.engine.genomics import statistics
from synthgate.engine.genomics.bits import Floats, Indices
from synthgate.engine.genomics.cohort import Cohort
from synthgate.engine.genomics.findings import (
    Grid,
)
from synthgate.engine.genomics.statistics import Axes, common_sites
from synthgate.engine.utility.measure import NotApplicable

LD_RUNS, LD_RUN = 6, 256


@dataclass(frozen=True, eq=False)
class Sides:
    """The training people, the release and, if there is one, the holdout."""

    cohorts: list[Cohort]

    @cached_property
    def axes(self) -> Axes:
        return Axes.of(self.cohorts[0])

    @cached_property
    def places(self) -> list[Floats]:
        if len(self.axes.explained) < 2:
            raise NotApplicable("Too few people or common variants for principal components.")
        return self.each(self.axes.place)

    @cached_property
    def linked(self) -> Indices:
        """Runs of neighbouring common variants, so that near pairs count as well as far ones."""
        sites = common_sites(self.cohorts[0])
        if len(sites) < 3:
            raise NotApplicable("Too few common variants for linkage disequilibrium.")
        starts = np.linspace(0, max(len(sites) - LD_RUN, 0), LD_RUNS).astype(np.intp)
        return sites[np.unique(np.minimum(starts[:, None] + np.arange(LD_RUN), len(sites) - 1))]

    @cached_property
    def pairs(self) -> tuple[Indices, ...]:
        return np.triu_indices(len(self.linked), 1)

    @cached_property
    def ld(self) -> list[Floats]:
        return self.each(lambda cohort: statistics.r_squared(cohort, self.linked)[self.pairs])

    def each(self, statistic: Callable[[Cohort], Any]) -> list[Any]:
        return [statistic(cohort) for cohort in self.cohorts]


def compared(figures: list[Any], gap: Callable[[Any, Any], Any]) -> dict[str, Any]:
    """How far the release is from the training people, and how far the holdout is."""
    gaps = (gap(figures[0], other) for other in figures[1:])
    names = ("value", "holdout")
    return {n: None if g is None else float(g) for n, g in zip(names, gaps, strict=False)}


def as_grid(shares: Floats) -> Grid:
    return tuple(map(tuple, shares.round(7).tolist()))
