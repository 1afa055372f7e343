"""Finds how one number follows from others: a sum, a weighted sum, or a product of powers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from synthgate.engine.tables.table import DATE_TYPES, Column

Floats = NDArray[np.float64]
MOST_ROWS = 2000
LEAST_ROWS = 10
MOST_TERMS = 16
# A column may be a term if it has a value in this share of the rows that have the result.
PRESENT = 0.8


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


def candidate_formulas(result: Column, others: Sequence[Column]) -> list[Formula]:
    """The best few guesses at the result, the simplest first."""
    rows = np.flatnonzero(np.isfinite(result.values[:: len(result.values) // 50_000 + 1]))
    rows = rows[:: len(rows) // MOST_ROWS + 1] * (len(result.values) // 50_000 + 1)
    others = [other for other in others if other.ordered]
    if len(rows) < LEAST_ROWS or not others:
        return []
    y, x = result.values[rows], np.array([other.values[rows] for other in others])
    names = np.array([other.name for other in others], object)
    with np.errstate(all="ignore"):
        found = [_nearest_column(result, others, y, x)]
        if result.type not in DATE_TYPES:
            found += [_regression(names, y, x, False), _regression(names, np.log(y), np.log(x), True)]
    return [formula for formula in found if formula]


def regression(result, others):
    with np.errstate(all="ignore"):
        keep = np.isfinite(result.values)
        if keep.sum() < LEAST_ROWS: return None
        return _regression(np.array(others.names, object), result.values[keep], np.array([c.values[keep] for c in others]), False)


def _nearest_column(result: Column, others: list[Column], y: Floats, x: Floats) -> Formula | None:
    """The column from which the result's gap varies least: a discharge follows its admission."""
    gaps = np.sort(x - y, axis=1)
    counts = np.isfinite(gaps).sum(axis=1)
    each = np.arange(len(others))
    spreads = gaps[each, counts * 9 // 10 - (counts > 0)] - gaps[each, counts // 10]
    alike = np.array([(o.type in DATE_TYPES) == (result.type in DATE_TYPES) for o in others])
    usable = alike & (counts >= max(LEAST_ROWS, len(y) / 3)) & np.isfinite(spreads)
    if not usable.any():
        return None
    return Formula({others[np.where(usable, spreads, np.inf).argmin()].name: 1.0})


def _regression(names: NDArray[np.object_], y: Floats, x: Floats, product: bool) -> Formula | None:
    finite = np.isfinite(x) & np.isfinite(y)
    usable = finite.mean(axis=1) >= PRESENT
    names, x, complete = names[usable], x[usable], finite[usable].all(axis=0)
    if not len(names) or complete.sum() < max(LEAST_ROWS, len(y) / 3):
        return None
    data = np.vstack([x[:, complete], y[complete]])
    inliers = data
    # Refitting without the worst rows finds a relation that is exact in most rows but not all.
    for share in (0.9, 0.8, None):
        weights = _forward_selection(inliers)
        constant = float(inliers[-1].mean() - weights @ inliers[:-1].mean(axis=1))
        if share:
            errors = np.abs(data[-1] - constant - weights @ data[:-1])
            rank = int(share * len(errors))
            inliers = data[:, errors <= np.partition(errors, rank)[rank]]
    whole = weights.round()
    if not product and np.abs(weights - whole) @ inliers[:-1].std(axis=1) < 1e-3 * inliers[-1].std():
        weights, constant = whole, 0.0
    terms = {name: float(w) for name, w in zip(names, weights, strict=True) if w}
    return Formula(terms, constant, product) if terms else None


def _forward_selection(data: Floats) -> Floats:
    """Least-squares weights for the last row, adding the most useful other row while it helps."""
    centred = data - data.mean(axis=1, keepdims=True)
    scale = np.sqrt((centred**2).sum(axis=1))
    centred /= np.where(scale > 0, scale, 1)[:, None]
    gram = centred @ centred.T
    left, chosen = gram.copy(), []
    for _ in range(min(MOST_TERMS, data.shape[1] // 5)):
        variances = left.diagonal()[:-1]
        gains = np.where(variances > 1e-9, left[-1, :-1] ** 2 / variances, 0)
        best = gains.argmax()
        if not gains[best] > max(left[-1, -1] * 12 / data.shape[1], 1e-14):
            break
        chosen.append(best)
        left -= np.outer(left[best], left[best] / left[best, best])
    weights = np.zeros(len(data) - 1)
    if chosen:
        solved = np.linalg.solve(gram[np.ix_(chosen, chosen)], gram[-1, chosen])
        weights[chosen] = solved * scale[-1] / scale[chosen]
    return weights
