"""How a column's values become classes to predict, and drawn classes become values again."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from synthgate.engine.synthesis.margins import Margin
from synthgate.engine.synthesis.trees.classifier import Question

Floats = NDArray[np.float64]
QUANTILES = 48
LEAST_ROWS = 8
MOST_POINTS = 400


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

    @property
    def edges(self) -> Floats:
        values, firsts = self.margin.values, self.firsts[1:]
        return values[firsts - 1] / 2 + values[firsts] / 2

    def draw(self, classes: NDArray[Any], rng: np.random.Generator) -> Floats:
        """Values for rows of these classes, spread evenly over each class's real values."""
        ends = self.margin.counts.cumsum()
        bounds = np.append(0, ends)[np.append(self.firsts, len(ends))]
        order = rng.permutation(len(classes))
        order = order[classes[order].astype(np.int16).argsort(kind="stable")]
        sorted_classes = classes[order]
        wanted = np.bincount(classes, minlength=len(self.firsts))
        place = np.arange(len(classes)) - (wanted.cumsum() - wanted)[sorted_classes]
        share = (place + rng.random(len(classes))) / wanted[sorted_classes]
        rank = bounds[sorted_classes] + share * np.diff(bounds)[sorted_classes]
        values = np.empty(len(classes))
        values[order] = self.margin.stand_ins(ends.searchsorted(rank, "right"), rng)
        return values


def halving(counts: NDArray[np.intp], first_cuts: list[int]) -> list[Question]:
    """Questions that part ordered classes at `first_cuts`, and then into halves of the rows."""
    before = np.append(0, counts.cumsum())
    questions, spans = [], [(0, len(counts))]
    while spans:
        low, high = spans.pop()
        if high - low < 2:
            continue
        middle = next((cut for cut in first_cuts if low < cut < high), None)
        if middle is None:
            middle = low + 1 + np.abs(2 * before[low + 1 : high] - before[low] - before[high]).argmin()
        questions.append((low, int(middle), high))
        spans += [(low, int(middle)), (int(middle), high)]
    return questions


def grouping(counts: NDArray[np.intp], profiles: Floats) -> tuple[NDArray[np.intp], list[Question]]:
    """An order of levels, and questions that part them along their profiles' principal direction."""
    order = np.arange(len(counts))
    questions, spans = [], [(0, len(counts))]
    while spans:
        low, high = spans.pop()
        if high - low < 2:
            continue
        middle = low + 1
        if high - low > 2:
            levels = order[low:high]
            weights = counts[levels] / counts[levels].sum()
            centred = profiles[levels] - weights @ profiles[levels]
            scores = centred @ centred[(weights * (centred**2).sum(axis=1)).argmax()]
            for _ in range(3):
                scores = centred @ ((weights * scores) @ centred)
            ranks = scores.argsort(kind="stable")
            order[low:high] = levels[ranks]
            share, moment = weights[ranks].cumsum()[:-1], (weights * scores)[ranks].cumsum()[:-1]
            # The cut that parts the scores best, leaning towards halves to keep the series short.
            middle += int(((moment**2 + 1e-300) / np.sqrt(share * (1 - share))).argmax())
            if not scores.any():
                middle = (low + high) // 2
        questions.append((low, middle, high))
        spans += [(low, middle), (middle, high)]
    return order, questions
