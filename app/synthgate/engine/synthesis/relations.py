"""Relations between columns that hold in every row, and how to mend a row that breaks one."""

from dataclasses import dataclass
from itertools import combinations
from typing import Any, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from synthgate.engine.synthesis.rarity import FEW
from synthgate.engine.synthesis.rules import Combination, Order, Range, Rule, Sum
from synthgate.engine.tables.people import holders
from synthgate.engine.tables.table import DAY, Column, Table
from synthgate.errors import InputError

Columns = dict[str, Column]
Flags = NDArray[np.bool_]


class Relation(Protocol):
    @property
    def note(self) -> str:
        """What holds, in plain words."""

    def broken(self, columns: Columns) -> Flags:
        """The rows in which it does not hold."""

    def mend(self, columns: Columns, rows: Flags, rng: np.random.Generator) -> None:
        """Replace columns so that it holds in these rows, as far as a small change can do that."""


def _put(columns: Columns, name: str, rows: Flags, values: NDArray[Any]) -> None:
    column = columns[name]
    changed = column.values.copy()
    changed[rows] = values
    columns[name] = column.holding(changed)


def comparable(column: Column) -> NDArray[Any]:
    """A column's values, with missing ones equal to each other."""
    return np.where(column.missing, -np.inf, column.values) if column.ordered else column.values


@dataclass(frozen=True)
class Before:
    """One column is at most another."""

    lower: str
    upper: str
    gap: float = 0
    """The gap that a mended row gets."""
    move_lower: bool = False

    @property
    def note(self) -> str:
        return f"{self.lower} is never above {self.upper}"

    def broken(self, columns: Columns) -> Flags:
        return columns[self.lower].values > columns[self.upper].values

    def mend(self, columns: Columns, rows: Flags, rng: np.random.Generator) -> None:
        moved, fixed = (self.lower, self.upper) if self.move_lower else (self.upper, self.lower)
        values = columns[fixed].values[rows] + (-self.gap if self.move_lower else self.gap)
        _put(columns, moved, rows, columns[moved].rounded(values))


@dataclass(frozen=True)
class Total:
    """One column is the sum of others."""

    parts: tuple[str, ...]
    total: str

    @property
    def note(self) -> str:
        return f"{self.total} is the sum of {', '.join(self.parts)}"

    def _sum(self, columns: Columns) -> NDArray[np.float64]:
        return columns[self.total].rounded(np.sum([columns[n].values for n in self.parts], axis=0))

    def broken(self, columns: Columns) -> Flags:
        total = columns[self.total].values
        return np.abs(self._sum(columns) - total) > 1e-12 * np.abs(total)

    def mend(self, columns: Columns, rows: Flags, rng: np.random.Generator) -> None:
        _put(columns, self.total, rows, self._sum(columns)[rows])


@dataclass(frozen=True)
class Within:
    """A column lies in a range. Such a row is drawn again: clipping would pile rows on a bound."""

    rule: Range

    @property
    def note(self) -> str:
        return f"{self.rule.column} lies in its range"

    def broken(self, columns: Columns) -> Flags:
        column = columns[self.rule.column]
        values = column.values * DAY if column.type == "date" else column.values
        return (values < self.rule.bounds[0]) | (values > self.rule.bounds[1])

    def mend(self, columns: Columns, rows: Flags, rng: np.random.Generator) -> None:
        pass


@dataclass(frozen=True, eq=False)
class Lookup:
    """One column's value fixes another's, as a code does its label or a town its region."""

    key: str
    dependent: str
    keys: NDArray[Any]
    """The key's common values, in order."""
    values: NDArray[Any]

    @property
    def note(self) -> str:
        return f"{self.key} decides {self.dependent}"

    def _found(self, columns: Columns) -> tuple[Flags, Column]:
        key = comparable(columns[self.key])
        place = self.keys.searchsorted(key).clip(max=len(self.keys) - 1)
        return self.keys[place] == key, columns[self.dependent].holding(self.values[place])

    def broken(self, columns: Columns) -> Flags:
        known, due = self._found(columns)
        return known & (comparable(due) != comparable(columns[self.dependent]))

    def mend(self, columns: Columns, rows: Flags, rng: np.random.Generator) -> None:
        _put(columns, self.dependent, rows, self._found(columns)[1].values[rows])


@dataclass(frozen=True, eq=False)
class Bands:
    """One column names the band that another lies in, as an age group does."""

    key: str
    dependent: str
    edges: NDArray[np.float64]
    values: NDArray[Any]

    @property
    def note(self) -> str:
        return f"{self.dependent} is a banding of {self.key}"

    def broken(self, columns: Columns) -> Flags:
        key, dependent = columns[self.key], columns[self.dependent]
        due = self.values[self.edges.searchsorted(key.values)]
        return ~(key.missing | dependent.missing) & (due != dependent.values)

    def mend(self, columns: Columns, rows: Flags, rng: np.random.Generator) -> None:
        bands = self.edges.searchsorted(columns[self.key].values[rows])
        _put(columns, self.dependent, rows, self.values[bands])


@dataclass(frozen=True, eq=False)
class Combinations:
    """Columns take only the combinations that several real people have."""

    allowed: Table
    """Each such combination once."""
    weights: NDArray[np.intp]

    @classmethod
    def fit(cls, real: Table, people: NDArray[np.intp]) -> Self:
        cells = _prefixes(real)[-1]
        held = holders(cells, people)
        common = held >= FEW
        if not common.any():
            raise InputError(
                "bad_rule",
                f"No combination of {', '.join(real.names)} is held by {FEW} people, so keeping "
                "to the real ones would disclose them. Name fewer columns, or coarsen them.",
            )
        return cls(real.take(np.unique(cells, return_index=True)[1][common]), held[common])

    @property
    def note(self) -> str:
        return f"{', '.join(self.allowed.names)} take only real combinations"

    def _cells(self, columns: Columns) -> list[list[NDArray[np.intp]]]:
        both = self.allowed.stacked(Table(tuple(columns[name] for name in self.allowed.names)))
        return [np.split(cells, [self.allowed.rows]) for cells in _prefixes(both)]

    def broken(self, columns: Columns) -> Flags:
        allowed, own = self._cells(columns)[-1]
        return ~np.isin(own, allowed)

    def mend(self, columns: Columns, rows: Flags, rng: np.random.Generator) -> None:
        """Draw a combination from those that share the most leading columns with the row's own."""
        first, last = np.zeros(rows.sum(), np.intp), np.full(rows.sum(), self.allowed.rows)
        for allowed, own in self._cells(columns):
            start, end = allowed.searchsorted(own[rows]), allowed.searchsorted(own[rows], "right")
            first, last = np.where(start < end, (start, end), (first, last))
        before = np.append(0, self.weights.cumsum())
        drawn = before.searchsorted(rng.integers(before[first], before[last]), "right") - 1
        for column in self.allowed:
            _put(columns, column.name, rows, column.values[drawn])


def _prefixes(table: Table) -> list[NDArray[np.intp]]:
    """Each row's rank among the distinct values of the first column, the first two, and so on."""
    cells = [np.zeros(table.rows, np.intp)]
    for column in table:
        values, own = np.unique(comparable(column), return_inverse=True)
        cells.append(np.unique(cells[-1] * len(values) + own, return_inverse=True)[1])
    return cells[1:]


def declared(rule: Rule, real: Table, people: NDArray[np.intp]) -> list[Relation]:
    """A user's rule as relations. Only a combination looks at the real rows."""
    match rule:
        case Order():
            return [Before(*pair) for pair in combinations(rule.columns, 2)]
        case Sum():
            return [Total(rule.columns, rule.total)]
        case Range():
            return [Within(rule)]
        case Combination():
            return [Combinations.fit(real.select(rule.columns), people)]
