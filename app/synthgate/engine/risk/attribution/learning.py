"""When a row of the release teaches an attacker something about a real person.

A guess is right when it lies in a window around the truth, and news when fewer than half of the
training rows lie in that window too. For a category, or a missing value, the window is the value.
"""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from numba import njit
from numpy.typing import NDArray

from synthgate.engine.risk.classes import Classes, stacked
from synthgate.engine.tables.table import Table

Rows = NDArray[np.intp] | slice

NORMAL_MAD = 1.48  # a normal distribution's standard deviation, in median absolute deviations
WINDOW = 0.25
CLUSTERS = 5
SHARE_TO_LEARN = 0.05
# Pairs of a real and a matching row that are compared in one class, past which they are sampled.
# Each real row gets at least one, and rows of such large classes carry little risk.
MOST_PAIRS = 128


@dataclass(frozen=True, eq=False)
class Secret:
    """One sensitive column of stacked tables, with its values replaced by their ranks."""

    ranks: NDArray[np.intp]
    low: NDArray[np.intp]
    """For each rank, the first rank of its window."""
    high: NDArray[np.intp]
    """For each rank, the first rank past its window."""
    news: NDArray[np.bool_]

    @classmethod
    def of(cls, name: str, tables: Sequence[Table], published: bool = False) -> Self:
        """The first table is the training data."""
        column = stacked(name, tables)
        values = np.where(column.missing, np.inf, column.values)
        ranks, distinct = pd.factorize(values, sort=True)
        counts = np.bincount(ranks[: tables[0].rows], minlength=len(distinct))
        numbers = np.isfinite(distinct) & column.ordered
        reach = np.zeros(len(distinct))
        if counts[numbers].any():
            measure = _published_reach if published else _reach
            reach[numbers] = measure(distinct[numbers], counts[numbers])
        low = np.searchsorted(distinct, distinct - reach, "left")
        high = np.searchsorted(distinct, distinct + reach, "right")
        below = np.append(0, counts.cumsum())
        news = 2 * (below[high] - below[low]) < below[-1]
        return cls(ranks, low, high, np.where(numbers & published, reach > 0, news))

    def right(self, rows: NDArray[np.intp], guessed_from: NDArray[np.intp]) -> NDArray[np.bool_]:
        truth, guess = self.ranks[rows], self.ranks[guessed_from]
        return (self.low[truth] <= guess) & (guess < self.high[truth])


def _deviation(values: NDArray[np.float64], counts: NDArray[np.intp]) -> float:
    """The median absolute deviation."""
    each = np.repeat(values, counts)
    return float(np.median(np.abs(each - np.median(each)))) if len(each) else 0.0


def _reach(values: NDArray[np.float64], counts: NDArray[np.intp]) -> float:
    rest = np.arange(len(values)) != counts.argmax()
    deviation = _deviation(values, counts) or _deviation(values[rest], counts[rest])
    return WINDOW * NORMAL_MAD * deviation


def _published_reach(values: NDArray[np.float64], counts: NDArray[np.intp]) -> NDArray[np.float64]:
    """El Emam's test, p |X - Y| < 1.48 MAD, with p the share of X's k-means cluster."""
    held = values[counts > 0]
    centres = np.unique(np.quantile(held, (np.arange(CLUSTERS) + 0.5) / CLUSTERS))
    for _ in range(20):
        cluster = np.searchsorted(centres[:-1] / 2 + centres[1:] / 2, values)
        sizes = np.bincount(cluster, counts)
        centres = np.bincount(cluster, counts * values)[sizes > 0] / sizes[sizes > 0]
    shares = np.maximum(sizes[cluster], 1) / counts.sum()
    return NORMAL_MAD * _deviation(values, counts) / shares * (1 - 1e-12)  # strictly less


class Lessons:
    """What matching rows teach, on enough of the sensitive columns. With none, a match is enough.

    The release must be the last of the stacked tables, with its rows in random order. Columns that
    are only `possible` secrets can be learnt too, but do not raise the number that must be.
    """

    def __init__(
        self,
        names: Sequence[str],
        tables: Sequence[Table],
        published: bool,
        possible: Sequence[str] = (),
    ) -> None:
        self._published = published
        self._needed = math.ceil(SHARE_TO_LEARN * len(names) - 1e-9)
        self._possible = possible if names else ()
        self._names = names = [*names, *self._possible]
        rows = sum(table.rows for table in tables)
        # Each column's ranks follow on from the last one's, so that one array holds all windows.
        self._ranks = np.empty((rows, len(names)), np.int32)
        self._guesses = self._ranks[rows - tables[-1].rows :]
        windows, start = [np.empty((0, 2), np.intp)], 0
        for index, name in enumerate(names):
            secret = Secret.of(name, tables, published)
            self._ranks[:, index] = start + secret.ranks
            high = np.where(secret.news, secret.high, secret.low)
            windows.append(start + np.column_stack([secret.low, high]))
            start += len(high)
        self._windows = np.concatenate(windows).astype(np.int32)

    def chances(
        self,
        real: Classes,
        real_rows: Rows,
        release: Classes,
        release_rows: Rows,
        known: Collection[str] = (),
    ) -> NDArray[np.float64]:
        """I times R for each of the real rows, given their classes and the release rows'.

        A possible secret is none to an attacker who matches on it, as one of the `known` columns.
        """
        if not self._needed:
            return (release.sizes()[real.ids] > 0).astype(np.float64)
        truths, guesses = self._ranks[real_rows], self._guesses[release_rows]
        if told := {name for name in self._possible if name in known}:
            secret = [name not in told for name in self._names]
            truths, guesses = truths.compress(secret, axis=1), guesses.compress(secret, axis=1)
        if self._published:
            return self._any_row(real, truths, release, guesses)
        picks = np.maximum(MOST_PAIRS // np.maximum(real.sizes(), 1), 1)
        return _one_row(real.ids, truths, release.ids, guesses, picks, self._windows, self._needed)

    def _any_row(
        self, real: Classes, truths: NDArray[np.int32], release: Classes, guesses: NDArray[np.int32]
    ) -> NDArray[np.float64]:
        """As published: each column is learnt if any matching row has a right value."""
        learnt = np.zeros(len(truths), np.intp)
        span = len(self._windows)
        for truth, guess in zip(truths.T, guesses.T, strict=True):
            offered = np.append(np.sort(release.ids * span + guess), np.iinfo(np.int64).max)
            low, high = real.ids * span + self._windows[truth].T
            learnt += offered[np.searchsorted(offered, low)] < high
        return (learnt >= self._needed).astype(np.float64)


@njit(cache=True, nogil=True)
def _one_row(
    real: NDArray[np.intp],
    truths: NDArray[np.int32],
    release: NDArray[np.intp],
    guesses: NDArray[np.int32],
    picks: NDArray[np.intp],
    windows: NDArray[np.int32],
    needed: int,
) -> NDArray[np.float64]:
    """The share of each real row's matches that teach at least `needed` columns."""
    starts = np.zeros(len(picks) + 1, np.intp)
    for group in release:
        starts[group + 1] += 1
    for group in range(len(picks)):
        starts[group + 1] += starts[group]
    turn, grouped = starts.copy(), np.empty_like(guesses)
    for row, group in enumerate(release):
        for column in range(guesses.shape[1]):
            grouped[turn[group], column] = guesses[row, column]
        turn[group] += 1
    chances = np.zeros(len(real))
    for row, group in enumerate(real):
        start, end, match = starts[group], starts[group + 1], turn[group]
        tries, taught = min(picks[group], end - start), 0
        for _ in range(tries):
            match = match + 1 if match + 1 < end else start
            learnt = 0
            for column in range(truths.shape[1]):
                truth, guess = truths[row, column], grouped[match, column]
                learnt += (windows[truth, 0] <= guess) & (guess < windows[truth, 1])
            taught += learnt >= needed
        turn[group] = match  # the class's next row goes on from here, so all matches get used
        chances[row] = taught / max(tries, 1)
    return chances
