"""The only way in which counts of real rows reach a private method: with OpenDP's exact noise."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from opendp import domains, measurements, measures, metrics
from opendp.mod import enable_features
from scipy.special import ndtri

from synthgate.engine.synthesis.private.codec import Floats

enable_features("contrib")

# The weight of a cell that the noise hid.
LEAST_WEIGHT = 1e-3
# OpenDP's ranking takes time in proportion to this.
RANKED_AT_ONCE = 16


class Curator:
    """Answers queries under zCDP until its budget is gone. No seed reaches its noise.

    A query's cost may depend on earlier answers: a fixed total keeps the guarantee all the same
    (Whitehouse, Ramdas, Rogers and Wu 2023).
    """

    def __init__(self, rho: float, delta: float, rows_per_person: int) -> None:
        self.rho = rho
        """What is left to spend."""
        self.delta = delta
        """What is left of the chance that `common` names a value because of one person."""
        self.rows_per_person = rows_per_person

    def sigma(self, rho: float) -> float:
        """The noise on each count of a histogram that costs `rho`."""
        return self.rows_per_person / float(np.sqrt(2 * rho))

    def noisy(self, counts: NDArray[np.integer], rho: float) -> Floats:
        """A histogram, in which each row counts at most once, with discrete Gaussian noise."""
        self._charge(rho)
        gaussian = measurements.make_gaussian(
            domains.vector_domain(domains.atom_domain(T="i64")),
            metrics.l2_distance(T=float),
            self.sigma(rho),
        )
        return np.array(gaussian(counts.astype(np.int64)) if len(counts) else [], np.float64)

    def common(self, values: Floats, rho: float, delta: float) -> tuple[Floats, Floats]:
        """The values that many people hold, with their noisy counts."""
        self._charge(delta=delta)
        # Adding 0 turns -0 into 0, or one person's sign could stand for everybody's zero.
        distinct, counts = np.unique(values + 0.0, return_counts=True)
        cap = self.rows_per_person
        shared = counts > cap
        noisy = self.noisy(counts[shared], rho)
        # One person brings at most `cap` values into `shared`, each with at most 2 cap rows.
        # Discrete noise has no more of a tail than continuous noise has one step earlier.
        kept = noisy > 2 * cap + 1 - self.sigma(rho) * ndtri(delta / cap)
        return distinct[shared][kept], noisy[kept]

    def best(
        self,
        scores: Floats,
        sensitivity: float,
        rho: float,
        allowed: Callable[[int], bool] = lambda index: True,
    ) -> int:
        """The exponential mechanism, where one row moves each score by at most `sensitivity`.

        `allowed` must not look at the data, and must allow something. The first allowed candidate
        in a ranking by Gumbel noise is a single draw among the allowed, and few need the test.
        """
        self._charge(rho)
        left = np.arange(len(scores))
        while True:
            ranking = measurements.make_noisy_top_k(
                domains.vector_domain(domains.atom_domain(T=float, nan=False)),
                metrics.linf_distance(T=float),
                measures.zero_concentrated_divergence(),
                k=min(RANKED_AT_ONCE, len(left)),
                scale=sensitivity * self.sigma(rho),
            )
            top = ranking(scores[left].tolist())
            for index in filter(allowed, left[top].tolist()):
                return int(index)
            left = np.delete(left, top)

    def _charge(self, rho: float = 0, delta: float = 0) -> None:
        # The margin forgives rounding in the shares.
        if rho > self.rho * (1 + 1e-9) or delta > self.delta * (1 + 1e-9):
            raise RuntimeError("A private method tried to spend more than its budget.")
        self.rho, self.delta = max(self.rho - rho, 0), max(self.delta - delta, 0)


def not_negative(noisy: Floats) -> Floats:
    """The nearest positive counts with the same sum: clipping alone would feed the empty ones."""
    largest_first = np.sort(noisy)[::-1]
    excess = (largest_first.cumsum() - max(noisy.sum(), 1)) / np.arange(1, len(noisy) + 1)
    return np.maximum(noisy - excess.max(), LEAST_WEIGHT)


def noise_distance(sigma: float, cell_counts: NDArray[np.intp] | int) -> Floats:
    """The expected L1 error of a marginal measured with this much noise."""
    return np.sqrt(2 / np.pi) * sigma * np.asarray(cell_counts)
