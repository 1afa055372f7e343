"""The log-cluster measure (Woo, Reiter, Oganian and Karr 2009)."""

import numpy as np
from numpy.typing import NDArray

from synthgate.engine.learn.features import k_means, points
from synthgate.engine.utility.measure import Measure, NotApplicable
from synthgate.engine.utility.samples import Sample, Samples

CLUSTERS = 20
MOST_ROWS = 3000


class LogCluster(Measure):
    title: str = "Log-cluster: how unevenly real and synthetic rows mix (lower is better)"


def measure_log_cluster(samples: Samples) -> LogCluster:
    if min(samples.real.rows, samples.release.rows) < CLUSTERS:
        raise NotApplicable(f"It needs at least {CLUSTERS} real and synthetic rows.")

    def figure(other: Sample) -> float:
        rows = min(samples.real.rows, other.rows, MOST_ROWS)
        codes = np.hstack([samples.real.codes[:, :rows], other.codes[:, :rows]])
        stacked = points(codes, samples.binning)
        _, cluster = k_means(stacked, CLUSTERS, samples.study.rng("clusters"))
        return log_cluster(cluster, np.arange(2 * rows) < rows)

    return LogCluster(**samples.compare(figure))


def log_cluster(cluster: NDArray[np.int32], real: NDArray[np.bool_]) -> float:
    """ln of the mean over clusters of (real share - overall real share) squared."""
    sizes = np.bincount(cluster)
    shares = np.bincount(cluster, real)[sizes > 0] / sizes[sizes > 0]
    # A perfect mix would give minus infinity; one row out of place is the finest it can resolve.
    return float(np.log(max(np.mean((shares - real.mean()) ** 2), len(real) ** -2.0)))
