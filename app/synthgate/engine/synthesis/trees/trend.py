"""How high a number tends to be, given the earlier columns.

All of the number's questions share it as a predictor. Were each to learn the same effects again,
from fewer rows, the model would be both less accurate and a fuller record of those rows.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from synthgate.engine.learn.binning import Bins
from synthgate.engine.synthesis.trees.booster import Booster
from synthgate.engine.synthesis.trees.classifier import UNLIMITED, Classifier, Examples
from synthgate.engine.tables.table import Column

BINS = 64
# The share of the rows at each end that it learns from. Those in the middle say little.
OUTER = 0.3


@dataclass(frozen=True, eq=False)
class Trend:
    classifier: Classifier
    """Of one question: is the number high rather than low?"""
    bins: Bins

    @classmethod
    def fit(cls, real: Examples, first: int, booster: Booster) -> Self | None:
        """From the classes that ascend from `first` on. None if it would only repeat a column."""
        starts = np.append(0, real.counts.cumsum())
        if len(real.counts) - first < 3:
            return None
        shares = (starts[first + 1 : -1] - starts[first]) / (starts[-1] - starts[first])
        after, high = (first + 1 + int(np.abs(shares - at).argmin()) for at in (OUTER, 1 - OUTER))
        sides = np.arange(starts[first], starts[after]), np.arange(starts[high], starts[-1])
        rows, counts = np.concatenate(sides), np.array(list(map(len, sides)))
        ends = Examples(real.codes.take(rows, axis=0), counts, real.repeats[rows], UNLIMITED)
        classifier = Classifier.fit(ends, counts.astype(np.float64), [(0, 1, 2)], booster)
        if len(classifier.stages) < 2:
            return None
        return cls(classifier, Bins.fit(_odds(classifier, real.codes), BINS))

    def before(self, codes: NDArray[np.uint8]) -> NDArray[np.uint8]:
        """Rows by predictors, with the trend as a new first predictor."""
        return np.column_stack([self.bins.apply(_odds(self.classifier, codes)), codes])


def _odds(classifier: Classifier, codes: NDArray[np.uint8]) -> Column:
    return Column("trend", "number", classifier.first_odds(codes).clip(max=1e30))
