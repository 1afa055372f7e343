"""Rows as points, for linear models and for clustering."""

import warnings

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.vq import kmeans2

from synthgate.engine.learn.binning import Binning

LEVELS = 8


def points(codes: NDArray[np.uint8], binning: Binning) -> NDArray[np.float64]:
    """Binned rows in the unit cube: an ordered column's rank, or flags for the commonest levels."""
    features = []
    for column, bins in zip(codes, binning.columns, strict=True):
        if bins.ordered:
            features.append(column / (bins.count - 1))
        else:
            # Two different levels are then as far apart as the ends of an ordered column.
            flagged = range(1, min(bins.count - 1, LEVELS + 1))
            features += [(column == level) * 0.5**0.5 for level in flagged]
    return np.column_stack(features) if features else np.zeros((codes.shape[1], 1))


def k_means(
    rows: NDArray[np.float64], clusters: int, rng: np.random.Generator
) -> tuple[NDArray[np.float64], NDArray[np.int32]]:
    """The centres, and each row's cluster. Repeated rows may leave a cluster empty."""
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        return kmeans2(rows, min(clusters, len(rows)), minit="points", rng=rng)
