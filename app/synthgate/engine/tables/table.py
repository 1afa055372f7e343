"""The typed table that the whole engine works on."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from synthgate.engine.tables.source import ColumnType

ORDERED_TYPES = frozenset({"integer", "number", "date", "datetime"})
DATE_TYPES = frozenset({"date", "datetime"})
DAY = 86_400
NO_LEVELS = pa.array([], pa.large_string())


@dataclass(frozen=True)
class Style:
    """How a column was written, so that a release is written the same way."""

    decimals: int = 0
    """The precision of an ordered column: its values are multiples of 10 ** -decimals."""
    step: float = 0
    """A coarser grain, if any: 60 for whole minutes, or the width of a band."""
    months: int = 0
    """Every date is the first day of a period of this many months, if not 0."""
    missing: str = ""
    """What stands in a cell with no value."""
    decimal_mark: str = "."
    thousands: str = ""
    places: int = 0
    """Digits always written after the decimal mark, zeros included."""
    prefix: str = ""
    suffix: str = ""
    date_format: str = ""
    utc_offset: int = 0
    """The seconds by which the column's clock is ahead of UTC."""
    stored_as: pa.DataType | None = None
    """The column's type in a typed file or a DataFrame."""
    dtype: Any = None
    """The column's pandas dtype, where it came from a DataFrame."""
    label: Any = None
    """Its label there, which need not be a string."""
    indexed: bool = False
    """It was a level of that DataFrame's index."""


@dataclass(frozen=True)
class Layout:
    """How a file was laid out, as guessed or as the caller said."""

    format: str = "dataframe"
    encoding: str | None = None
    delimiter: str | None = None
    newline: str = "\n"
    header_row: int | None = None
    sheet: str | None = None
    sheets: tuple[str, ...] = ()
    """All of a workbook's that are not empty, hidden ones included."""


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
    unread: int = 0
    """Cells of a release that are not of the real column's type, and so count as missing."""
    caption: str = ""
    """What a statistics package's file says that the column is."""

    @property
    def ordered(self) -> bool:
        return self.type in ORDERED_TYPES

    @property
    def missing(self) -> NDArray[np.bool_]:
        return np.isnan(self.values) if self.ordered else self.values < 0

    def holding(self, values: NDArray[Any]) -> Self:
        """The same column with other values."""
        return replace(self, values=values.astype(self.values.dtype, copy=False))

    def rounded(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        """Numbers moved to the nearest that this column could hold."""
        if self.style.months:
            day = DAY if self.type == "datetime" else 1
            middle = values / day + self.style.months * 15
            return period_start(middle, self.style.months) * day
        if self.style.step:
            values = np.round(values / self.style.step) * self.style.step
        return round_to(values, self.style.decimals)


def round_to(values: NDArray[np.float64], decimals: int) -> NDArray[np.float64]:
    """Like `np.round`, but a number with no room for more digits stays exactly as it is."""
    roomy = np.abs(values) < 2.0**51 / 10.0**decimals
    if roomy.all():
        return values.round(decimals) + 0.0
    return np.where(roomy, np.round(np.where(roomy, values, 0), decimals), values) + 0.0


def period_start(days: NDArray[np.float64], months: int) -> NDArray[np.float64]:
    """The first day of each date's month, quarter or year."""
    known = np.isfinite(days)
    month = np.floor(np.where(known, days, 0)).astype("M8[D]").astype("M8[M]").astype(np.int64)
    first = (month // months * months).astype("M8[M]").astype("M8[D]").astype(np.float64)
    return np.where(known, first, days)


@dataclass(frozen=True, eq=False)
class Table:
    """Columns of equal length. Derive one from another with its methods, which keep its formats."""

    columns: tuple[Column, ...]
    notices: tuple[str, ...] = ()
    """What was guessed or left out in reading, in plain words."""
    layout: Layout = Layout()
    unread: tuple[str, ...] = ()
    """The places in its file that were not read, and could hold rows of people."""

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

    def stacked(self, *others: Table) -> Self:
        """This table's rows, then those of other tables of the same job, in this one's columns."""

        def stack(column: Column) -> Column:
            parts = [column, *(other[column.name] for other in others)]
            values = np.concatenate([part.values for part in parts])
            return replace(column, values=values, levels=max((p.levels for p in parts), key=len))

        return self.holding(map(stack, self))
