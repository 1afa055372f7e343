"""The typed table that the whole engine works on."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

ColumnType = Literal["integer", "number", "boolean", "date", "datetime", "category", "text"]
ORDERED_TYPES = frozenset({"integer", "number", "date", "datetime"})
NO_LEVELS = pa.array([], pa.large_string())


@dataclass(frozen=True)
class Style:
    """How a column was written, so that a release is written the same way."""

    decimals: int = 0
    """The precision of an ordered column: its values are multiples of 10 ** -decimals."""


@dataclass(frozen=True, eq=False)
class Column:
    """One column, as numbers or as codes.

    An ordered column holds float64, with NaN for missing; dates are days and datetimes seconds
    since 1970. Any other holds int32 codes into `levels`, with -1 for missing. Within one job a
    code means the same value in every table, though one table's `levels` may run on further.
    """

    name: str
    type: ColumnType
    values: NDArray[Any]
    levels: pa.Array = field(default_factory=lambda: NO_LEVELS)
    style: Style = Style()

    @property
    def ordered(self) -> bool:
        return self.type in ORDERED_TYPES

    @property
    def missing(self) -> NDArray[np.bool_]:
        return np.isnan(self.values) if self.ordered else self.values < 0

    def holding(self, values: NDArray[Any]) -> Self:
        """The same column with other values."""
        return replace(self, values=values.astype(self.values.dtype, copy=False))


@dataclass(frozen=True, eq=False)
class Table:
    """Columns of equal length. Derive one from another with its methods, which keep its formats."""

    columns: tuple[Column, ...]
    notices: tuple[str, ...] = ()
    """What was guessed or left out in reading, in plain words."""

    @cached_property
    def _by_name(self) -> dict[str, Column]:
        return {column.name: column for column in self.columns}

    @property
    def names(self) -> list[str]:
        return list(self._by_name)

    @property
    def rows(self) -> int:
        return len(self.columns[0].values) if self.columns else 0

    def __getitem__(self, name: str) -> Column:
        return self._by_name[name]

    def __contains__(self, name: str) -> bool:
        return name in self._by_name

    def __iter__(self) -> Iterator[Column]:
        return iter(self.columns)

    def holding(self, columns: Iterable[Column]) -> Self:
        """The same table with other columns."""
        return replace(self, columns=tuple(columns))

    def select(self, names: Iterable[str]) -> Self:
        return self.holding(self[name] for name in names)

    def take(self, rows: NDArray[Any] | slice) -> Self:
        """The rows given by numbers, a mask or a slice."""
        return self.holding(column.holding(column.values[rows]) for column in self)

    def stacked(self, *others: "Table") -> Self:
        """This table's rows, then those of other tables of the same job, in this one's columns."""

        def stack(column: Column) -> Column:
            parts = [column, *(other[column.name] for other in others)]
            values = np.concatenate([part.values for part in parts])
            return replace(column, values=values, levels=max((p.levels for p in parts), key=len))

        return self.holding(map(stack, self))
