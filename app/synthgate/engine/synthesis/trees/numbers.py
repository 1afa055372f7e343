"""How numbers and dates become classes to predict, and drawn classes become new values."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from synthgate.engine.learn.binning import Bins
from synthgate.engine.synthesis.formulas import Formula, best_formula
from synthgate.engine.synthesis.margins import Floats, Margin
from synthgate.engine.tables.table import DATE_TYPES, Column, Table, round_to

QUANTILES = 48
LEAST_ROWS = 8
MOST_POINTS = 400
# Trees alone can follow a relation to this many classes.
FEW_CLASSES = 8
# With the quantiles and a class between each two points, these fit in a byte.
POINTS_IN_A_BYTE = 100
# A formula is a predictor if it leaves less than this share of the spread, and the column is
# drawn as the formula plus a gap if it leaves less than that.
TELLING, TIGHT, TIGHT_DATES = 0.8, 0.3, 0.7


@dataclass(frozen=True, eq=False)
class Ranges:
    """A margin cut into classes: one for each common value, and quantiles of the rest."""

    margin: Margin
    firsts: NDArray[np.intp]
    """Each class's first value in the margin."""

    @classmethod
    def of(cls, margin: Margin, most_points: int = MOST_POINTS) -> Self:
        points = np.flatnonzero(margin.kept)
        points = points[np.argsort(-margin.counts[points], kind="stable")[:most_points]]
        others = margin.counts.copy()
        others[points] = 0
        size = max(others.sum() / QUANTILES, margin.counts.sum() / 200, LEAST_ROWS)
        starts = np.diff((others.cumsum() - others) // size, prepend=-1) > 0
        starts[points] = True
        starts[points[points < len(starts) - 1] + 1] = True
        return cls(margin, np.flatnonzero(starts))

    def __len__(self) -> int:
        return len(self.firsts)

    @property
    def edges(self) -> Floats:
        values, firsts = self.margin.values, self.firsts[1:]
        return values[firsts - 1] / 2 + values[firsts] / 2

    def bins(self, name: str) -> Bins:
        """The column as a predictor of later ones."""
        edges = (self if len(self) < 256 else Ranges.of(self.margin, POINTS_IN_A_BYTE)).edges
        return Bins(name, True, len(edges) + 2, edges)

    def draw(self, classes: NDArray[Any], rng: np.random.Generator) -> Floats:
        """Values for rows of these classes, spread evenly over each class's real values."""
        before = np.append(0, self.margin.counts.cumsum())
        bounds = np.append(before[self.firsts], before[-1])
        order = rng.permutation(len(classes))
        order = order[classes[order].astype(np.int16).argsort(kind="stable")]
        own, wanted = classes[order], np.bincount(classes, minlength=len(self))
        place = np.arange(len(own)) - (wanted.cumsum() - wanted)[own] + rng.random(len(own))
        rank = bounds[own] + place / wanted[own] * np.diff(bounds)[own]
        values = np.empty(len(own))
        values[order] = self.margin.stand_ins(before[1:-1].searchsorted(rank, "right"), rng)
        return values


@dataclass(frozen=True, eq=False)
class Numbers:
    """An ordered column's classes: 0 is missing, then come its ranges, then those of its gaps.

    A gap is the distance from a formula of earlier columns. Drawing it keeps a tight relation,
    such as a length of stay, that is far finer than any range.
    """

    ranges: Ranges
    formula: Formula | None = None
    guesses: Bins | None = None
    """The formula's values as a predictor."""
    gaps: Ranges | None = None

    @classmethod
    def fit(
        cls,
        column: Column,
        ranges: Ranges,
        earlier: Table,
        people: NDArray[np.intp],
        smoothing: float,
        rng: np.random.Generator,
    ) -> tuple[Self, NDArray[np.intp]]:
        """The classes, and each real row's."""
        present = ~column.missing & bool(len(ranges))
        classes = np.where(present, 1 + ranges.edges.searchsorted(column.values), 0)
        if len(ranges) <= FEW_CLASSES:
            return cls(ranges), classes
        formula, left = best_formula(column, earlier, smoothing, rng)
        if formula is None or left > TELLING:
            return cls(ranges), classes
        guess = column.rounded(formula({other.name: other.values for other in earlier}))
        guesses = Bins.fit(column.holding(guess), 128)
        if left < (TIGHT_DATES if column.type in DATE_TYPES else TIGHT):
            gap = _gaps(column, guess, ranges.margin, classes)
            if len(gaps := Ranges.of(Margin.fit(column.holding(gap), people, rng, smoothing))):
                of_gap = 1 + len(ranges) + gaps.edges.searchsorted(gap)
                return cls(ranges, formula, guesses, gaps), np.where(np.isnan(gap), classes, of_gap)
        return (cls(ranges, formula, guesses) if len(formula.weights) > 1 else cls(ranges)), classes

    @property
    def first_cuts(self) -> tuple[int, int]:
        return 1, 1 + len(self.ranges)

    def guess(self, column: Column, earlier: Mapping[str, Floats]) -> Column | None:
        return column.holding(column.rounded(self.formula(earlier))) if self.formula else None

    def draw(self, classes: NDArray[Any], guess: Column | None, rng: np.random.Generator) -> Floats:
        values, first_gap = np.full(len(classes), np.nan), self.first_cuts[1]
        plain, derived = (classes > 0) & (classes < first_gap), classes >= first_gap
        values[plain] = self.ranges.draw(classes[plain] - 1, rng)
        if self.gaps is not None and guess is not None:
            drawn = guess.values[derived] + self.gaps.draw(classes[derived] - first_gap, rng)
            values[derived] = self.ranges.margin.plausible(drawn, rng)
        return values


def _gaps(column: Column, guess: Floats, margin: Margin, classes: NDArray[np.intp]) -> Floats:
    """Each row's gap, or NaN where its own value is the simpler account of it."""
    gap = round_to(column.values - guess, column.style.decimals)
    _, which, counts = np.unique(gap, return_inverse=True, return_counts=True)
    sharing_gap, sharing_class = counts[which], np.bincount(classes)[classes]
    known = ~np.isnan(gap)
    if margin.discrete:
        # Gaps would blur a short list of values, unless they are far easier to predict.
        of_values = np.unique(column.values[known], return_counts=True)[1]
        entropy = -(of_values * np.log(of_values / known.sum())).sum()
        if -np.log(sharing_gap[known] / known.sum()).sum() > 0.6 * entropy:
            return np.full_like(gap, np.nan)
    mass = np.isin(column.values, margin.values[margin.kept]) & (sharing_class > len(gap) / 200)
    return np.where(mass & (sharing_class > 2 * sharing_gap), np.nan, gap)
