"""The real people of a study, and how many of the population each of them could be taken for."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray

from synthgate.engine.risk.attribution.pitman_yor import Fit
from synthgate.engine.risk.classes import Classes, Cohort, stacked
from synthgate.engine.study import Study
from synthgate.engine.tables.people import people
from synthgate.engine.tables.table import Column, Table

Basis = Literal["counted", "estimated", "assumed"]


@dataclass(frozen=True, eq=False)
class RealRows:
    """Training, holdout and population rows, end to end."""

    tables: tuple[Table, ...]
    training: Cohort
    holdout: Cohort
    population: Cohort | None
    """Everybody, where they can be counted."""
    sampled: float
    """n/N."""
    basis: Basis

    @classmethod
    def of(cls, study: Study, names: Iterable[str]) -> Self:
        """A holdout that lacks one of the named columns is left out."""
        tables, training = [study.training], Cohort(0, study.training_people)
        holdout = Cohort(training.rows.stop, np.arange(0))
        if study.holdout and study.holdout.rows and all(name in study.holdout for name in names):
            tables.append(study.holdout)
            holdout = Cohort(training.rows.stop, study.holdout_people)
        basis: Basis = "estimated"
        population = None
        if study.population is not None:
            tables.append(study.population)
            basis = "counted"
            population = Cohort(holdout.rows.stop, people(study.population, study.roles.person_id))
        elif study.population_assumed:
            basis = "assumed"
            population = Cohort(0, np.append(training.people, training.count + holdout.people))
        sampled = min(training.count / study.people_in_population, 1)
        return cls(tuple(tables), training, holdout, population, sampled, basis)

    def changed(self, change: Callable[[Table], Table]) -> Self:
        return replace(self, tables=tuple(map(change, self.tables)))

    def among(self, rows: NDArray[np.intp]) -> Self:
        """The cohorts in a stack of only these rows."""
        training, holdout = self.training.among(rows), self.holdout.among(rows)
        population = self.population and self.population.among(rows)
        return replace(self, tables=(), training=training, holdout=holdout, population=population)

    @property
    def rows(self) -> int:
        return max(self.holdout.rows.stop, self.population.rows.stop if self.population else 0)

    def column(self, name: str, *after: Table) -> Column:
        return stacked(name, (*self.tables, *after))


class Crowds:
    """For each class, its f people in the training data and its F people in the population."""

    def __init__(self, real: RealRows, classes: Classes) -> None:
        self._real, self._classes = real, classes
        self.sampled = real.sampled
        self._sample = real.training.sizes(classes)
        self._counted = real.population.sizes(classes) if real.population else None
        # A person with rows in several classes counts in each, in the sample and out of it.
        members = self._sample.sum() / self.sampled
        self._fit = None if real.population else Fit(self._sample, members)

    @property
    def classes(self) -> int:
        """How many classes hold training people."""
        return int(np.count_nonzero(self._sample))

    def sizes(self, cohort: Cohort) -> NDArray[np.intp]:
        """f for each row. A person from the holdout counts as if they alone had joined."""
        return self._sample[self._classes.ids[cohort.rows]] + (cohort is self._real.holdout)

    def risks(self, cohort: Cohort) -> NDArray[np.float64]:
        """1/F for each row, or its expected value."""
        if self._fit:
            return self._fit.best.risk(self.sizes(cohort))
        assert self._counted is not None
        # A population table that misses some real people cannot make a class smaller than f.
        return 1 / np.maximum(self._counted[self._classes.ids[cohort.rows]], self.sizes(cohort))

    def bounds(
        self, cohort: Cohort, confidence: float, release: Classes | None = None
    ) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """The least and the most that `risks` could be. Counts leave no doubt.

        With a release, they are for the rows that it matches, some of them by chance.
        """
        risks = self.risks(cohort)
        if self._fit is None:
            return risks, risks
        sizes, (safest, riskiest) = self.sizes(cohort), self._fit.extremes(confidence)
        low, high = safest.risk(sizes), riskiest.risk(sizes)
        if release is not None:
            matched = low[release.sizes()[self._classes.ids[cohort.rows]] > 0].sum()
            too_much = safest.overstatement(sizes, len(release.ids)).sum()
            low *= 1 - too_much / matched if matched > too_much else 0
        return np.minimum(low, risks), np.maximum(high, risks)
