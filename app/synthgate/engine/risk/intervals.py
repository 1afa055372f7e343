"""The one place that turns counts of people into intervals and tests.

Each bound is one-sided at `confidence`: the truth lies under `high` that often, and over `low`
that often. Every count must be of people, never of rows.
"""

from math import hypot, sqrt
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy import special


class Bounds(NamedTuple):
    """A figure and its bounds. `Estimate(**bounds._asdict())` reports it."""

    value: float
    low: float
    high: float

    def clipped(self) -> Bounds:
        """Within 0 and 1, as a risk is reported."""
        return Bounds(*(min(max(float(figure), 0.0), 1.0) for figure in self))

    def scaled(self, factor: float) -> Bounds:
        return Bounds(*(figure * factor for figure in self))


class Count(NamedTuple):
    """Of `total` people, `hits` were matched. A person who is matched in part counts in part."""

    hits: float
    total: float

    @classmethod
    def of(cls, hit: NDArray[Any]) -> Self:
        return cls(float(hit.sum()), len(hit))

    @property
    def rate(self) -> float:
        return self.hits / self.total if self.total else 0.0


def proportion(count: Count, confidence: float) -> Bounds:
    """A rate with Clopper and Pearson's exact bounds. With nobody to count, they are 0 and 1."""
    hits, misses = count.hits, count.total - count.hits
    low = special.betaincinv(hits, misses + 1, 1 - confidence) if hits > 0 else 0.0
    high = special.betaincinv(hits + 1, misses, confidence) if misses > 0 else 1.0
    return Bounds(count.rate, float(low), float(high))


def mean(values: NDArray[Any], confidence: float) -> Bounds:
    """The mean of one figure per person, each from 0 to 1, however skewed.

    It gets the bounds of the proportion that has the same mean and variance.
    """
    if not len(values):
        return Bounds(0.0, 0.0, 1.0)
    average, people = float(values.mean()), len(values)
    most = average * (1 - average)
    # One unseen person at the far end keeps a sample of equal values from claiming certainty.
    variance = min(float(values.var()) + max(average, 1 - average) ** 2 / people, most)
    effective = people * most / variance if variance > 0 else people
    return proportion(Count(average * effective, effective), confidence)


def subtract(first: Bounds, second: Bounds) -> Bounds:
    """The difference of two independent figures (Zou and Donner 2008)."""
    value = first.value - second.value
    return Bounds(
        value,
        value - hypot(first.value - first.low, second.high - second.value),
        value + hypot(first.high - first.value, second.value - second.low),
    )


def highest(*figures: Bounds) -> Bounds:
    """The largest of several figures."""
    return Bounds(*map(max, zip(*figures, strict=True)))


def difference(members: Count, others: Count, confidence: float) -> Bounds:
    """The members' rate less the others', from -1 to 1."""
    return subtract(proportion(members, confidence), proportion(others, confidence))


def excess(members: Count, others: Count, confidence: float) -> Bounds:
    """(members - others) / (1 - others), from 0 to 1: the share hit beyond chance."""
    hit, chance = proportion(members, confidence), proportion(others, confidence)
    if chance.value >= 1 or not others.total:
        return Bounds(0.0, 0.0, 1.0)
    # One less the ratio of the miss rates, whose bounds solve a quadratic (Donner and Zou 2012).
    missed, spared = 1 - hit.value, 1 - chance.value

    def ratio(missed_bound: float, spared_bound: float, sign: int) -> float:
        a = spared_bound * (2 * spared - spared_bound)
        b, c = missed * spared, missed_bound * (2 * missed - missed_bound)
        root = sqrt(max(b * b - a * c, 0.0))
        if sign < 0:
            return c / (b + root) if b + root > 0 else 0.0
        return (b + root) / a if a > 0 else 1.0

    return Bounds(
        1 - missed / spared,
        1 - ratio(1 - hit.low, 1 - chance.high, +1),
        1 - ratio(1 - hit.high, 1 - chance.low, -1),
    ).clipped()


def area(auc: float, first: int, second: int, confidence: float) -> Bounds:
    """An area under the ROC curve between groups of these sizes, at its variance under chance."""
    if not first or not second:
        return Bounds(auc, 0.0, 1.0)
    margin = special.ndtri(confidence) * area_error(first, second)
    return Bounds(auc, auc - margin, auc + margin).clipped()


def area_error(first: int, second: int) -> float:
    """The standard error of an area under the ROC curve between groups that do not differ."""
    return sqrt((first + second + 1) / (12 * first * second))


def fisher(members: Count, others: Count) -> float:
    """Fisher's one-sided p-value: the chance of so many member hits if both rates were equal."""
    hits, size, other_hits, other_size = map(round, (*members, *others))
    drawn = hits + other_hits
    possible = np.arange(max(drawn - other_size, 0), min(drawn, size) + 1)
    # SciPy's own takes up to a second at the sizes met here.
    weight = -special.betaln(possible + 1, size - possible + 1)
    weight -= special.betaln(drawn - possible + 1, other_size - drawn + possible + 1)
    return float(special.softmax(weight)[possible >= hits].sum().clip(max=1))
