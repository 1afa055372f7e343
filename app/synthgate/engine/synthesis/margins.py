"""The values of a number or date column that are safe to release, and new ones for the rest."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from synthgate.engine.synthesis.rarity import FEW, holders
from synthgate.engine.tables.table import DAY, Column

Floats = NDArray[np.float64]
MOST_ROWS = 65_536
# A value that this many people hold is kept, and a new value is drawn from among this many
# neighbours on each side.
MANY = 30
# So few values can all be kept, as their counts say next to nothing about who was counted.
COMMONEST = 100
# How many times as common as its neighbours a value must be to count as a point mass.
SPIKE = 4
ROUND_NUMBERS = np.array([1, 2, 2.5, 5])[:, None] * 10.0 ** np.arange(-6, 10)
ROUND_TIMES = np.array([60, 300, 900, 1800, 3600, DAY])


@dataclass(frozen=True, eq=False)
class Margin:
    """Each distinct real value in order, with its rows and the range that stands in for it."""

    values: Floats
    counts: NDArray[np.intp]
    low: Floats
    high: Floats
    step: Floats
    """The stand-ins are multiples of this, so that round numbers stay round."""

    @classmethod
    def fit(cls, column: Column, people: NDArray[np.intp], rng: np.random.Generator) -> Self:
        rows = np.flatnonzero(np.isfinite(column.values))
        if len(rows) > MOST_ROWS:
            rows = rng.choice(rows, MOST_ROWS, replace=False)
        values, which, counts = np.unique(column.values[rows], return_inverse=True, return_counts=True)
        person = np.unique(people[rows], return_inverse=True)[1]
        if person.max(initial=-1) + 1 < FEW:
            return cls(values[:0], counts[:0], values[:0], values[:0], values[:0])
        held = holders(which, person)
        steps = _round_steps(column, values)
        step = steps[_roundness(values, steps)]
        reach = int(np.clip(len(rows) // 100, FEW, MANY))

        low, high = _neighbours(values, held, reach)
        expected = (held + 2 * reach) / ((high - low) / step + 1)
        commonest = held > np.sort(held)[-COMMONEST - 1] if len(held) > COMMONEST else True
        kept = (held >= MANY) | ((held >= FEW) & (commonest | (held >= SPIKE * expected)))
        if not kept.all():
            # Stand-ins stay within the rare values' own span, away from any sentinel such as 999.
            rare = ~kept
            among_rare = _neighbours(values[rare], held[rare], reach)
            least, most = reached(values[which[rare[which]]], person[rare[which]])
            low[rare] = np.maximum(low[rare], among_rare[0]).clip(least, most)
            high[rare] = np.minimum(high[rare], among_rare[1]).clip(least, most)
            if kept.any():
                cramped = rare & ((low >= high) | (least >= most))
                low[cramped] = high[cramped] = _nearest(values[kept], values[cramped])
            else:
                low[low >= high], high[low >= high] = least, most
        low[kept] = high[kept] = values[kept]
        fitting = np.searchsorted(steps, (high - low) / 3, "right") - 1
        return cls(values, counts, low, high, np.minimum(step, steps[fitting.clip(0)]))

    @property
    def kept(self) -> NDArray[np.bool_]:
        return (self.low == self.values) & (self.high == self.values)

    def stand_ins(self, which: NDArray[np.integer], rng: np.random.Generator) -> Floats:
        """A value to release for each of these real values. Round it to the column's precision."""
        low, high, step = self.low[which], self.high[which], self.step[which]
        first, last = np.ceil(low / step - 1e-6), np.floor(high / step + 1e-6)
        drawn = (first + np.floor(rng.random(len(which)) * (last - first + 1))) * step
        return np.where(low < high, drawn, low)


def blurred(column: Column, people: NDArray[np.intp], rng: np.random.Generator) -> Column:
    """The column with a stand-in for each rare value."""
    margin, values = Margin.fit(column, people, rng), np.full(len(people), np.nan)
    if len(margin.values):
        present = ~column.missing
        which = margin.values.searchsorted(column.values[present]).clip(max=len(margin.values) - 1)
        values[present] = column.rounded(margin.stand_ins(which, rng))
    return column.holding(values)


def reached(values: Floats, people: NDArray[np.intp]) -> tuple[float, float]:
    """The lowest and the highest value that `FEW` people reach, or as near as there are people."""
    lowest, highest = np.full((2, people.max() + 1), np.inf)
    np.minimum.at(lowest, people, values)
    np.minimum.at(highest, people, -values)
    rank = min(FEW, (np.isfinite(lowest).sum() + 1) // 2) - 1
    least, most = np.partition(lowest, rank)[rank], -np.partition(highest, rank)[rank]
    return min(least, most), max(least, most)


def _neighbours(values: Floats, held: NDArray[np.intp], reach: int) -> tuple[Floats, Floats]:
    """The values `reach` people below and above each one, narrowing towards the extremes."""
    after = np.cumsum(held)
    before, last = after - held, after[-1] - 1
    width = np.minimum(before, last + 1 - after).__floordiv__(3).clip(FEW, reach)
    below = np.minimum(before - width, last - 2 * FEW).clip(0)
    above = np.maximum(after - 1 + width, 2 * FEW).clip(None, last)
    return values[after.searchsorted(below, "right")], values[after.searchsorted(above, "right")]


def _nearest(among: Floats, values: Floats) -> Floats:
    return among[np.searchsorted(among[1:] / 2 + among[:-1] / 2, values)]


def _round_steps(column: Column, values: Floats) -> Floats:
    """The column's grain, then each coarser one that its values favour."""
    grain = column.style.step or 10.0**-column.style.decimals
    if column.type == "date":
        return np.array([grain])
    candidates = ROUND_TIMES if column.type == "datetime" else np.sort(ROUND_NUMBERS.ravel())
    sample = values[:: len(values) // 2000 + 1]
    candidates = candidates[(candidates > grain) & (candidates <= np.abs(sample).max())]
    shares = _divides(candidates[:, None], sample).sum(axis=1)
    steps, count = [grain], len(sample)
    for step, multiples in zip(candidates.tolist(), shares.tolist(), strict=True):
        ratio = step / steps[-1]
        chance = count / ratio
        if abs(ratio - round(ratio)) < 1e-6 and multiples > 1.5 * chance + 3 * chance**0.5 + 2:
            steps, count = [*steps, step], multiples
    return np.array(steps, np.float64)


def _roundness(values: Floats, steps: Floats) -> NDArray[np.intp]:
    return _divides(steps[1:, None], values).sum(axis=0)


def _divides(step: Floats, values: Floats) -> NDArray[np.bool_]:
    quotient = values / step
    return np.abs(quotient - np.rint(quotient)) < 1e-9 * (1 + 1e-6 * np.abs(quotient))
