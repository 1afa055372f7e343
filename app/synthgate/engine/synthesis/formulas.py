"""Finds how one number follows from others: a gap, a weighted sum, or a product of powers."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from synthgate.engine.synthesis.smoothing import caution
from synthgate.engine.tables.table import DATE_TYPES, Column, Table

Floats = NDArray[np.float64]
MOST_ROWS, LEAST_ROWS = 2000, 10
MOST_TERMS = 16
# A column may be a term if it has a value in this share of the rows that have the result.
PRESENT = 0.8
# The chi-square that a term must reach.
EVIDENCE = 12


@dataclass(frozen=True)
class Formula:
    """constant + the sum of weight x column; if `product`, the same of the logarithms."""

    weights: dict[str, float]
    constant: float = 0.0
    product: bool = False

    def __call__(self, values: Mapping[str, Floats]) -> Floats:
        """The formula's value in each row, or NaN where it has none."""
        with np.errstate(all="ignore"):
            terms = (
                weight * (np.log(values[name]) if self.product else values[name])
                for name, weight in self.weights.items()
            )
            total = sum(terms, np.array(self.constant))
            result = np.exp(total) if self.product else total
        return np.where(np.isfinite(result), result, np.nan)


def best_formula(
    result: Column, others: Table, smoothing: float, rng: np.random.Generator
) -> tuple[Formula | None, float]:
    """The closest formula found, and the share of the result's spread that it leaves."""
    rows = np.flatnonzero(~result.missing)
    rows = rows if len(rows) <= MOST_ROWS else rng.choice(rows, MOST_ROWS, replace=False)
    values = {other.name: other.values[rows] for other in others if other.ordered}
    y = result.values[rows]
    # A point mass, such as no debt at all, would make any formula look poor.
    distinct, counts = np.unique(y, return_counts=True)
    ordinary = ~np.isin(y, distinct[counts > max(len(y) / 10, 3 * np.median(counts))])
    if not values or not 0 < (whole := _spread(y[ordinary])) < np.inf:
        return None, 1

    def left(formula: Formula | None) -> float:
        return _spread((y - formula(values))[ordinary]) / whole if formula else np.inf

    dates = result.type in DATE_TYPES
    alike = [n for n in values if (others[n].type == result.type) >= dates]
    best = _nearest_column(y, {name: values[name] for name in alike})
    for product in () if dates or len(y) < EVIDENCE * caution(smoothing) else (False, True):
        found = regression(y, values, product)
        if found and not product:
            # Counts that add up exactly in most rows are better served than by least squares.
            weights = {name: float(round(w)) for name, w in found.weights.items() if round(w)}
            found = min(Formula(weights), found, key=left) if weights else found
        if left(found) < 0.9 * left(best):
            best = found
        if left(best) > 0.9:
            break
    return best, left(best)


def _spread(values: Floats) -> float:
    """The mean distance from the median, with outliers brought in."""
    values = np.sort(values[~np.isnan(values)])
    if (count := len(values)) < LEAST_ROWS:
        return np.inf
    farthest = values[count * 9 // 10] - values[count // 10]
    return float(np.minimum(np.abs(values - values[count // 2]), farthest).mean())


def _nearest_column(y: Floats, values: Mapping[str, Floats]) -> Formula | None:
    """The column from which the result's gap varies least: a discharge follows its admission."""
    gaps = np.sort(np.array(list(values.values())).reshape(-1, len(y)) - y, axis=1)
    counts, each = (~np.isnan(gaps)).sum(axis=1), np.arange(len(gaps))
    spreads = gaps[each, counts * 9 // 10] - gaps[each, counts // 10]
    spreads[counts < max(LEAST_ROWS, len(y) / 3)] = np.inf
    return Formula({list(values)[spreads.argmin()]: 1.0}) if np.isfinite(spreads).any() else None


def regression(y: Floats, values: Mapping[str, Floats], product: bool = False) -> Formula | None:
    """Least squares on the few columns that matter. Weights that are nearly whole become whole."""
    with np.errstate(all="ignore"):
        data = np.array([*values.values(), y])
        data = np.log(data) if product else data
    data = data[:, np.isfinite(data[-1])]
    finite = np.isfinite(data)
    usable = finite.sum(axis=1) >= PRESENT * data.shape[1]
    data = data[usable][:, finite[usable].all(axis=0)]
    if len(data) < 2 or data.shape[1] < max(LEAST_ROWS, np.isfinite(y).sum() / 3):
        return None
    # Refitting without the worst rows finds a relation that is exact in most rows but not all.
    inliers = data
    for share in (0.9, 0.8, None):
        weights = _forward_selection(inliers)
        errors = data[-1] - np.einsum("t,tr", weights, data[:-1])
        if not share or errors.var() > 0.7 * data[-1].var():
            break
        errors, rank = np.abs(errors - np.median(errors)), int(share * len(errors))
        inliers = data[:, errors <= np.partition(errors, rank)[rank]]
    constant, spreads = float(np.median(errors)), inliers.std(axis=1)
    if (
        not product
        and (np.abs(weights - weights.round()) * spreads[:-1]).sum() < spreads[-1] / 1000
    ):
        weights, constant = weights.round(), 0.0
    names = (name for name, kept in zip(values, usable[:-1], strict=True) if kept)
    terms = {name: float(weight) for name, weight in zip(names, weights, strict=True) if weight}
    return Formula(terms, constant, product) if terms else None


def _forward_selection(data: Floats) -> Floats:
    """Least-squares weights for the last row, adding the most useful other row while it helps."""
    centred = data - data.mean(axis=1, keepdims=True)
    scale = np.abs(centred).max(axis=1).clip(1e-300)
    centred /= scale[:, None]
    # Rounded, so that the order in which BLAS threads add makes no difference.
    gram = (centred @ centred.T).round(9)
    left, chosen, least = gram.copy(), [], 1e-8 * gram.diagonal() + 1e-8
    for _ in range(min(MOST_TERMS, data.shape[1] // 5)):
        variances = left.diagonal()[:-1]
        gains = left[-1, :-1] ** 2 / np.where(variances > least[:-1], variances, np.inf)
        best = gains.argmax()
        if gains[best] <= max(left[-1, -1] * EVIDENCE / data.shape[1], least[-1]):
            break
        chosen.append(best)
        left -= np.outer(left[best], left[best] / left[best, best])
    weights = np.zeros(len(data) - 1)
    if chosen:
        solved = np.linalg.solve(gram[np.ix_(chosen, chosen)], gram[-1, chosen])
        weights[chosen] = solved * scale[-1] / scale[chosen]
    return weights
