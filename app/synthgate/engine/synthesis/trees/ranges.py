"""A margin cut into classes to predict, and new values for drawn classes."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from synthgate.engine.learn.binning import Bins
from synthgate.engine.synthesis.margins import Floats, Margin

QUANTILES = 48
LEAST_ROWS = 8
MOST_POINTS = 400
# With the quantiles and a class between each two points, these fit in a byte.
POINTS_IN_A_BYTE = 100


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

    @property
    def kinds(self) -> Floats:
        """Alike for classes whose counts are: the quantiles, or kept values of one roundness."""
        return np.where(self.margin.kept, self.margin.roundness, 0)[self.firsts]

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
