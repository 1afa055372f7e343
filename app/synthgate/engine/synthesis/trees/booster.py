"""Learns the odds of yes-or-no answers in stages, each of which must earn its place.

Whatever a stage learns from noise is a trace of the very people that it was fitted on.
"""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from synthgate.engine.learn.binning import Bins
from synthgate.engine.synthesis.smoothing import caution, effect_caution
from synthgate.engine.synthesis.trees.growing import Floats, grow_tree
from synthgate.engine.synthesis.trees.sweeping import sweep_columns


class Step(NamedTuple):
    """One tree. A split must reach a chi-square of `evidence`, and `search` times its column's."""

    rate: float
    depth: int
    evidence: float
    search: float


# A small step fits little of the noise, so it can do with less evidence.
USUAL = (Step(1.0, 14, 30, 2), *[Step(0.4, 4, 3, 1.2)] * 7)
SLOW = (Step(0.1, 5, 0.6, 0.25),) * 150
EFFECT_EVIDENCE = 1.0
# The share of the usual evidence that an effect needs to join a trend, as it serves every question;
# to be added beside a trend; and to be a smooth curve rather than a factor for each level.
IN_TREND, BESIDE_TREND, CURVE = 0.5, 4.0, 0.5
Part = Literal["plain", "trend", "beside trend"]
NARROWNESS = 1.5
FEWEST_ROWS = 3


class Booster:
    """Collects the stages of one column's questions."""

    def __init__(
        self, columns: Sequence[Bins], smoothing: float, slowly: bool, part: Part = "plain"
    ) -> None:
        """Learning `slowly` takes longer and ranks rows better, which matters for a target.

        Beside a trend, the first column is that trend.
        """
        self.offsets = np.cumsum([0, *(bins.count for bins in columns)], dtype=np.uint32)
        self.ordered = np.array([bins.ordered for bins in columns], np.bool_)
        self.caution, self.slowly = caution(smoothing), slowly
        # One column adds little to a leak, and the target's weak effects are what users look for.
        usual = self.caution if slowly else effect_caution(smoothing)
        self.effect_caution = usual * np.where(self.ordered, CURVE, 1)
        self.effect_caution *= {"plain": 1, "trend": IN_TREND, "beside trend": BESIDE_TREND}[part]
        if part == "beside trend":
            self.effect_caution[0] = 1
        # Searching further down the list of columns costs evidence, as in a code length.
        self.search = np.log(1 + np.arange(len(columns)))
        self.stages: list[tuple[int, int, int]] = []
        self.trees: list[Any] = [(np.empty((0, 2), "u4"), np.empty((0, 32), "u1"), np.empty(0))]
        self.tables = [np.empty(0)]
        self.nodes = self.entries = 0

    def boost(
        self, codes: NDArray[np.uint8], noes: int, repeats: Floats, narrowness: float, broad: bool
    ) -> float:
        """Add one question's stages, and return the factor that is common to all its rows.

        A first tree takes the hard structure, a sweep the small effects, further trees what the
        two missed, and a last sweep what those disturbed.
        """
        yeses, search = len(codes) - noes, self.search + NARROWNESS * narrowness
        if not len(search) or min(noes, yeses) < FEWEST_ROWS * self.caution:
            return 1.0
        against = np.full(len(codes), noes / yeses)
        against[:noes] = yeses / noes
        rows = codes, self.offsets, self.ordered, noes, repeats, against
        effects = (EFFECT_EVIDENCE + search) * self.effect_caution
        table, used = np.ones(self.offsets[-1]), np.zeros(len(search), np.bool_)

        common, first = 1.0, len(self.stages)
        for count, step in enumerate(SLOW if self.slowly and broad else USUAL):
            splits = (step.evidence + step.search * search) * self.caution
            links, rights, factors, depth = grow_tree(
                *rows, splits, self.caution, step.rate, step.depth
            )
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

    def packed(self) -> tuple[NDArray[Any], ...]:
        """The fields of `Classifier` from `stages` on."""
        links, rights, factors = map(np.concatenate, zip(*self.trees, strict=True))
        return (
            np.array(self.stages, np.int64).reshape(-1, 3),
            links,
            rights,
            factors.clip(max=np.where(factors < np.inf, 1e30, np.inf)).astype(np.float32),
            np.concatenate(self.tables, dtype=np.float32),
        )
