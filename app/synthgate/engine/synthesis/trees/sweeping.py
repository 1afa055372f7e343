"""The kernel that adds each column's own effect to the odds of a yes-or-no answer.

On a wide table, many effects too weak to earn a split add up to a relation that shows. Rows and
histograms are as in `growing`.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from synthgate.engine.synthesis.trees.growing import EMPTY, Floats, in_doubt, tally

# Having a value, then the first three powers of its rank, after a constant.
TERMS = 5
# The further evidence that an ordered column needs to have effects value by value, as codes do.
ROUGHNESS = 30


@njit(cache=True, nogil=True, error_model="numpy")
def _level_effects(histogram: Floats, evidence: float, factors: Floats) -> bool:
    """A factor for each level, shrunk as by DerSimonian and Laird. False if noise explains all."""
    statistic = freedom = squares = 0.0
    total = EMPTY
    for bin in range(len(histogram)):
        no, yes = histogram[bin, 0], histogram[bin, 1]
        statistic += 2 * (yes - no) ** 2 / (yes + no + 1)
        freedom += (yes + no) / (yes + no + 2)
        total, squares = total + (yes + no) / 2, squares + (yes + no) ** 2 / 4
    freedom = max(freedom - 1, 1)
    excess = statistic - freedom - evidence * np.sqrt(freedom / 8)
    if excess <= 0:
        return False
    prior = max((total - squares / total) / excess, evidence / 4, 1)
    for bin in range(len(histogram)):
        factors[bin] *= (histogram[bin, 1] + prior) / (histogram[bin, 0] + prior)
    return True


@njit(cache=True, nogil=True, error_model="numpy")
def _curve_effects(histogram: Floats, evidence: float, factors: Floats, basis: Floats) -> bool:
    """A smooth factor for each bin of an ordered column, from the terms that have the evidence.

    Leaves in `histogram` what the curve does not explain.
    """
    size, total, weights = len(histogram), EMPTY, basis[TERMS]
    for bin in range(size):
        weights[bin] = (histogram[bin, 0] + histogram[bin, 1]) / 2
        total += weights[bin] * (bin > 0)
    below = -weights[0]
    for bin in range(size):
        rank, below = (2 * below + weights[bin]) / total - 1, below + weights[bin]
        basis[0, bin], basis[1, bin], factors[bin] = 1, bin > 0, 0
        for term in range(2, TERMS):
            basis[term, bin] = basis[term - 1, bin] * rank
    found = False
    for term in range(TERMS):
        norm, slope = EMPTY, 0.0
        for bin in range(size):
            norm += weights[bin] * basis[term, bin] ** 2
            slope += (histogram[bin, 1] - histogram[bin, 0]) * basis[term, bin]
        for later in range(term + 1, TERMS):
            overlap = 0.0
            for bin in range(size):
                overlap += weights[bin] * basis[term, bin] * basis[later, bin]
            overlap /= norm
            for bin in range(size):
                basis[later, bin] -= overlap * basis[term, bin]
        statistic = slope**2 / norm
        if norm > 1e-3 and statistic > evidence * (1 if term < 3 else 1.5):
            found, step = True, slope / norm * (1 - evidence / statistic / 2)
            for bin in range(size):
                factors[bin] += step * basis[term, bin]
    for bin in range(size):
        root = np.exp(min(max(factors[bin] / 2, -1), 1)) if found else 1.0
        factors[bin] = root * root
        histogram[bin, 0], histogram[bin, 1] = histogram[bin, 0] * root, histogram[bin, 1] / root
    return found


@njit(cache=True, nogil=True, error_model="numpy")
def sweep_columns(
    bins: NDArray[np.uint8],
    offsets: NDArray[np.uint32],
    ordered: NDArray[np.bool_],
    noes: int,
    repeats: Floats,
    against: Floats,
    evidence: Floats,
    table: Floats,
    used: NDArray[np.bool_],
) -> int:
    """Multiply each column's factors into `table` and `against`; count and mark those with any."""
    rows, surprise = in_doubt(against)
    histogram = np.empty((offsets[-1], 2))
    factors, basis = np.empty(256), np.empty((TERMS + 1, 256))
    tally(bins, offsets, noes, rows, surprise, histogram)
    crowd = total = EMPTY
    for row in rows:
        crowd, total = crowd + surprise[row] * repeats[row], total + surprise[row]
    changed = 0
    for column in range(bins.shape[1]):
        own, needed = (
            histogram[offsets[column] : offsets[column + 1]],
            evidence[column] * crowd / total,
        )
        found = True
        # Once another column has changed the odds, an effect must still show on a fresh count.
        for fresh in range(1 + (changed > 0)):
            if found and fresh:
                own[:] = 0
                for row in rows:
                    own[bins[row, column], np.uint32(row >= noes)] += surprise[row]
            if found and ordered[column]:
                found = _curve_effects(own, needed, factors, basis)
                found |= _level_effects(own, needed + ROUGHNESS * crowd / total, factors)
            elif found:
                factors[: len(own)] = 1
                found = _level_effects(own, needed, factors)
        if found:
            changed, used[column] = changed + 1, True
            for bin in range(len(own)):
                table[offsets[column] + bin] *= factors[bin]
                own[bin, 0], own[bin, 1] = factors[bin], 1 / factors[bin]
            for row in rows:
                against[row] *= own[bins[row, column], np.uint32(row >= noes)]
                surprise[row] = against[row] / (1 + against[row])
    return changed
