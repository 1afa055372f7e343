"""A column's values in labelled groups that are fit to show: none holds only a few people."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import NDArray

from synthgate.engine.learn.binning import Bins
from synthgate.engine.tables.table import Column

# No figure describes fewer real people than this.
SMALL_CELL = 10
MOST_CELLS = 12


@dataclass(frozen=True, eq=False)
class Cells:
    """Labelled bins of one column. Bins too small to show are pooled, or left out as cell -1."""

    bins: Bins
    cell_of_bin: NDArray[np.intp]
    labels: tuple[str, ...]
    people: tuple[int, ...]
    """How many real people have a row under each label."""

    @classmethod
    def of(cls, column: Column, person: NDArray[np.intp]) -> Self:
        bins, labels = _ranges(column) if column.ordered else _levels(column)
        codes = bins.apply(column)
        people = np.array([_count(person[codes == b]) for b in range(bins.count)])
        # The missing bin is shown last.
        shown = [b for b in [*range(1, bins.count), 0] if people[b] >= SMALL_CELL and labels[b]]
        cell_of_bin = np.full(bins.count, -1)
        cell_of_bin[shown] = range(len(shown))
        labels, sizes = [labels[b] for b in shown], people[shown].tolist()
        if (others := _count(person[cell_of_bin[codes] < 0])) >= SMALL_CELL:
            cell_of_bin[cell_of_bin < 0] = len(labels)
            labels.append("(other)")
            sizes.append(others)
        return cls(bins, cell_of_bin, tuple(labels), tuple(sizes))

    def apply(self, column: Column) -> NDArray[np.intp]:
        return self.cell_of_bin[self.bins.apply(column)]

    def shares(self, column: Column) -> list[float]:
        """Shares of the rows that are shown, so that subtraction does not give the hidden ones."""
        counts = np.bincount(self.apply(column) + 1, minlength=len(self.labels) + 1)[1:]
        return [round(float(share), 4) for share in counts / (counts.sum() or 1)]


def _count(person: NDArray[np.intp]) -> int:
    seen = np.zeros(person.max(initial=0) + 1, np.bool_)
    seen[person] = True
    return int(np.count_nonzero(seen))


def _levels(column: Column) -> tuple[Bins, list[str]]:
    bins = Bins.fit(column, MOST_CELLS + 2)
    labels = ["(missing)"] + [""] * (bins.count - 1)
    for code in np.flatnonzero(bins.lookup[1:] < bins.count - 1):
        labels[bins.lookup[code + 1]] = column.levels[code].as_py()
    return bins, labels


def _ranges(column: Column) -> tuple[Bins, list[str]]:
    values = column.values[np.isfinite(column.values)]
    distinct = np.unique(values)
    if 0 < len(distinct) <= MOST_CELLS:
        bins = Bins.fit(column.holding(distinct), MOST_CELLS + 1)
        return bins, ["(missing)", *(_spelt(column, value) for value in distinct)]
    edges = _round_edges(values, column)
    cuts = [_spelt(column, edge) for edge in edges]
    middle = [f"{low} to <{high}" for low, high in pairwise(cuts)]
    labels = [f"<{cuts[0]}", *middle, f"{cuts[-1]}+"] if cuts else ["(any)"]
    bins = Bins(column.name, True, len(edges) + 2, np.nextafter(edges, -np.inf))
    return bins, ["(missing)", *labels]


def _round_edges(values: NDArray[np.float64], column: Column) -> NDArray[np.float64]:
    """Evenly spaced round numbers inside the bulk of the values, so no edge shows an extreme."""
    if len(values) <= 2 * SMALL_CELL:
        return np.empty(0)
    tail = max(SMALL_CELL, len(values) // 100)
    low, high = np.sort(values)[[tail, -tail - 1]]
    rough = max((high - low) / MOST_CELLS, 10.0**-column.style.decimals)
    steps = 10 ** np.floor(np.log10(rough)) * np.array([1, 2, 5, 10])
    step = steps[steps >= rough][0]
    return np.arange(np.floor(low / step) + 1, np.floor(high / step) + 1) * step


def _spelt(column: Column, value: float) -> str:
    if column.type in ("date", "datetime"):
        return str(np.datetime64(int(value), "D" if column.type == "date" else "s"))
    return f"{value:.10g}"
