"""The shared-values attack, on just those columns that the release seems to have left as they were.

In a wide table, a few real columns are lost among the many synthetic ones. But their counts give
them away: they follow the training data's more closely than any random draw would.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtr

from synthgate.engine.risk.attacks.shared_values import nearer
from synthgate.engine.risk.membership.scene import Scene
from synthgate.engine.risk.search.metrics import by_value
from synthgate.engine.risk.search.values import Values

# The choice of columns rests on who is a member, so it must be too rare by chance to favour them.
SIGNIFICANCE = 0.001


def score(scene: Scene) -> NDArray[Any] | None:
    kept = [column for column in scene.as_released if _kept(column, scene.study.training.rows)]
    if not 1 < len(kept) < len(scene.names):
        return None
    return nearer(*scene.search(by_value, 1, kept).attacked.nearest)


def _kept(column: Values, trained: int) -> bool:
    """Pearson's test, for a fit that is too good."""
    held = np.bincount(column.real[:trained], minlength=column.count)
    released = np.bincount(column.release, minlength=column.count)
    growth = len(column.release) / trained
    misfit = ((released - growth * held) ** 2 / (growth * np.maximum(held, 1))).sum()
    return bool(chdtr(np.count_nonzero(held) - 1, misfit) < SIGNIFICANCE)
