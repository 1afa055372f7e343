"""The counts at which a column's classes are drawn. Exact ones would show who was counted."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from synthgate.engine.synthesis.evening import Floats, evened_counts

# Noise costs the most fidelity for the risk that it removes, so it is the last resort.
NOISE_FROM = 2


def noise(smoothing: float) -> float:
    """The variance that is added to each count, as a multiple of a sample's."""
    return max(smoothing - NOISE_FROM, 0)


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
        shown[classes] = evened_counts(shown[classes], max(1 + added, min(smoothing, NOISE_FROM)))
    return shown
