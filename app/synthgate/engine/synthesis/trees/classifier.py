"""The chances of a column's classes given earlier columns, as a series of yes-or-no questions."""

from collections.abc import Sequence
from math import log
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from synthgate.engine.learn.binning import Bins
from synthgate.engine.synthesis.trees.drawing import draw_classes
from synthgate.engine.synthesis.trees.growing import Floats, grow_tree
from synthgate.engine.synthesis.trees.questions import Question
from synthgate.engine.synthesis.trees.sweeping import sweep_columns

# The chi-square that a split, and a column's own effect, must reach at a smoothing of 1.
SPLIT_EVIDENCE = 9.0
EFFECT_EVIDENCE = 0.5
# A question with fewer rows parts classes that differ little, so it needs more evidence.
NARROW_ROWS = 1500
# Each tree's rate and depth. Boosting stops early at a tree that finds nothing.
USUAL = ((1.0, 14), *[(0.4, 4)] * 7)
SLOW = ((0.2, 5),) * 60
MOST_ROWS_AN_ANSWER = 50_000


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
        cls,
        codes: NDArray[np.uint8],
        columns: Sequence[Bins],
        counts: NDArray[np.intp],
        repeats: Floats,
        questions: Sequence[Question],
        smoothing: float,
        slowly: bool,
        rng: np.random.Generator,
    ) -> Self:
        """`codes` is rows by columns, the likeliest column first, with `counts` rows a class.

        Learning `slowly` takes longer and ranks rows better, which matters for a target.
        """
        booster = _Booster(columns, smoothing, slowly)
        starts = [0, *counts.cumsum().tolist()]
        shown, packed, priors = _shaken(counts, smoothing, rng), [], []
        for question in questions:
            start, middle, end = (starts[place] for place in question)
            no, yes = (shown[question[at + 1]] - shown[question[at]] for at in (0, 1))
            first = len(booster.stages)
            rows, noes = _thinned(start, middle, end)
            narrowness = max(log(min(starts[-1], NARROW_ROWS) / (end - start)), 0)
            odds = yes / no * booster.boost(codes[rows], noes, repeats[rows], narrowness)
            packed.append((*question, first, len(booster.stages)))
            priors.append((yes / (no + yes), odds))
        links, rights, factors = map(np.concatenate, zip(*booster.trees, strict=True))
        return cls(
            np.array(packed, np.int64).reshape(-1, 5),
            np.array(priors, np.float64).reshape(-1, 2),
            np.array(booster.stages, np.int64).reshape(-1, 3),
            links,
            rights,
            factors.clip(max=np.where(factors < np.inf, 1e30, np.inf)).astype(np.float32),
            np.concatenate(booster.tables, dtype=np.float32),
        )

    def draw(
        self, codes: NDArray[np.uint8], cells: NDArray[np.uint16], rng: np.random.Generator
    ) -> NDArray[np.int32]:
        """A class for each row, balanced within each of the row's `cells`."""
        cell_count, seed = int(cells.max(initial=0)) + 1, int(rng.integers(2**32))
        return draw_classes(codes, cells, cell_count, seed, *self)


def _shaken(counts: NDArray[np.intp], smoothing: float, rng: np.random.Generator) -> list[float]:
    """Running counts, with noise that makes their variance `smoothing - 1` times a sample's.

    With few people or many columns, exact margins alone would show who was counted.
    """
    extra = smoothing - 2
    shown = rng.gamma(counts / extra, extra) + 0.01 if extra > 0 else counts
    return [0, *shown.cumsum().tolist()]


def _thinned(start: int, middle: int, end: int) -> tuple[slice | NDArray[np.intp], int]:
    """The rows to learn from, and how many say no. Odds ratios survive thinning either answer."""
    noes, yeses = min(middle - start, MOST_ROWS_AN_ANSWER), min(end - middle, MOST_ROWS_AN_ANSWER)
    if noes + yeses == end - start:
        return slice(start, end), noes
    no_rows = start + np.arange(noes) * (middle - start) // noes
    return np.append(no_rows, middle + np.arange(yeses) * (end - middle) // yeses), noes


class _Booster:
    """Collects the stages of one column's questions."""

    def __init__(self, columns: Sequence[Bins], smoothing: float, slowly: bool) -> None:
        self.offsets = np.cumsum([0, *(bins.count for bins in columns)], dtype=np.uint32)
        self.ordered = np.array([bins.ordered for bins in columns], np.bool_)
        self.smoothing, self.slowly = smoothing, slowly
        # Searching further down the list of columns costs evidence, as in a code length.
        self.search = np.log(1 + np.arange(len(columns)))
        self.stages: list[tuple[int, int, int]] = []
        self.trees: list[Any] = [(np.empty((0, 2), "u4"), np.empty((0, 32), "u1"), np.empty(0))]
        self.tables = [np.empty(0)]
        self.nodes = self.entries = 0

    def boost(
        self, codes: NDArray[np.uint8], noes: int, repeats: Floats, narrowness: float
    ) -> float:
        """Add one question's stages, and return the factor that is common to all its rows.

        A first tree takes the hard structure, a sweep the small effects, further trees what the
        two missed, and a last sweep what those disturbed.
        """
        yeses, for_split = len(codes) - noes, (SPLIT_EVIDENCE + 2 * narrowness) * self.smoothing
        if not len(self.search) or 4 * min(noes, yeses) <= for_split:
            return 1.0
        against = np.full(len(codes), noes / yeses)
        against[:noes] = yeses / noes
        rows = codes, self.offsets, self.ordered, noes, repeats, against
        splits = for_split + 2 * self.smoothing * self.search
        effects = (EFFECT_EVIDENCE + narrowness + self.search) * self.smoothing
        table, used = np.ones(self.offsets[-1]), np.zeros(len(self.search), np.bool_)

        common, first = 1.0, len(self.stages)
        for count, tree in enumerate(SLOW if self.slowly and not narrowness else USUAL):
            links, rights, factors, depth = grow_tree(*rows, splits, *tree)
            if depth:
                self.stages.append((-1, self.nodes, depth))
                self.trees.append((links, rights, factors))
                self.nodes += len(links)
            else:
                common *= factors[0]
            swept = 0 if count else sweep_columns(*rows, effects, table, used)
            if not depth and not swept:
                break
        if len(self.stages) > first or used.sum() > 1:
            sweep_columns(*rows, effects, table, used)
        for column in np.flatnonzero(used):
            self.stages.append((int(column), self.entries, 0))
            self.tables.append(table[self.offsets[column] : self.offsets[column + 1]].copy())
            self.entries += len(self.tables[-1])
        return common
