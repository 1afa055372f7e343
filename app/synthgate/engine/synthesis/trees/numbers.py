"""How numbers and dates become classes to predict, given the columns that were drawn before."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from synthgate.engine.learn.binning import Bins
from synthgate.engine.synthesis.formulas import Formula, best_formula
from synthgate.engine.synthesis.margins import Floats, Margin
from synthgate.engine.synthesis.rarity import FEW, sharing
from synthgate.engine.synthesis.smoothing import caution
from synthgate.engine.synthesis.trees.classifier import UNLIMITED, Reach
from synthgate.engine.synthesis.trees.ranges import Ranges
from synthgate.engine.tables.table import DATE_TYPES, Column, Style, Table, round_to

# Trees alone can follow a relation to this many classes.
FEW_CLASSES = 8
# A formula is a predictor if it leaves less than this share of the spread, and the column is
# drawn as the formula and a gap if it leaves less than that.
TELLING, TIGHT, TIGHT_DATES = 0.8, 0.3, 0.7
# A short list of values is drawn as gaps only if those have at most this share of its entropy.
EASIER = 0.3
RATIOS = Column("ratios", "number", np.empty(0), style=Style(decimals=5))
MISSING, AT_FLOOR, AT_CEILING, FIRST_RANGE = range(4)


class Context(NamedTuple):
    """What each row's earlier columns say of a number. NaN where they say nothing."""

    guess: Floats
    floor: Floats
    ceiling: Floats


@dataclass(frozen=True, eq=False)
class Numbers:
    """An ordered column's classes: missing, at its floor, at its ceiling, its ranges, its gaps.

    The floor and ceiling are earlier columns that it never passes: a loan is paid in full, but no
    further. A gap is the distance from a formula of earlier columns, or the logarithm of the ratio
    to a product. Drawing it keeps a relation, such as a length of stay, far finer than any range.
    """

    column: Column
    """Without its rows."""
    ranges: Ranges
    floors: tuple[str, ...]
    ceilings: tuple[str, ...]
    formula: Formula | None = None
    guesses: Bins | None = None
    """The formula's values as a predictor."""
    gaps: Ranges | None = None

    @classmethod
    def of(cls, column: Column, ranges: Ranges, orders: Sequence[tuple[str, str]]) -> Self:
        """`orders` are pairs of this and earlier columns, the lower of each pair first."""
        floors = tuple(lower for lower, upper in orders if upper == column.name)
        ceilings = tuple(upper for lower, upper in orders if lower == column.name)
        return cls(column.holding(column.values[:0].copy()), ranges, floors, ceilings)

    def fit(
        self,
        real: Table,
        terms: Table,
        people: NDArray[np.intp],
        smoothing: float,
        rng: np.random.Generator,
    ) -> tuple[Self, NDArray[np.intp]]:
        """These classes with a formula of `terms` if one helps, and each real row's class."""
        column, margin = real[self.column.name], self.ranges.margin
        present = ~column.missing & bool(len(self.ranges))
        classes = np.where(present, FIRST_RANGE + self.ranges.edges.searchsorted(column.values), 0)
        if len(self.ranges) <= FEW_CLASSES:
            return self, classes
        formula, left = best_formula(column, terms, smoothing, rng)
        fitted = replace(self, formula=formula if left <= TELLING else None)
        context = fitted.context({other.name: other.values for other in real})
        # Each row gets the account of its value that the most other rows share.
        alike = np.bincount(classes)[classes]
        mass = np.isin(column.values, margin.values[margin.kept]) & (alike > real.rows / 200)
        support = np.where(mass, alike / 2, 0)
        if left < (TIGHT_DATES if column.type in DATE_TYPES else TIGHT):
            gap = fitted._gaps(column.values, context.guess)
            alike = sharing(gap)
            gap[(alike < support) | _blurs(column.values, gap, margin)] = np.nan
            like = RATIOS if fitted._ratios else column
            if gaps := Ranges.of(Margin.fit(like.holding(gap), people, rng, smoothing)):
                fitted, known = replace(fitted, gaps=gaps), ~np.isnan(gap)
                classes[known] = fitted.first_gap + gaps.edges.searchsorted(gap[known])
                support[known] = alike[known]
        if not margin.discrete:
            for label, limit in ((AT_FLOOR, context.floor), (AT_CEILING, context.ceiling)):
                tied = column.values == limit
                tied &= support < tied.sum()
                if len(np.unique(people[tied])) >= 2 * FEW * caution(smoothing):
                    classes[tied] = label
        if fitted.formula and (fitted.gaps or len(fitted.formula.weights) > 1):
            return replace(fitted, guesses=Bins.fit(column.holding(context.guess), 128)), classes
        return self, classes

    @property
    def reads(self) -> tuple[str, ...]:
        """The earlier columns that `context` needs."""
        return *(self.formula.weights if self.formula else ()), *self.floors, *self.ceilings

    @property
    def first_gap(self) -> int:
        return FIRST_RANGE + len(self.ranges)

    @property
    def first_ascending(self) -> int:
        """The first of the last run of classes: the gaps, or else the ranges."""
        return self.first_gap if self.gaps else FIRST_RANGE

    @property
    def first_cuts(self) -> tuple[int, ...]:
        """Where the classes change in kind."""
        return AT_FLOOR, AT_CEILING, FIRST_RANGE, self.first_gap

    def context(self, values: Mapping[str, Floats]) -> Context:
        unknown = np.full(len(values[self.column.name]), np.nan)
        return Context(
            self.column.rounded(self.formula(values)) if self.formula else unknown,
            reduce(np.fmax, (values[name] for name in self.floors), unknown),
            reduce(np.fmin, (values[name] for name in self.ceilings), unknown),
        )

    def classes_of(self, values: Floats, context: Context, used: NDArray[np.intp]) -> NDArray[Any]:
        """The class in which each of any rows would most likely be drawn, of those `used`."""
        present = ~np.isnan(values) & bool(len(self.ranges))
        classes = np.where(present, FIRST_RANGE + self.ranges.edges.searchsorted(values), MISSING)
        margin = self.ranges.margin
        free = ~(np.isin(classes, used) & np.isin(values, margin.values[margin.kept]))
        if self.gaps:
            gap = self._gaps(values, context.guess)
            known = free & ~np.isnan(gap)
            classes[known] = self.first_gap + self.gaps.edges.searchsorted(gap[known])
        for label, limit in ((AT_FLOOR, context.floor), (AT_CEILING, context.ceiling)):
            classes[free & (values == limit) & (label in used)] = label
        return classes

    def predictors(self, context: Context) -> list[NDArray[np.uint8]]:
        return [self.guesses.apply(self.column.holding(context.guess))] if self.guesses else []

    def series(self, classes: NDArray[np.intp]) -> Iterator[NDArray[np.intp]]:
        """The places in `classes` of each run of like ranges, and of like gaps."""
        for first, ranges in ((FIRST_RANGE, self.ranges), (self.first_gap, self.gaps)):
            if ranges:
                places = np.arange(*classes.searchsorted([first, first + len(ranges)]))
                kinds = ranges.kinds[classes[places] - first]
                yield from (places[kinds == kind] for kind in np.unique(kinds))

    def reach(self, classes: NDArray[np.intp], context: Context) -> Reach:
        """The gaps, or else the ranges, that each row's limits allow, as places in `classes`."""
        if not (self.floors or self.ceilings or self.gaps) or not self.ranges:
            return UNLIMITED
        margin = self.ranges.margin
        low = np.fmax(context.floor, margin.low.min())
        high = np.fmin(context.ceiling, margin.high.max())
        first, edges = self.first_ascending, (self.gaps or self.ranges).edges
        if self.gaps:
            low, high = (self._gaps(limit, context.guess) for limit in (low, high))
        low = np.where(np.isnan(low), -np.inf, low)
        lowest = classes.searchsorted(first + edges.searchsorted(low))
        highest = classes.searchsorted(first + edges.searchsorted(high), "right") - 1
        return Reach(int(classes.searchsorted(first)), np.stack([lowest, highest], 1, dtype="i4"))

    def draw(self, classes: NDArray[Any], context: Context, rng: np.random.Generator) -> Floats:
        guess, floor, ceiling = context
        values = np.select([classes == AT_FLOOR, classes == AT_CEILING], [floor, ceiling], np.nan)
        plain = (classes >= FIRST_RANGE) & (classes < self.first_gap)
        values[plain] = self.ranges.draw(classes[plain] - FIRST_RANGE, rng)
        if self.gaps:
            derived = classes >= self.first_gap
            gaps = self.gaps.draw(classes[derived] - self.first_gap, rng)
            values[derived] = (
                guess[derived] * np.exp(gaps) if self._ratios else guess[derived] + gaps
            )
        # A class may straddle a limit. Mirroring, unlike clipping, piles no rows on it.
        outside = (values < floor) | (values > ceiling)
        mirrored = np.where(values < floor, 2 * floor, 2 * ceiling) - values
        values[outside] = np.fmin(np.fmax(mirrored, floor), ceiling)[outside]
        if (computed := (classes != MISSING) & (outside | ~plain)).any():
            values[computed] = self.ranges.margin.plausible(values[computed], rng)
        return self.column.rounded(values)

    @property
    def _ratios(self) -> bool:
        return self.formula is not None and self.formula.product

    def _gaps(self, values: Floats, guess: Floats) -> Floats:
        if not self._ratios:
            return round_to(values - guess, self.column.style.decimals)
        with np.errstate(all="ignore"):
            gaps = np.log(values / guess)
        return np.where(np.isfinite(gaps), gaps.round(RATIOS.style.decimals), np.nan)


def _blurs(values: Floats, gap: Floats, margin: Margin) -> bool:
    """Gaps would blur a short list of values, unless they are far easier to predict."""
    if not margin.discrete:
        return False
    known = ~np.isnan(gap)
    of_gaps, of_values = (np.log(known.sum() / sharing(v[known])).sum() for v in (gap, values))
    return bool(of_gaps > EASIER * of_values)
