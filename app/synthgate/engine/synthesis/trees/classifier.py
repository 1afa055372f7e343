"""The chances of a column's classes given earlier columns, as a series of yes-or-no questions."""

from collections.abc import Sequence
from math import log
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from synthgate.engine.synthesis.trees.booster import Booster
from synthgate.engine.synthesis.trees.drawing import draw_classes
from synthgate.engine.synthesis.trees.odds import Floats, apply_stages
from synthgate.engine.synthesis.trees.questions import Question

# A question with fewer rows parts classes that differ little, so it needs more evidence.
NARROW_ROWS = 1500
MOST_ROWS_AN_ANSWER = 50_000


class Reach(NamedTuple):
    """Of the classes from `first` on, the lowest and the highest that each row can have."""

    first: int
    limits: NDArray[np.int32]

    def taken(self, rows: NDArray[np.intp]) -> Self:
        return self._replace(limits=self.limits[rows]) if len(self.limits) else self


UNLIMITED = Reach(2**31, np.empty((0, 2), np.int32))


class Examples(NamedTuple):
    """The real rows, class by class."""

    codes: NDArray[np.uint8]
    """Rows by predictors, the likeliest predictor first."""
    counts: NDArray[np.intp]
    repeats: Floats
    """How many rows each row's person has in its class."""
    reach: Reach


class Classifier(NamedTuple):
    """Boosted odds for each question, packed for the drawing kernel."""

    questions: NDArray[np.int64]
    """Each question, then the range of its stages."""
    priors: Floats
    """Each question's share of yeses, and its odds before any stage."""
    stages: NDArray[np.int64]
    """(column, start in `tables`, 0) for a column's effect; (-1, first node, depth) for a tree."""
    links: NDArray[np.uint32]
    rights: NDArray[np.uint8]
    factors: NDArray[np.float32]
    tables: NDArray[np.float32]

    @classmethod
    def fit(
        cls, real: Examples, shown: Floats, questions: Sequence[Question], booster: Booster
    ) -> Self:
        """`shown` are the counts to draw the classes in proportion to."""
        starts, before = [0, *real.counts.cumsum().tolist()], [0, *shown.cumsum().tolist()]
        packed, priors = [], []
        for question in questions:
            start, middle, end = (starts[place] for place in question)
            no, yes = (before[question[at + 1]] - before[question[at]] + 1e-9 for at in (0, 1))
            first = len(booster.stages)
            rows, noes = _thinned(start, middle, end)
            odds = yes / no
            if question[0] >= real.reach.first:
                rows, noes, factor = _open(rows, noes, real.reach.limits, question[1])
                odds *= factor
            narrowness = max(log(min(starts[-1], NARROW_ROWS) / (end - start)), 0)
            broad = 3 * (end - start) > starts[-1] and not narrowness
            codes = real.codes.take(rows, axis=0)
            odds *= booster.boost(codes, noes, real.repeats[rows], narrowness, broad)
            packed.append((*question, first, len(booster.stages)))
            priors.append((yes / (no + yes), odds))
        return cls(
            np.array(packed, np.int64).reshape(-1, 5),
            np.array(priors, np.float64).reshape(-1, 2),
            *booster.packed(),
        )

    def draw(
        self,
        codes: NDArray[np.uint8],
        cells: NDArray[np.uint16],
        reach: Reach,
        rng: np.random.Generator,
    ) -> NDArray[np.int32]:
        """A class for each row, balanced within each of the row's `cells`."""
        cell_count, seed = int(cells.max(initial=0)) + 1, int(rng.integers(2**32))
        return draw_classes(codes, cells, cell_count, seed, reach.first, reach.limits, *self)

    @property
    def predictors(self) -> NDArray[np.intp]:
        """Those that any stage reads."""
        swept = self.stages[self.stages[:, 0] >= 0, 0]
        return np.union1d(swept, self.links[self.rights.any(axis=1), 0])

    def first_odds(self, codes: NDArray[np.uint8]) -> Floats:
        """Each row's odds of a yes to the first question."""
        rows, odds = np.arange(len(codes), dtype=np.uint32), np.full(len(codes), self.priors[0, 1])
        first, limits = UNLIMITED
        apply_stages(rows, odds, rows.copy(), codes, first, limits, self.questions[0], *self[2:])
        return odds


def _thinned(start: int, middle: int, end: int) -> tuple[NDArray[np.intp], int]:
    """The rows to learn from, and how many say no. Odds ratios survive thinning either answer."""
    noes, yeses = min(middle - start, MOST_ROWS_AN_ANSWER), min(end - middle, MOST_ROWS_AN_ANSWER)
    if noes + yeses == end - start:
        return np.arange(start, end), noes
    no_rows = start + np.arange(noes) * (middle - start) // noes
    return np.append(no_rows, middle + np.arange(yeses) * (end - middle) // yeses), noes


def _open(
    rows: NDArray[np.intp], noes: int, limits: NDArray[np.int32], middle: int
) -> tuple[NDArray[np.intp], int, float]:
    """The rows that could give either answer, their noes, and their odds over those of all."""
    free = (limits[rows, 0] < middle) & (limits[rows, 1] >= middle)
    no, yes = ((side.sum() + 0.5) / (len(side) + 0.5) for side in (free[:noes], free[noes:]))
    return rows[free], int(free[:noes].sum()), yes / no
