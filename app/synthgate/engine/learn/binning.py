"""Tables as bytes: every column cut into at most 256 bins, learnt on real rows."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from synthgate.engine.tables.table import Column, Table

# Quantiles of this many rows place the edges closely enough.
EDGE_ROWS = 100_000


@dataclass(frozen=True, eq=False)
class Bins:
    """One column's bins. Bin 0 is missing."""

    name: str
    ordered: bool
    count: int
    lookup: NDArray[Any]
    """Ordered: the upper edge of each bin but the last. Otherwise: the bin of each code plus 1."""

    @classmethod
    def fit(cls, column: Column, most: int) -> Self:
        """At most `most` bins: quantiles, or the commonest levels and one bin for the rest."""
        if column.ordered:
            edges = _edges(column.values[:: len(column.values) // EDGE_ROWS + 1], most - 1)
            return cls(column.name, True, len(edges) + 2, edges)
        counts = np.bincount(column.values + 1, minlength=1)[1:]
        kept = np.argsort(-counts, kind="stable")[: min(most - 2, np.count_nonzero(counts))]
        lookup = np.full(len(counts) + 2, len(kept) + 1, np.uint8)
        lookup[0] = 0
        lookup[kept + 1] = np.arange(1, len(kept) + 1)
        return cls(column.name, False, len(kept) + 2, lookup)

    def apply(self, column: Column) -> NDArray[np.uint8]:
        if not self.ordered:
            return self.lookup.take(column.values + 1, mode="clip")
        codes = (np.searchsorted(self.lookup, column.values) + 1).astype(np.uint8)
        codes[column.missing] = 0
        return codes


def _edges(values: NDArray[np.float64], most: int) -> NDArray[np.float64]:
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    if len(distinct) > most:
        # A point mass counts as one bin's worth, which leaves the other bins for the other values.
        cumulative = np.minimum(counts, counts.sum() / most).cumsum()
        ends = np.unique(np.searchsorted(cumulative, np.arange(1, most) * cumulative[-1] / most))
        ends = ends[ends < len(distinct) - 1]
    else:
        ends = np.arange(max(len(distinct) - 1, 0))
    return distinct[ends] / 2 + distinct[ends + 1] / 2


@dataclass(frozen=True, eq=False)
class Binning:
    """The bins of several columns."""

    columns: tuple[Bins, ...]

    @classmethod
    def fit(cls, table: Table, most: int = 256) -> Self:
        return cls(tuple(Bins.fit(column, most) for column in table))

    @property
    def counts(self) -> NDArray[np.int64]:
        return np.array([bins.count for bins in self.columns], np.int64)

    @property
    def ordered(self) -> NDArray[np.bool_]:
        return np.array([bins.ordered for bins in self.columns], np.bool_)

    def apply(self, table: Table) -> NDArray[np.uint8]:
        """The table's bins, with shape (columns, rows)."""
        codes = np.empty((len(self.columns), table.rows), np.uint8)
        for row, bins in zip(codes, self.columns, strict=True):
            row[:] = bins.apply(table[bins.name])
        return codes
