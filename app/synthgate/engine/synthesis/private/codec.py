"""Tables as small codes and back, for the marginal and the neural methods alike.

A column is a list of pieces: single values, and ranges in which values are spread evenly. A model
sees only bins of pieces, and decoding draws a piece of the bin by its weight.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from synthgate.engine.tables.table import Column, Layout, Table

Floats = NDArray[np.float64]
Codes = NDArray[np.int32]

MISSING = np.inf
MOST_LEVELS = 100


def as_numbers(column: Column) -> Floats:
    """Numbers or level codes, with `MISSING` for gaps and infinities."""
    known = np.isfinite(column.values) & ~column.missing
    return np.where(known, column.values, MISSING)


def draw(chances: Floats, group: NDArray[np.integer], rng: np.random.Generator) -> Codes:
    """For each row, an outcome by its group's line of `chances`.

    A group's draws are evenly spaced, so its counts are off by less than one, not by a root.
    """
    order = rng.permutation(len(group))
    order = order[np.argsort(group[order].astype(np.min_scalar_type(len(chances))), kind="stable")]
    ranked, sizes = group[order], np.bincount(group, minlength=len(chances))
    first = sizes.cumsum() - sizes - rng.random(len(chances))
    place = (np.arange(len(group)) - first[ranked]) / sizes[ranked]
    ends = chances.cumsum(axis=1)
    ends = ends / ends[:, -1:] + np.arange(len(chances))[:, None]
    width = chances.shape[1]
    drawn = np.empty(len(group), np.int32)
    drawn[order] = np.searchsorted(ends.ravel(), ranked + place, "right") - ranked * width
    return drawn.clip(0, width - 1)


@dataclass(frozen=True, eq=False)
class ColumnCodec:
    """One column's pieces: numbers in order, and a gap last. No two ranges overlap."""

    blank: Column
    """The column without rows: its type, style and levels."""
    low: Floats
    high: Floats
    weights: Floats
    """About how many rows each piece holds."""
    bins: NDArray[np.intp]

    @classmethod
    def of(
        cls, blank: Column, low: Floats, high: Floats, weights: Floats, most: int, least: float = 0
    ) -> Self:
        """Put numbers in `most` bins, and levels that weigh less than `least` in one."""
        if blank.ordered:
            order = np.argsort(low / 2 + high / 2, kind="stable")
            low, high, weights = low[order], high[order], weights[order]
        known = weights[low != MISSING]
        bins = _neighbours_joined(known, most) if blank.ordered else _rare_joined(known, least)
        bins = np.append(bins, bins.max(initial=-1) + 1)[: len(low)]
        return cls(blank, low, high, weights, bins)

    @property
    def size(self) -> int:
        return int(self.bins.max()) + 1

    @property
    def shares(self) -> Floats:
        return np.bincount(self.bins, self.weights) / self.weights.sum()

    def encode(self, column: Column, rng: np.random.Generator) -> Codes:
        """A number in no piece takes the nearest; any other stranger takes a random one."""
        values = as_numbers(column)
        piece = np.full(len(values), -1)
        if self.blank.ordered and len(known := np.flatnonzero(self.low != MISSING)):
            middles = self.low[known] / 2 + self.high[known] / 2
            piece = np.searchsorted(middles[1:] / 2 + middles[:-1] / 2, values)
            piece[values == MISSING] = -1
        for kind in (self.low < self.high, self.low == self.high):
            if len(among := np.flatnonzero(kind)):
                among = among[np.argsort(self.high[among], kind="stable")]
                found = among[np.searchsorted(self.high[among], values).clip(max=len(among) - 1)]
                inside = (self.low[found] <= values) & (values <= self.high[found])
                piece = np.where(inside, found, piece)
        chances = self.weights / self.weights.sum()
        piece[piece < 0] = rng.choice(len(chances), int(np.sum(piece < 0)), p=chances)
        return self.bins[piece].astype(np.int32)

    def decode(self, codes: Codes, rng: np.random.Generator) -> Column:
        piece = draw(self.weights * (self.bins == np.arange(self.size)[:, None]), codes, rng)
        low, high = self.low[piece], self.high[piece]
        if not self.blank.ordered:
            return self.blank.holding(np.where(low == MISSING, -1, low))
        wide = low < high
        # Half a step more at each end gives the end values their full share after rounding.
        half = (self.blank.style.step or 10.0**-self.blank.style.decimals) / 2
        spread = self.blank.rounded(rng.uniform(low[wide] - half, high[wide] + half))
        low[wide] = spread.clip(low[wide], high[wide])
        return self.blank.holding(np.where(low == MISSING, np.nan, low))


def _neighbours_joined(weights: Floats, most: int) -> NDArray[np.intp]:
    """Join the two lightest neighbours in turn, which leaves a point mass a bin of its own."""
    starts = np.arange(len(weights))
    while len(starts) > most:
        sums = np.add.reduceat(weights, starts)
        starts = np.delete(starts, np.argmin(sums[1:] + sums[:-1]) + 1)
    return np.searchsorted(starts, np.arange(len(weights)), "right") - 1


def _rare_joined(weights: Floats, least: float) -> NDArray[np.intp]:
    rank = np.argsort(np.argsort(-weights, kind="stable"))
    own = (weights >= least) & (rank < MOST_LEVELS - 1)
    return np.where(own, own.cumsum() - 1, own.sum())


@dataclass(frozen=True, eq=False)
class Codec:
    """The codecs of a table's columns. Codes have the shape (columns, rows)."""

    columns: tuple[ColumnCodec, ...]
    layout: Layout

    @property
    def sizes(self) -> tuple[int, ...]:
        return tuple(column.size for column in self.columns)

    def encode(self, table: Table, rng: np.random.Generator) -> Codes:
        return np.stack([column.encode(table[column.blank.name], rng) for column in self.columns])

    def decode(self, codes: Codes, rng: np.random.Generator) -> Table:
        pairs = zip(self.columns, codes, strict=True)
        return Table(tuple(column.decode(row, rng) for column, row in pairs), layout=self.layout)
