"""The rows and bins that all utility measures share."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numba import njit
from numpy.typing import NDArray

from synthgate.engine.learn.binning import Binning, Bins
from synthgate.engine.study import Study
from synthgate.engine.tables.table import Column, Table

MOST_ROWS = 100_000
MOST_COLUMNS = 200
# Numbers with more distinct values than this are cut at the real deciles.
FEW_VALUES = 25
MOST_LEVELS = 60


@dataclass(frozen=True, eq=False)
class Sample:
    """One table's rows in random order, so that its first rows are a random sample too."""

    table: Table
    people: NDArray[np.intp]
    codes: NDArray[np.uint8]
    sizes: NDArray[np.int64]

    @property
    def rows(self) -> int:
        return self.table.rows

    def head(self, rows: int) -> Self:
        codes = np.ascontiguousarray(self.codes[:, :rows])
        return type(self)(self.table.take(slice(rows)), self.people[:rows], codes, self.sizes)

    def shares(self, *columns: int) -> NDArray[np.float64]:
        """The joint distribution of the binned columns with these numbers."""
        chosen = np.array(columns)
        return _joint_shares(self.codes, self.sizes, chosen).reshape(self.sizes[chosen])


@dataclass(frozen=True, eq=False)
class Samples:
    """Real, synthetic and holdout rows, in bins learnt on the real ones."""

    study: Study
    binning: Binning
    real: Sample
    release: Sample
    holdout: Sample | None

    @classmethod
    def of(cls, study: Study, most_rows: int = MOST_ROWS) -> Self:
        rng, names = study.rng("utility"), study.compared
        if len(names) > MOST_COLUMNS:
            named = {study.roles.target, *study.roles.quasi_identifiers, *study.roles.sensitive}
            rank = rng.random(len(names)) - [name in named for name in names]
            names = [names[index] for index in np.sort(rank.argsort()[:MOST_COLUMNS])]
        binning = Binning(tuple(_coarse_bins(study.training[name]) for name in names))

        def sample(table: Table, people: NDArray[np.intp]) -> Sample:
            rows = rng.choice(table.rows, min(table.rows, most_rows), replace=False)
            chosen = table.select(names).take(rows)
            return Sample(chosen, people[rows], binning.apply(chosen), binning.counts)

        real = sample(study.training, study.training_people)
        release = sample(study.release, np.arange(study.release.rows))
        holdout = None
        if study.holdout and study.holdout.rows and all(name in study.holdout for name in names):
            holdout = sample(study.holdout, study.holdout_people)
        return cls(study, binning, real, release, holdout)

    @cached_property
    def names(self) -> list[str]:
        return self.real.table.names

    def compare(self, figure: Callable[[Sample], float]) -> dict[str, Any]:
        """A measure's `value` and `holdout`: one figure, for the release and for holdout rows."""
        holdout = float(figure(self.holdout)) if self.holdout else None
        return {"value": float(figure(self.release)), "holdout": holdout}


def total_variation(p: NDArray[np.float64], q: NDArray[np.float64]) -> float:
    return float(np.abs(p - q).sum() / 2)


def _coarse_bins(column: Column) -> Bins:
    if not column.ordered:
        return Bins.fit(column, MOST_LEVELS + 2)
    values = column.values[:: len(column.values) // MOST_ROWS + 1]
    distinct = len(np.unique(values[~np.isnan(values)]))
    return Bins.fit(column, 1 + (FEW_VALUES if distinct <= FEW_VALUES else 10))


@njit(cache=True, nogil=True)
def _joint_shares(
    codes: NDArray[np.uint8], sizes: NDArray[np.int64], columns: NDArray[np.int64]
) -> NDArray[np.float64]:
    rows, count = codes.shape[1], 1
    cells = np.zeros(rows, np.uint32)
    for column in columns:
        size, bins = np.uint32(sizes[column]), codes[column]
        count *= sizes[column]
        for row in range(rows):
            cells[row] = cells[row] * size + bins[row]
    counts = np.zeros(count, np.uint32)
    for cell in cells:
        counts[cell] += 1
    return counts / rows
