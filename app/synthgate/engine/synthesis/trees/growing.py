"""The kernel that grows one tree on the odds of a yes-or-no answer.

Rows come with every no before every yes. `against` holds each row's odds against its own answer,
so its surprise is `against / (1 + against)`. In any group of rows, the surprise of the yeses over
that of the noes is the Mantel-Haenszel estimate of the factor by which the odds are still wrong.
So a histogram takes one addition a cell, and no step needs a logarithm.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

Floats = NDArray[np.float64]
MOST_NODES = 2047
EMPTY = 1e-9
# In people: the pull towards the parent's odds, on a leaf and on a level as levels are sorted; and
# how many must have been expected to give an answer for its absence to mean "never".
SHRINKAGE, LEVEL_SHRINKAGE = 0.9, 2.0
NEVER = 10.0
# The chi-square that each level costs a split which parts them evenly. Noise alone gains 0.6, but
# a lower price lets every strong split remember which side each rare level's few holders were on.
LEVEL_PRICE = 5.0


@njit(cache=True, nogil=True)
def in_doubt(against: Floats) -> tuple[NDArray[np.uint32], Floats]:
    """The rows whose answer is not yet certain, and every row's surprise."""
    rows, surprise, count = np.empty(len(against), np.uint32), np.empty(len(against)), 0
    for row in range(len(against)):
        surprise[row] = against[row] / (1 + against[row])
        rows[count] = row
        count += against[row] > 0
    return rows[:count], surprise


@njit(cache=True, nogil=True)
def tally(
    bins: NDArray[np.uint8],
    offsets: NDArray[np.uint32],
    noes: int,
    rows: NDArray[np.uint32],
    surprise: Floats,
    histogram: Floats,
) -> None:
    """Sum the surprise of the noes and of the yeses in each bin of each column."""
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
    count, freedom, per_no, per_yes = 0, 0.0, 1 / no, 1 / yes
    for bin in range(1 if ordered else 0, len(histogram)):
        if histogram[bin, 0] + histogram[bin, 1] < EMPTY:
            continue
        place = count
        if not ordered:
            a, b = histogram[bin, 0] * per_no, histogram[bin, 1] * per_yes
            freedom += (a + b) / (a + b + 2 / variance)
            key = (b * variance + LEVEL_SHRINKAGE) / ((a + b) * variance + 2 * LEVEL_SHRINKAGE)
            while place and keys[place - 1] > key:
                order[place], keys[place] = order[place - 1], keys[place - 1]
                place -= 1
            keys[place] = key
        order[place] = bin
        count += 1
    missing = ordered and histogram[0, 0] + histogram[0, 1] >= EMPTY
    best, cut, with_missing = 0.0, 0, 0
    price = LEVEL_PRICE * max(freedom - 2, 0) / (4 * variance)
    for side in range(1 + missing):
        a, b = side * histogram[0, 0] * per_no, side * histogram[0, 1] * per_yes
        moved = 0.0
        for place in range(count):
            own_a, own_b = histogram[order[place], 0] * per_no, histogram[order[place], 1] * per_yes
            a, b = a + own_a, b + own_b
            spread, cost = (a + b) * (2 - a - b) + EMPTY, 0.0
            if price:
                moved += (own_a + own_b) / (own_a + own_b + 2 / variance) / freedom
                root = np.sqrt(max(4 * moved * (1 - moved), 0))
                cost = price * root * np.sqrt(root)  # close to the entropy of the choice of levels
            if (a - b) ** 2 > (best + cost) * spread:
                best, cut, with_missing = (a - b) ** 2 / spread - cost, place + 1, side
    if with_missing:
        order[cut] = 0
    return 4 * variance * best, cut + with_missing


@njit(cache=True, nogil=True)
def _mark(
    histogram: Floats, ordered: bool, chosen: NDArray[np.int64], right: NDArray[np.uint8]
) -> tuple[float, float]:
    """Set a bit for each bin that goes right, and return the shares of the noes and yeses there."""
    no = yes = a = b = 0.0
    for bin in range(len(histogram)):
        no, yes = no + histogram[bin, 0], yes + histogram[bin, 1]
    for bin in chosen:
        right[bin >> 3] |= 1 << (bin & 7)
        a, b = a + histogram[bin, 0] / no, b + histogram[bin, 1] / yes
    # A bin that no row here holds follows its lower neighbour, or else the heavier side.
    follows = a + b > 1
    for bin in range(len(histogram)):
        if histogram[bin, 0] + histogram[bin, 1] < EMPTY:
            right[bin >> 3] |= follows << (bin & 7)
        if ordered:
            follows = bin == 0 or right[bin >> 3] >> (bin & 7) & 1 == 1
    return a, b


@njit(cache=True, nogil=True, error_model="numpy")
def grow_tree(
    bins: NDArray[np.uint8],
    offsets: NDArray[np.uint32],
    ordered: NDArray[np.bool_],
    noes: int,
    repeats: Floats,
    against: Floats,
    evidence: Floats,
    caution: float,
    rate: float,
    deepest: int,
) -> tuple[NDArray[np.uint32], NDArray[np.uint8], Floats, int]:
    """Each node's (column, first child), bins that go right and factor; and the tree's depth.

    Updates `against`. A leaf is its own first child. A split must gain its column's `evidence`,
    counted in people: `repeats` says how many rows of the same person are like each row. The tree
    goes `rate` of the way. A large leaf with one answer has a factor of 0 or infinity, so what
    never happens stays impossible.
    """
    rows, surprise = in_doubt(against)
    spare = np.empty_like(rows)
    links, rights = np.empty((MOST_NODES, 2), np.uint32), np.empty((MOST_NODES, 32), np.uint8)
    factors, expected = np.empty(MOST_NODES), np.empty(MOST_NODES)
    # Each waiting node's number, first row, end and level, beside its histogram.
    stack, histograms = (
        np.zeros((deepest + 2, 4), np.int64),
        np.empty((deepest + 2, offsets[-1], 2)),
    )
    order, chosen, keys = np.empty(257, np.int64), np.empty(257, np.int64), np.empty(256)
    tally(bins, offsets, noes, rows, surprise, histograms[0])
    stack[0, 2], factors[0], expected[0] = len(rows), 1, 0
    top, nodes, depth = 0, 1, 0
    while top >= 0:
        node, start, end, level = stack[top, 0], stack[top, 1], stack[top, 2], stack[top, 3]
        histogram, depth = histograms[top], max(depth, level)
        links[node, 0], links[node, 1], rights[node] = 0, node, 0
        no = yes = crowding = variance = 0.0
        yeses = 0
        for row in rows[start:end]:
            answer = row >= noes
            no, yes = no + surprise[row] * (not answer), yes + surprise[row] * answer
            crowding, yeses = crowding + surprise[row] * repeats[row], yeses + answer
        crowding /= no + yes
        if no > 0 and yes > 0:
            # The variance of the count of yeses, once the node's own odds are put right.
            ratio, of_yes, of_no = yes / no, yes / yeses, no / (end - start - yeses)
            variance = yes / max(of_yes + ratio * (1 - of_yes), 1 - of_no + ratio * of_no)
            if node == 0:
                factors[0] = ratio
        elif expected[node] >= NEVER * caution * crowding:
            factors[node] = np.inf if yes > 0 else 0

        best, best_column, best_cut = 0.0, -1, 0
        if level < deepest and nodes + 2 <= MOST_NODES and 4 * variance > evidence[0] * crowding:
            for column in range(bins.shape[1]):
                own = histogram[offsets[column] : offsets[column + 1]]
                gain, cut = _best_cut(own, ordered[column], no, yes, variance, order, keys)
                gain -= evidence[column] * crowding
                if gain > best:
                    best, best_column, best_cut = gain, column, cut
                    order, chosen = chosen, order
        if best_column < 0:
            factors[node] **= rate
            for row in rows[start:end]:
                against[row] *= 1 / factors[node] if row >= noes else factors[node]
            top -= 1
            continue

        own = histogram[offsets[best_column] : offsets[best_column + 1]]
        a, b = _mark(own, ordered[best_column], chosen[:best_cut], rights[node])
        links[node, 0], links[node, 1] = best_column, nodes
        prior = SHRINKAGE * caution * crowding / variance
        factors[nodes] = factors[node] * (1 - b + prior) / (1 - a + prior)
        factors[nodes + 1] = factors[node] * (b + prior) / (a + prior)
        expected[nodes], expected[nodes + 1] = variance * (2 - a - b), variance * (a + b)
        middle, moved = start, 0
        for row in rows[start:end]:
            bin = bins[row, best_column]
            right = rights[node, bin >> 3] >> (bin & 7) & 1
            rows[middle] = spare[moved] = row
            middle, moved = middle + 1 - right, moved + right
        for place in range(moved):
            rows[middle + place] = spare[place]
        # The smaller child is counted, and the larger keeps what is left of the parent's counts.
        for right in range(2):
            slot = top + ((middle - start < end - middle) != right)
            stack[slot, 0], stack[slot, 3] = nodes + right, level + 1
            stack[slot, 1], stack[slot, 2] = (middle, end) if right else (start, middle)
        nodes, top = nodes + 2, top + 1
        tally(bins, offsets, noes, rows[stack[top, 1] : stack[top, 2]], surprise, histograms[top])
        for cell in range(len(histogram)):
            histogram[cell, 0] -= histograms[top, cell, 0]
            histogram[cell, 1] -= histograms[top, cell, 1]
    return links[:nodes].copy(), rights[:nodes].copy(), factors[:nodes].copy(), depth
