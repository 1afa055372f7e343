"""Gradient-boosted histogram trees on binned columns.

An assessment fits about ten of these models side by side. scikit-learn's own take most of a
second each and hold the GIL between nodes; these run on one thread each, without it. They share
nothing with the `trees` synthesiser on purpose: a model is blind to what its own kind misses.
"""

from dataclasses import dataclass

import numpy as np
from numba import njit
from numpy.typing import NDArray

from synthgate.engine.learn.binning import Binning

LEAVES = 24
NODES = 2 * LEAVES - 1
RATE = 0.2
RIDGE = 2.0
LEAST_HESSIAN = 2.0
# Every eighth row is kept back, to stop when that many rounds in a row have not helped on them.
VALIDATION_STEP = 8
PATIENCE = 8

Bytes = NDArray[np.uint8]
Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Flags = NDArray[np.bool_]
# A gradient and a hessian travel as one complex number, so that one addition sums both.
Sums = NDArray[np.complex128]


@dataclass(frozen=True, eq=False)
class Boosted:
    """Fitted trees. Each array is indexed by tree and node; a leaf's column is -1."""

    start: float
    column: Integers
    left: Integers
    goes_left: Flags
    value: Floats

    def score(self, codes: Bytes) -> Floats:
        """Each row's log-odds, or its predicted value for a regression."""
        rows = np.ascontiguousarray(codes.T)
        scores = np.full(len(rows), self.start)
        for tree in zip(self.column, self.left, self.goes_left, self.value, strict=True):
            _add_tree(rows, *tree, scores)
        return scores


def fit_boosted(
    codes: Bytes, binning: Binning, labels: NDArray, *, rounds: int = 60, regression: bool = False
) -> Boosted:
    """Fit 0/1 labels, or numbers, from `codes` of shape (columns, rows)."""
    rows, labels = np.ascontiguousarray(codes.T), labels.astype(np.float64)
    start = labels.mean() if regression else np.log((labels.sum() + 1) / ((1 - labels).sum() + 1))
    kept_back = np.arange(len(rows)) % VALIDATION_STEP == VALIDATION_STEP - 1
    fitted, checked, truth = rows[~kept_back], rows[kept_back], labels[kept_back]
    labels = labels[~kept_back]
    scores, checks = np.full(len(fitted), start), np.full(len(checked), start)

    offsets, ordered = np.concatenate([[0], binning.counts.cumsum()]), binning.ordered
    histograms = np.empty((NODES, offsets[-1]), np.complex128)
    column, left = np.full((rounds, NODES), -1), np.zeros((rounds, NODES), np.int64)
    goes_left, value = np.zeros((rounds, NODES, 256), np.bool_), np.zeros((rounds, NODES))
    losses = []
    for tree in zip(column, left, goes_left, value, strict=True):
        sums = _gradients(scores, labels, regression)
        _grow(fitted, sums, offsets, ordered, histograms, *tree, scores)
        _add_tree(checked, *tree, checks)
        loss = (checks - truth) ** 2 if regression else np.logaddexp(0, checks) - truth * checks
        losses.append(loss.sum())
        if len(losses) - 1 - np.argmin(losses) >= PATIENCE:
            break
    used = slice(len(losses))
    return Boosted(float(start), column[used], left[used], goes_left[used], value[used])


@njit(cache=True, nogil=True)
def _gradients(scores: Floats, labels: Floats, regression: bool) -> Sums:
    sums = np.empty(len(scores), np.complex128)
    for row in range(len(scores)):
        expected = scores[row] if regression else 1 / (1 + np.exp(-scores[row]))
        sums[row] = complex(labels[row] - expected, 1 if regression else expected * (1 - expected))
    return sums


@njit(cache=True, nogil=True)
def _add_tree(
    rows: Bytes, column: Integers, left: Integers, goes_left: Flags, value: Floats, scores: Floats
) -> None:
    for row in range(len(rows)):
        node = 0
        while column[node] >= 0:
            node = left[node] + 1 - goes_left[node, rows[row, column[node]]]
        scores[row] += value[node]


@njit(cache=True, nogil=True)
def _grow(
    rows: Bytes,
    sums: Sums,
    offsets: Integers,
    ordered: Flags,
    histograms: Sums,
    column: Integers,
    left: Integers,
    goes_left: Flags,
    value: Floats,
    scores: Floats,
) -> None:
    """Grow one tree, best leaf first, and add it to `scores`. Node n holds order[first:last]."""
    order, spare = np.arange(len(rows)), np.empty(len(rows), np.int64)
    first, last = np.zeros(NODES, np.int64), np.full(NODES, len(rows))
    gain, choice = np.zeros(NODES), np.zeros(NODES, np.int64)
    _fill(rows, sums, order, offsets, histograms[0])
    gain[0], choice[0] = _best_split(histograms[0], offsets, ordered, goes_left[0])
    nodes = 1
    while nodes < NODES:
        node = int(gain.argmax())
        if gain[node] <= 0:
            break
        gain[node], column[node], left[node] = 0, choice[node], nodes
        middle, moved = first[node], 0
        for row in order[first[node] : last[node]]:
            side = goes_left[node, rows[row, choice[node]]]
            order[middle] = spare[moved] = row
            middle, moved = middle + side, moved + 1 - side
        for index in range(moved):
            order[middle + index] = spare[index]
        first[nodes], last[nodes] = first[node], middle
        first[nodes + 1], last[nodes + 1] = middle, last[node]

        small, large = (nodes, nodes + 1) if middle - first[node] < moved else (nodes + 1, nodes)
        _fill(rows, sums, order[first[small] : last[small]], offsets, histograms[small])
        for cell in range(offsets[-1]):
            histograms[large, cell] = histograms[node, cell] - histograms[small, cell]
        for child in (small, large):
            split = _best_split(histograms[child], offsets, ordered, goes_left[child])
            gain[child], choice[child] = split
        nodes += 2

    for node in range(nodes):
        if column[node] < 0:
            total = histograms[node, : offsets[1]].sum()
            value[node] = RATE * total.real / (total.imag + RIDGE)
            for row in order[first[node] : last[node]]:
                scores[row] += value[node]


@njit(cache=True, nogil=True)
def _fill(rows: Bytes, sums: Sums, chosen: Integers, offsets: Integers, histogram: Sums) -> None:
    histogram[:] = 0
    for row in chosen:
        addend, cells = sums[row], rows[row]
        for column in range(len(cells)):
            # Unsigned, which spares numba's check for a negative index.
            histogram[np.uint64(offsets[column] + cells[column])] += addend


@njit(cache=True, nogil=True)
def _best_split(
    histogram: Sums, offsets: Integers, ordered: Flags, goes_left: Flags
) -> tuple[float, int]:
    """The best split's gain and column; `goes_left` is set for its bins."""
    total = histogram[: offsets[1]].sum()
    unsplit = total.real**2 / (total.imag + RIDGE)
    best, choice = 1e-9 + unsplit, -1
    sequence, keys = np.empty(256, np.int64), np.empty(256)
    for column in range(len(ordered)):
        bins = histogram[offsets[column] : offsets[column + 1]]
        used = 0
        for index in range(len(bins)):
            if bins[index].imag < 1e-9 and not ordered[column]:
                continue
            # Levels go in the order of their shrunken mean gradient, which holds the best split.
            key = 0.0 if ordered[column] else bins[index].real / (bins[index].imag + 5 * RIDGE)
            place = used
            while place and keys[place - 1] > key:
                keys[place], sequence[place] = keys[place - 1], sequence[place - 1]
                place -= 1
            keys[place], sequence[place] = key, index
            used += 1
        below, cut = 0j, 0
        for place in range(used - 1):
            below += bins[sequence[place]]
            above = total - below
            if min(below.imag, above.imag) >= LEAST_HESSIAN:
                fit = below.real**2 / (below.imag + RIDGE) + above.real**2 / (above.imag + RIDGE)
                if fit > best:
                    best, cut = fit, place + 1
        if cut:
            choice = column
            goes_left[:] = False
            for place in range(cut):
                goes_left[sequence[place]] = True
    return (best - unsplit if choice >= 0 else 0.0), choice
