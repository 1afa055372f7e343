"""Finds people who have several rows, where no column says whose a row is.

Such rows agree on a person's lasting traits. So do those of a household or a stratum, but they are
as often a year apart in age, or of the other sex. So columns are sought on which rows agree far
more often with the same sex and the same quasi-identifier than with either of the two changed.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from synthgate.engine.estimate import Reason, listed
from synthgate.engine.risk.classes import Classes, varying
from synthgate.engine.study import Study
from synthgate.engine.tables.suggestions.evidence import Evidence
from synthgate.engine.tables.table import Column, Table

SEARCHED_ROWS, MOST_COLUMNS, MOST_TRAITS, MOST_HALVINGS = 4_000, 100, 4, 3
# A trait that two rows share by chance more often than this says little about whose they are.
COMMON = 0.2
# Strangers can agree twice as often as expected, as in a list that was called in sorted order.
TIMES_CHANCE, LEAST_SURPRISE = 3, 6
LEAST_SHARE, FEWEST_PEOPLE = 0.02, 20


class Twins(NamedTuple):
    """Pairs of rows that agree on some columns, the trait and the sex."""

    found: float
    by_trait: float
    """As many as chance would give, to judge by the pairs with the next or another trait."""
    by_sex: float
    """The same, by the pairs of two sexes."""

    @property
    def chance(self) -> float:
        return max(self.by_trait, self.by_sex)

    @property
    def surprise(self) -> float:
        return float((self.found - self.chance) / np.sqrt(self.found + self.chance + 1))

    @property
    def derived(self) -> bool:
        """The columns give away one of the two and not the other, as an age group does."""
        lower = min(self.by_trait, self.by_sex)
        return bool(TIMES_CHANCE * lower < self.found < 2 * self.chance)


@dataclass(frozen=True, eq=False)
class Search:
    """Some rows, with one quasi-identifier, the trait, and their sex or another halving."""

    rows: NDArray[np.intp]
    ranks: NDArray[np.intp]
    ordered: bool
    sex: NDArray[np.bool_]

    @classmethod
    def of(cls, trait: Column, sex: Column) -> Self:
        """All of the rows in a run of the trait's values, so that people stay whole."""
        rows = np.flatnonzero(~trait.missing & ~sex.missing)
        _, ranks, sizes = np.unique(trait.values[rows], return_inverse=True, return_counts=True)
        away = abs(ranks - sizes.cumsum().searchsorted(len(rows) / 2))
        near = away <= max(int(np.bincount(away).cumsum().searchsorted(SEARCHED_ROWS)), 1)
        _, sexes, sizes = np.unique(sex.values[rows[near]], return_inverse=True, return_counts=True)
        first_half = sizes.cumsum() - sizes / 2 < near.sum() / 2
        return cls(rows[near], ranks[near], trait.ordered, first_half[sexes])

    def lasting(self, table: Table) -> tuple[list[str], float]:
        """The columns that best pick out twins, and the share of rows with one beyond chance."""
        columns = {column.name: Classes.of_values(column.values[self.rows]) for column in table}
        names, classes, best = [], self._everybody, self._twins(self._everybody)
        while columns:
            tried = {name: self._twins(_both(classes, each)) for name, each in columns.items()}
            columns = {name: columns[name] for name, twins in tried.items() if not twins.derived}
            name = max(columns, key=lambda name: tried[name].surprise, default=None)
            if name is None or tried[name].surprise <= best.surprise:
                break
            names.append(name)
            classes, best = _both(classes, columns.pop(name)), tried[name]
        sizes = self._cells(classes)[1].ravel()
        twins = sizes[sizes > 1]
        sure = best.surprise > LEAST_SURPRISE and best.found > TIMES_CHANCE * best.chance
        if not sure or len(twins) < FEWEST_PEOPLE:
            return names, 0.0
        return names, twins.sum() / len(self.rows) * (1 - best.chance / best.found)

    @cached_property
    def _everybody(self) -> Classes:
        return Classes(np.zeros(len(self.rows), np.intp), 1)

    @cached_property
    def _span(self) -> int:
        return int(self.ranks.max(initial=0)) + 2

    def _cells(self, classes: Classes) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """Each class and trait that occurs, in order, and its rows of either sex."""
        cells, at = np.unique(classes.ids * self._span + self.ranks, return_inverse=True)
        return cells, np.bincount(2 * at + self.sex, minlength=2 * len(cells)).reshape(-1, 2)

    def _pairs(self, classes: Classes) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """Ordered pairs within classes, by the two rows' sexes: of one trait, and of two."""
        cells, sizes = self._cells(classes)
        same = sizes.T @ sizes
        if self.ordered:
            follows = np.flatnonzero(np.diff(cells) == 1)
            other = sizes[follows].T @ sizes[follows + 1]
            other = other + other.T
        else:
            starts = np.flatnonzero(np.diff(cells // self._span, prepend=-1))
            totals = np.add.reduceat(sizes, starts)
            other = totals.T @ totals - same
        return same - np.diag(sizes.sum(axis=0)), other

    @cached_property
    def _odds(self) -> tuple[float, float]:
        """Of sharing the trait, and the sex, among pairs that cannot be one person."""
        same, other = self._pairs(self._everybody)
        return (same[0, 1] + 1) / (other[0, 1] + 1), (other.trace() + 1) / (2 * other[0, 1] + 1)

    def _twins(self, classes: Classes) -> Twins:
        (same, other), (trait_odds, sex_odds) = self._pairs(classes), self._odds
        return Twins(same.trace() / 2, other.trace() / 2 * trait_odds, same[0, 1] * sex_odds)


def revisits(study: Study) -> list[Reason]:
    """A doubt, if rows that the study takes for different people seem to be the same ones."""
    real = _one_row_each(study)
    some = real.take(study.rng("revisits").permutation(real.rows)[:SEARCHED_ROWS])
    known = varying(study.roles.quasi_identifiers, some)
    names = list(dict.fromkeys([*known, *varying(some.names[:MOST_COLUMNS], some)]))
    shared = {name: _shared_by_chance(some[name]) for name in names}
    traits = sorted((name for name in known if shared[name] < COMMON), key=shared.__getitem__)
    sexes = [name for name in names if Evidence.of(some[name]).holds_sex][:1]
    # Without the sex, whatever else could last will do, the more even its halves the better.
    possible = {*known, *(name for roles in study.possible for name in roles.quasi_identifiers)}
    others = sorted((n for n in names if n in possible), key=lambda n: abs(shared[n] - 0.5))
    for pair in product(traits[:MOST_TRAITS], sexes or others[:MOST_HALVINGS]):
        search = Search.of(real[pair[0]], real[pair[1]])
        if pair[0] != pair[1] and len(search.rows):
            lasting, share = search.lasting(real.select(n for n in names if n not in pair))
            if share >= LEAST_SHARE:
                return [_doubt([*pair, *lasting], share)]
    return []


def _one_row_each(study: Study) -> Table:
    def first_rows(table: Table, people: NDArray[np.intp]) -> Table:
        count = int(people.max(initial=-1)) + 1
        return table if count == table.rows else table.take(Classes(people, count).examples())

    real = first_rows(study.training, study.training_people)
    if study.holdout is None:
        return real
    real = real.select(name for name in real.names if name in study.holdout)
    return real.stacked(first_rows(study.holdout, study.holdout_people))


def _shared_by_chance(column: Column) -> float:
    sizes = Classes.of_values(column.values[~column.missing]).sizes()
    return float(sizes @ sizes / (sizes.sum() or 1) ** 2)


def _both(first: Classes, second: Classes) -> Classes:
    return Classes.joint((first, second), len(first.ids))


def _doubt(columns: Sequence[str], share: float) -> Reason:
    return Reason(
        check="person_id",
        message="Some people seem to have several rows that no id ties together: beyond chance, "
        f"about {share:.0%} of the real rows agree with another on {listed(columns, 8)}. The "
        "holdout then has people who were trained on, which hides what the release gives away.",
        remedy="Name the column that says whose row it is (`person_id`), adding one if need be, "
        "and split by person; or keep one row of each person. If those rows are different people, "
        "set `person_id` to false.",
    )
