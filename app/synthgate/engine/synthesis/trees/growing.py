"""Kernels that boost the odds of a yes-or-no answer, with trees and with per-column tables.

Rows come with every no before every yes. `against` holds each row's odds against its own answer,
so its surprise is `against / (1 + against)`. In any group of rows, the surprise of the yeses over
that of the noes is the Mantel-Haenszel estimate of the factor by which the odds are still wrong.
So a histogram takes one addition per cell, and no step needs a logarithm.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

Floats = NDArray[np.float64]
MOST_NODES = 2047
# The smaller child is split first, so the stack is never deeper than log2 of the rows.
STACK = 32
EMPTY = 1e-9


@njit(cache=True, nogil=True)
def _surprises(against: Floats) -> tuple[NDArray[np.uint32], Floats]:
    """The rows whose answer is still in doubt, and every row's surprise."""
    rows, surprise, count = np.empty(len(against), np.uint32), np.empty(len(against)), 0
    for row in range(len(against)):
        surprise[row] = against[row] / (1 + against[row])
        rows[count] = row
        count += against[row] > 0
    return rows[:count], surprise


@njit(cache=True, nogil=True)
def _tally(
    bins: NDArray[np.uint8],
    offsets: NDArray[np.uint32],
    noes: int,
    rows: NDArray[np.uint32],
    surprise: Floats,
    histogram: Floats,
) -> None:
    histogram[:] = 0
    for row in rows:
        answer, amount = np.uint32(row >= noes), surprise[row]
        for column in range(bins.shape[1]):
            histogram[offsets[column] + bins[row, column], answer] += amount


@njit(cache=True, nogil=True, error_model="numpy")
def _best_cut(
    histogram: Floats,
    ordered: bool,
    no: float,
    yes: float,
    variance: float,
    order: NDArray[np.int64],
    keys: Floats,
) -> tuple[float, int]:
    """The best gain, and how many bins at the head of `order` go right to get it.

    The gain is the triangular discrimination, which is close to the deviance saved.
    """
    count, freedom = 0, 0.0
    for bin in range(1 if ordered else 0, len(histogram)):
        if histogram[bin, 0] + histogram[bin, 1] < EMPTY:
            continue
        place = count
        if not ordered:
            a, b = histogram[bin, 0] / no, histogram[bin, 1] / yes
            freedom += (a + b) / (a + b + 2 / variance)
            key = b / (a + b)
            while place and keys[place - 1] > key:
                order[place], keys[place] = order[place - 1], keys[place - 1]
                place -= 1
            keys[place] = key
        order[place] = bin
        count += 1
    missing = ordered and histogram[0, 0] + histogram[0, 1] >= EMPTY
    best, cut, with_missing = 0.0, 0, False
    per_no, per_yes = 1 / no, 1 / yes
    for side in range(1 + missing):
        a, b = side * histogram[0, 0] * per_no, side * histogram[0, 1] * per_yes
        for place in range(count):
            a += histogram[order[place], 0] * per_no
            b += histogram[order[place], 1] * per_yes
            spread = (a + b) * (2 - a - b) + EMPTY
            if (a - b) ** 2 > best * spread:
                best, cut, with_missing = (a - b) ** 2 / spread, place + 1, side == 1
    if with_missing:
        order[cut] = 0
    # Sorting levels by their own answers gains about 0.8 a level from noise alone.
    return 4 * variance * best - 0.8 * max(freedom - 2, 0), cut + with_missing


@njit(cache=True, nogil=True, error_model="numpy")
def grow_tree(
    bins: NDArray[np.uint8],
    offsets: NDArray[np.uint32],
    ordered: NDArray[np.bool_],
    noes: int,
    repeats: Floats,
    against: Floats,
    evidence: float,
    rate: float,
    deepest: int,
) -> tuple[NDArray[np.uint32], NDArray[np.uint8], Floats, int]:
    """One tree: each node's (column, first child), bins that go right and factor, and the depth.

    A leaf is its own first child. A split must gain `evidence`, counted in people: `repeats` says
    how many rows of the same person give each row's answer. A leaf with only one answer has a
    factor of 0 or infinity, so what never happens in the data never happens in the model.
    """
    rows, surprise = _surprises(against)
    spare = np.empty_like(rows)
    links = np.zeros((MOST_NODES, 2), np.uint32)
    rights = np.empty((MOST_NODES, 32), np.uint8)
    factors = np.ones(MOST_NODES)
    histograms = np.empty((STACK, offsets[-1], 2))
    stack = np.zeros((STACK, 4), np.int64)
    order, keys, chosen = np.empty(257, np.int64), np.empty(256), np.empty(257, np.int64)
    _tally(bins, offsets, noes, rows, surprise, histograms[0])
    stack[0, 2] = len(rows)
    top, nodes, depth = 0, 1, 0
    while top >= 0:
        node, start, end, level = stack[top, 0], stack[top, 1], stack[top, 2], stack[top, 3]
        histogram = histograms[top]
        links[node, 1] = node
        rights[node] = 0
        depth = max(depth, level)
        no = yes = crowd = 0.0
        yeses = 0
        for row in rows[start:end]:
            answer = row >= noes
            yes += surprise[row] * answer
            no += surprise[row] * (not answer)
            crowd += surprise[row] * repeats[row]
            yeses += answer
        best, best_column, best_cut = evidence * crowd / (no + yes), -1, 0
        variance = 0.0
        if no > 0 and yes > 0:
            ratio, of_yes, of_no = yes / no, yes / yeses, no / (end - start - yeses)
            variance = yes / max(of_yes + ratio * (1 - of_yes), 1 - of_no + ratio * of_no)
            if node == 0:
                factors[0] = ratio
        elif end > start:
            factors[node] = np.inf if yes > 0 else 0
        if level < deepest and nodes + 2 <= MOST_NODES and 4 * variance > best:
            for column in range(bins.shape[1]):
                own = histogram[offsets[column] : offsets[column + 1]]
                gain, cut = _best_cut(own, ordered[column], no, yes, variance, order, keys)
                if gain > best:
                    best, best_column, best_cut = gain, column, cut
                    order, chosen = chosen, order
        if best_column < 0:
            factor = factors[node] = factors[node] ** rate
            for row in rows[start:end]:
                against[row] *= 1 / factor if row >= noes else factor
            top -= 1
            continue

        own = histogram[offsets[best_column] : offsets[best_column + 1]]
        a = b = 0.0
        for bin in chosen[:best_cut]:
            rights[node, bin >> 3] |= 1 << (bin & 7)
            a, b = a + own[bin, 0] / no, b + own[bin, 1] / yes
        # A bin that no row here holds follows its lower neighbour, or else the heavier side.
        follows = a + b > 1
        for bin in range(len(own)):
            if own[bin, 0] + own[bin, 1] < EMPTY:
                rights[node, bin >> 3] |= follows << (bin & 7)
            if ordered[best_column]:
                follows = bin == 0 or rights[node, bin >> 3] >> (bin & 7) & 1 == 1
        middle, moved = start, 0
        for row in rows[start:end]:
            bin = bins[row, best_column]
            right = rights[node, bin >> 3] >> (bin & 7) & 1
            rows[middle] = spare[moved] = row
            middle, moved = middle + 1 - right, moved + right
        for place in range(moved):
            rows[middle + place] = spare[place]
        prior = PRIOR * evidence * crowd / (no + yes) / variance
        links[node, 0], links[node, 1] = best_column, nodes
        factors[nodes] = factors[node] * (1 - b + prior) / (1 - a + prior)
        factors[nodes + 1] = factors[node] * (b + prior) / (a + prior)
        left_smaller = middle - start < end - middle
        for right in range(2):
            slot = top + (left_smaller != right)
            stack[slot, 0], stack[slot, 3] = nodes + right, level + 1
            stack[slot, 1], stack[slot, 2] = (middle, end) if right else (start, middle)
        nodes, top = nodes + 2, top + 1
        _tally(bins, offsets, noes, rows[stack[top, 1] : stack[top, 2]], surprise, histograms[top])
        for cell in range(len(histogram)):
            histogram[cell, 0] -= histograms[top, cell, 0]
            histogram[cell, 1] -= histograms[top, cell, 1]
    return links[:nodes].copy(), rights[:nodes].copy(), factors[:nodes].copy(), depth


PRIOR = 0.05


@njit(cache=True, nogil=True, error_model="numpy")
def _level_effects(histogram: Floats, evidence: float, factors: Floats) -> bool:
    """A factor for each level, shrunk by empirical Bayes. False if noise explains them all."""
    statistic = freedom = total = 0.0
    for bin in range(len(histogram)):
        no, yes = histogram[bin, 0], histogram[bin, 1]
        statistic += 2 * (yes - no) ** 2 / (yes + no + 1)
        freedom += (yes + no) / (yes + no + 1)
        total += (yes + no) / 2
    excess = statistic - freedom - evidence * np.sqrt(freedom / 2)
    if excess <= 0:
        return False
    prior = max(total / excess, 1) * max(evidence / 3, 1)
    for bin in range(len(histogram)):
        factors[bin] = (histogram[bin, 1] + prior) / (histogram[bin, 0] + prior)
    return True


@njit(cache=True, nogil=True, error_model="numpy")
def _curve_effects(histogram: Floats, evidence: float, factors: Floats) -> bool:
    """A shift for having a value and a cubic in its rank, each term kept if it has the evidence."""
    size = len(histogram)
    weights, basis = np.empty(size), np.zeros((5, size))
    total = 0.0
    for bin in range(size):
        weights[bin] = (histogram[bin, 0] + histogram[bin, 1]) / 2
        if bin:
            basis[2, bin] = total + weights[bin] / 2
            total += weights[bin]
    basis[0, 0] = 1
    for bin in range(1, size):
        rank = 2 * basis[2, bin] / (total + EMPTY) - 1
        basis[1, bin], basis[2, bin], basis[3, bin], basis[4, bin] = 1, rank, rank**2, rank**3
    found = False
    factors[:] = 0
    for term in range(5):
        norm, slope = EMPTY, 0.0
        for bin in range(size):
            norm += weights[bin] * basis[term, bin] ** 2
            slope += (histogram[bin, 1] - histogram[bin, 0]) * basis[term, bin]
        for later in range(term + 1, 5):
            overlap = 0.0
            for bin in range(size):
                overlap += weights[bin] * basis[term, bin] * basis[later, bin]
            for bin in range(size):
                basis[later, bin] -= overlap / norm * basis[term, bin]
        statistic = slope**2 / norm
        if statistic > evidence * (1 if term < 3 else 1.5):
            found = True
            for bin in range(size):
                factors[bin] += slope / norm * basis[term, bin]
    if found:
        for bin in range(size):
            factors[bin] = np.exp(min(max(factors[bin], -2), 2))
    return found


@njit(cache=True, nogil=True, error_model="numpy")
def sweep_columns(
    bins: NDArray[np.uint8],
    offsets: NDArray[np.uint32],
    ordered: NDArray[np.bool_],
    noes: int,
    repeats: Floats,
    against: Floats,
    evidence: float,
    table: Floats,
) -> int:
    """Multiply into `table` the effect of each column alone, and count the columns that have one.

    Many effects too weak to earn a split add up to a relation that shows.
    """
    rows, surprise = _surprises(against)
    histogram, factors = np.empty((offsets[-1], 2)), np.empty(256)
    _tally(bins, offsets, noes, rows, surprise, histogram)
    crowd = total = EMPTY
    for row in rows:
        crowd, total = crowd + surprise[row] * repeats[row], total + surprise[row]
    evidence *= crowd / total
    changed = 0
    for column in range(bins.shape[1]):
        own = histogram[offsets[column] : offsets[column + 1]]
        found = True
        # Once another column has changed the odds, an effect must still show on a fresh count.
        for fresh in range(1 + (changed > 0)):
            if fresh and found:
                own[:] = 0
                for row in rows:
                    own[bins[row, column], np.uint32(row >= noes)] += surprise[row]
            if found and ordered[column]:
                found = _curve_effects(own, evidence, factors)
            elif found:
                found = _level_effects(own, evidence, factors)
        if not found:
            continue
        changed += 1
        for bin in range(len(own)):
            table[offsets[column] + bin] *= factors[bin]
            own[bin, 0], own[bin, 1] = factors[bin], 1 / factors[bin]
        for row in rows:
            against[row] *= own[bins[row, column], np.uint32(row >= noes)]
            surprise[row] = against[row] / (1 + against[row])
    return changed
