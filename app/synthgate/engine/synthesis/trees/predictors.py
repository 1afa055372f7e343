"""A column as a predictor of later ones, and the choice of predictors for a column."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numba import njit
from numpy.typing import NDArray

from synthgate.engine.learn.binning import Bins
from synthgate.engine.synthesis.margins import Margin
from synthgate.engine.synthesis.trees.ranges import Ranges
from synthgate.engine.tables.table import Column

GROUPS = 32
MOST_PREDICTORS = 48
# On a wider table, a column's predictors come from the first columns and those just before it.
FIRST_CANDIDATES, NEAREST_CANDIDATES = 32, 160


@dataclass(frozen=True, eq=False)
class Predictor:
    bins: Bins
    groups: NDArray[np.uint8]
    """Each bin's group: coarser bins, for measuring association and balancing draws."""
    ranges: Ranges | None
    """The classes of an ordered column."""

    @classmethod
    def fit(
        cls, column: Column, people: NDArray[np.intp], smoothing: float, rng: np.random.Generator
    ) -> tuple[Self, NDArray[np.uint8]]:
        """The predictor, and each real row's bin."""
        ranges = Ranges.of(Margin.fit(column, people, rng, smoothing)) if column.ordered else None
        bins = Bins.fit(column, 256) if ranges is None else ranges.bins(column.name)
        codes, groups = bins.apply(column), np.arange(bins.count).clip(max=GROUPS - 1)
        if bins.ordered and bins.count > GROUPS:
            counts = np.bincount(codes, minlength=bins.count)[1:]
            capped = np.minimum(counts, counts.sum() / GROUPS)
            groups[1:] = 1 + (capped.cumsum() - capped / 2) * (GROUPS - 2) // capped.sum()
        return cls(bins, groups.astype(np.uint8), ranges), codes


def likeliest(groups: NDArray[np.uint8], column: int) -> list[int]:
    """The earlier columns that share the most information with this one, the most first."""
    candidates = np.arange(column)
    if column > FIRST_CANDIDATES + NEAREST_CANDIDATES:
        candidates = np.append(candidates[:FIRST_CANDIDATES], candidates[-NEAREST_CANDIDATES:])
    shared = _information(groups, column, candidates)
    return list(candidates[np.argsort(-shared, kind="stable")[:MOST_PREDICTORS]].tolist())


def profiles(
    levels: NDArray[Any], count: int, predictors: Sequence[NDArray[np.uint8]]
) -> NDArray[np.float64]:
    """Each level's shares of the predictors' groups, scaled as in correspondence analysis."""
    parts = [np.zeros((count, 1))]
    for groups in predictors:
        size = int(groups.max()) + 1
        cross = np.bincount(levels * size + groups, minlength=count * size).reshape(count, size)
        overall = (cross.sum(axis=0) + 1) / len(levels)
        shrunk = (cross + 5 * overall) / (cross.sum(axis=1, keepdims=True) + 5)
        parts.append(shrunk / np.sqrt(overall))
    return np.hstack(parts)


def side_by_side(columns: Sequence[NDArray[Any]], rows: int, dtype: type) -> NDArray[Any]:
    """Columns as a matrix that is stored row by row."""
    return np.array(columns, dtype).reshape(len(columns), rows).T.copy()


@njit(cache=True, nogil=True)
def _information(
    groups: NDArray[np.uint8], column: int, candidates: NDArray[np.int64]
) -> NDArray[np.float64]:
    """Mutual information with each candidate, less its bias and a constant, times the rows."""
    shared, cross = np.zeros(len(candidates)), np.zeros((GROUPS, GROUPS), np.int32)
    for place in range(len(candidates)):
        for row in range(groups.shape[1]):
            cross[groups[candidates[place], row], groups[column, row]] += 1
        for theirs in range(GROUPS):
            total = 0
            for own in range(GROUPS):
                count = cross[theirs, own]
                if count:
                    shared[place] += (count * np.log(count) if count > 1 else 0) - 0.6
                    total += count
                    cross[theirs, own] = 0
            if total:
                shared[place] -= total * np.log(total) - 0.6
    return shared
