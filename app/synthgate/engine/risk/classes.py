"""Equivalence classes: the rows that agree on some columns. Missing is a value like any other."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from synthgate.engine.tables.table import Column, Table


@dataclass(frozen=True, eq=False)
class Classes:
    """Each row's class, numbered from 0."""

    ids: NDArray[Any]
    count: int

    @classmethod
    def of_values(cls, values: NDArray[Any]) -> Classes:
        ids, distinct = pd.factorize(values, use_na_sentinel=False)
        return cls(ids, len(distinct))

    @classmethod
    def joint(cls, parts: Iterable[Classes], rows: int) -> Classes:
        """The classes of rows that agree on every part."""
        key, span = np.zeros(rows, np.int64), 1
        for part in parts:
            if span * part.count >= 2**63:
                dense = cls.of_values(key)
                key, span = dense.ids, dense.count
            key *= part.count
            key += part.ids
            span *= part.count
        return cls.of_values(key)

    def take(self, rows: NDArray[Any] | slice) -> Classes:
        return Classes(self.ids[rows], self.count)

    def compact(self) -> Classes:
        """The same classes in as little memory as they need, for keeping."""
        return Classes(self.ids.astype(np.min_scalar_type(-self.count - 1)), self.count)

    def sizes(self) -> NDArray[np.intp]:
        return np.bincount(self.ids, minlength=self.count)

    def examples(self) -> NDArray[np.intp]:
        """One row of each class."""
        rows = np.zeros(self.count, np.intp)
        rows[self.ids] = np.arange(len(self.ids))
        return rows


@dataclass(frozen=True, eq=False)
class Cohort:
    """A run of rows in a stack of tables, and the person that each row belongs to."""

    start: int
    people: NDArray[np.intp]

    @property
    def rows(self) -> slice:
        return slice(self.start, self.start + len(self.people))

    @cached_property
    def count(self) -> int:
        return int(self.people.max(initial=-1)) + 1

    @cached_property
    def _rows_each(self) -> NDArray[np.intp]:
        return np.bincount(self.people)

    def among(self, rows: NDArray[np.intp]) -> Cohort:
        """What is left of the cohort in a stack of only these rows, which ascend."""
        start, stop = np.searchsorted(rows, [self.start, self.rows.stop])
        return Cohort(start, Classes.of_values(self.people[rows[start:stop] - self.start]).ids)

    def sizes(self, classes: Classes) -> NDArray[np.intp]:
        """How many of these people have a row in each class."""
        ids = classes.ids[self.rows]
        if self.count < len(ids):
            ids = pd.unique(self.people * classes.count + ids) % classes.count
        return np.bincount(ids, minlength=classes.count)

    def per_person(self, values: NDArray[Any]) -> NDArray[np.float64]:
        """Each person's mean over their rows."""
        return np.bincount(self.people, values) / self._rows_each

    def mean(self, values: NDArray[Any]) -> float:
        """The mean over people of a figure for each row."""
        return float((self.per_person(values) if self.count < len(values) else values).mean())


def stacked(name: str, tables: Iterable[Table]) -> Column:
    """One column of several tables, end to end."""
    first, *others = (table.select([name]) for table in tables)
    return first.stacked(*others)[name]


def rounded_like(real: Table, release: Table) -> Table:
    """The release's numbers at the real precision, so that noise below it hides no match."""
    return release.holding(
        column.holding(real[column.name].rounded(column.values)) if column.ordered else column
        for column in release
    )


def varying(names: Iterable[str], real: Table, *others: Table) -> list[str]:
    """Those columns that every table has and that tell some real rows from others."""

    def varies(column: Column) -> bool:
        first = np.broadcast_to(column.values[:1], column.values.shape)
        return not np.array_equal(column.values, first, equal_nan=column.ordered)

    present = (name for name in names if all(name in table for table in (real, *others)))
    return [name for name in present if varies(real[name])]
