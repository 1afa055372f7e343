"""The values of a number or date column that are safe to release, and new ones for the rest."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from synthgate.engine.synthesis.evening import evened_places
from synthgate.engine.synthesis.rarity import FEW, reached
from synthgate.engine.synthesis.smoothing import noise, ripple
from synthgate.engine.tables.people import holders
from synthgate.engine.tables.table import DATE_TYPES, DAY, Column

Floats = NDArray[np.float64]
MOST_ROWS = 65_536
# A value that this many people hold is kept, and a new one lies within this many of the real one.
MANY = 60
# Where so few values make up most of the others, they are a list of codes and can all be kept.
LISTED, SHORT_LIST, MOST = 100, 20, 0.8
# How many times as common as its neighbours a value must be to count as a point mass.
SPIKE = 4
ROUND_NUMBERS = np.sort(np.outer([1, 2, 2.5, 5], 10.0 ** np.arange(-6, 10)).ravel())
ROUND_TIMES = np.array([60.0, 300, 900, 1800, 3600, DAY])
HOUR, WEEK = 3600, 7 * 24
REDRAWS = 40


@dataclass(frozen=True, eq=False)
class Margin:
    """Each distinct real value in order, with its rows and the range that stands in for it."""

    values: Floats
    counts: NDArray[np.intp]
    low: Floats
    high: Floats
    step: Floats
    """The stand-ins are multiples of this, so that round numbers stay round."""
    roundness: Floats
    """The coarsest such step that the value itself is a multiple of."""
    hours: float = 0
    """The hours in one unit of a date or datetime."""

    @classmethod
    def fit(
        cls,
        column: Column,
        people: NDArray[np.intp],
        rng: np.random.Generator,
        smoothing: float = 1,
    ) -> Self:
        """Empty if too few people have a value. More `smoothing` keeps fewer values as they are."""
        rows = np.flatnonzero(~column.missing)
        rows = rows if len(rows) <= MOST_ROWS else rng.choice(rows, MOST_ROWS, replace=False)
        real, alone = column.values[rows], people.max() + 1 == len(people)
        person = np.arange(len(rows)) if alone else np.unique(people[rows], return_inverse=True)[1]
        values, which, counts = np.unique(real, return_inverse=True, return_counts=True)
        empty = cls(values[:0], counts[:0], values[:0], values[:0], values[:0], values[:0])
        if person.max(initial=0) + 1 < FEW:
            return empty
        held, steps = holders(which, person), _round_steps(column, values)
        roundness = steps[_divides(steps[1:], values).sum(axis=0)]
        wider, variance = ripple(smoothing) ** 0.5, 1 + noise(smoothing)
        many, reach = MANY * wider, max(int(min(max(len(rows) // 100, FEW), MANY) * wider), FEW)
        low, high = _neighbours(values, held, reach)
        spike = held * ((high - low) / roundness + 1) >= SPIKE * (held + 2 * reach)
        kept = (held >= many) | (spike & (held >= many / 3)) | _listed(held, variance)
        if (rare := ~kept).any():
            # Stand-ins stay within the rare values' own span, away from any sentinel such as 999.
            span = reached(real[rare[which]], person[rare[which]])
            own = values[rare].clip(*span)
            places = evened_places(own, held[rare], variance)
            lower, upper = _neighbours(places, held[rare], reach)
            low[rare] = np.maximum(low[rare] + places - own, lower).clip(*span)
            high[rare] = np.minimum(high[rare] + places - own, upper).clip(*span)
            cramped = rare & (low >= high)
            if kept.any():
                low[cramped] = high[cramped] = values[kept][_nearest(values[kept], values[cramped])]
            elif span[0] < span[1]:
                low[cramped], high[cramped] = span
            else:
                return empty
        low[kept] = high[kept] = values[kept]
        widest = steps[(steps.searchsorted((high - low) / 3, "right") - 1).clip(0)]
        hours = {"date": 24, "datetime": 1 / HOUR}.get(column.type, 0) * (not column.style.months)
        return cls(values, counts, low, high, np.minimum(roundness, widest), roundness, hours)

    @cached_property
    def kept(self) -> NDArray[np.bool_]:
        return (self.low == self.values) & (self.high == self.values)

    @cached_property
    def discrete(self) -> bool:
        """Most rows hold a value that is released as it is."""
        return bool(self.counts[self.kept].sum() > 0.7 * self.counts.sum())

    def stand_ins(self, which: NDArray[Any], rng: np.random.Generator) -> Floats:
        """A value to release for each of these real values. Round it to the column's precision."""
        values = self.low[which]
        waiting = np.flatnonzero(values < self.high[which])
        for _ in range(REDRAWS):
            low, high, step = (part[which[waiting]] for part in (self.low, self.high, self.step))
            first, last = np.ceil(low / step - 1e-6), np.floor(high / step + 1e-6)
            values[waiting] = (first + np.floor(rng.random(len(low)) * (last - first + 1))) * step
            if not self.hours or not len(waiting):
                break
            waiting = waiting[rng.random(len(low)) > self._habits[self._hour(values[waiting])]]
        return values

    def plausible(self, values: Floats, rng: np.random.Generator) -> Floats:
        """Computed values, with a stand-in for each that the column could not safely hold."""
        nearest = _nearest(self.values, values + rng.normal(0, self.step.min() / 100, len(values)))
        unknown = np.isnan(values)
        nearest[unknown] = rng.choice(len(self.counts), unknown.sum(), p=self._shares)
        outside = (values < self.low.min()) | (values > self.high.max())
        moved = unknown | outside | (self.discrete & self.kept[nearest])
        values = values.copy()
        values[moved] = self.stand_ins(nearest[moved], rng)
        return values

    @property
    def _shares(self) -> Floats:
        return self.counts / self.counts.sum()

    def _hour(self, values: Floats) -> NDArray[np.intp]:
        return (values * self.hours % WEEK).astype(np.intp) % WEEK

    @cached_property
    def _habits(self) -> Floats:
        """How busy each hour of the week is, so that a clinic gets no new visits on Sundays."""
        busy = np.bincount(self._hour(self.values), self.counts, WEEK).reshape(7, 24)
        habits = np.outer(busy.sum(axis=1), busy.sum(axis=0)).ravel()
        return habits / habits.max()


def blurred(column: Column, people: NDArray[np.intp], rng: np.random.Generator) -> Column:
    """The column with a stand-in for each rare value."""
    margin, values = Margin.fit(column, people, rng), np.full(len(people), np.nan)
    if len(margin.values):
        present = ~column.missing
        values[present] = margin.stand_ins(_nearest(margin.values, column.values[present]), rng)
    return column.holding(column.rounded(values))


def _listed(held: NDArray[np.intp], variance: float) -> NDArray[np.bool_]:
    """The values of a column that is mostly a list, apart from any point masses."""

    def commonest(count: int) -> NDArray[np.bool_]:
        return held > (np.sort(held)[-count - 1] if len(held) > count else 0)

    short, long, capped = commonest(SHORT_LIST), commonest(LISTED), np.minimum(held, MANY)
    short &= (held >= FEW) & (held[short].sum() > held.sum() / 2)
    return short | long & (held >= FEW * variance) & (capped[long].sum() > MOST * capped.sum())


def _neighbours(values: Floats, held: NDArray[np.intp], reach: int) -> tuple[Floats, Floats]:
    """The values `reach` people below and above each one, or fewer towards the extremes."""
    after = np.cumsum(held)
    before, total = after - held, after[-1]
    width = (np.minimum(before, total - after) // 2).clip(FEW, reach)
    below = np.minimum(before - width, total - 1 - 2 * FEW).clip(0)
    above = np.maximum(after - 1 + width, 2 * FEW).clip(max=total - 1)
    return values[after.searchsorted(below, "right")], values[after.searchsorted(above, "right")]


def _nearest(among: Floats, values: Floats) -> NDArray[np.intp]:
    return (among[1:] / 2 + among[:-1] / 2).searchsorted(values)


def _round_steps(column: Column, values: Floats) -> Floats:
    """The column's grain, then each coarser one that its values favour."""
    steps = [column.style.step or 10.0**-column.style.decimals]
    sample = values[:: len(values) // 2000 + 1]
    rounder = ROUND_TIMES if column.type in DATE_TYPES else ROUND_NUMBERS
    rounder = rounder[(rounder > steps[0]) & (rounder <= np.abs(sample).max())]
    count, multiples = len(sample), _divides(rounder, sample).sum(axis=1)
    for step, found in zip(rounder.tolist(), multiples.tolist(), strict=True):
        ratio = step / steps[-1]
        chance = count / ratio
        if abs(ratio - round(ratio)) < 1e-9 * ratio and found > 1.5 * chance + 3 * chance**0.5 + 2:
            steps, count = [*steps, step], found
    return np.array(steps, np.float64)


def _divides(steps: Floats, values: Floats) -> NDArray[np.bool_]:
    quotients = values / steps[:, None]
    return np.abs(quotients - np.rint(quotients)) < 1e-9 + 1e-15 * np.abs(quotients)
