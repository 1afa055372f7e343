"""The counts at which a column's classes are drawn. Exact ones would show who was counted."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from synthgate.engine.synthesis.evening import Floats, evened_counts
from synthgate.engine.synthesis.smoothing import noise, ripple


def shown_counts(
    counts: NDArray[np.intp],
    series: Iterable[NDArray[np.intp]],
    smoothing: float,
    rng: np.random.Generator,
) -> Floats:
    """`series` are the runs of classes whose counts are likely to change smoothly."""
    added = noise(smoothing)
    shown = rng.gamma(counts / added, added) + 0.01 if added else counts.astype(np.float64)
    for classes in series:
        shown[classes] = evened_counts(shown[classes], ripple(smoothing))
    return shown
