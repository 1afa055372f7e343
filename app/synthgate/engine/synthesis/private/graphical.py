"""The graphical model that best explains noisy marginals (McKenna, Sheldon and Miklau 2019)."""

from dataclasses import dataclass, field

import numpy as np

from synthgate.engine.synthesis.private.codec import Floats
from synthgate.engine.synthesis.private.junction import JunctionTree
from synthgate.engine.synthesis.private.network import (
    Clique,
    Conditional,
    NetworkModel,
    marginal,
)
from synthgate.engine.synthesis.private.preparation import Prepared

FINAL_STEPS = 600
MOMENTUM = 0.95
# The fit ends when this many steps have lowered chi-squared by less than `SETTLED`.
PATIENCE, SETTLED = 30, 0.1


@dataclass(eq=False)
class _Evidence:
    """The precision-weighted mean of all measurements of one clique, and its log-potential."""

    counts: Floats
    precision: Floats
    potential: Floats


@dataclass(eq=False)
class Marginals:
    """The noisy marginals so far, starting with the domain's one-way counts."""

    prepared: Prepared
    evidence: dict[Clique, _Evidence] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.sizes = self.prepared.codec.sizes
        for index, column in enumerate(self.prepared.codec.columns):
            counts = column.shares * self.prepared.rows
            # Rows outside the domain's pieces were not counted, which is an error of its own.
            lost = abs(self.prepared.rows - column.weights.sum()) * column.shares
            variance = self.prepared.sigma**2 * np.bincount(column.bins) + lost**2
            self.evidence[index,] = _Evidence(counts, 1 / variance, np.log(column.shares))

    def measure(self, clique: Clique, rho: float) -> None:
        curator = self.prepared.curator
        noisy = curator.noisy(marginal(self.prepared.codes, self.sizes, clique), rho)
        known = self.evidence.setdefault(clique, _Evidence(*np.zeros((3, len(noisy)))))
        precision = curator.sigma(rho) ** -2
        known.precision = known.precision + precision
        known.counts = known.counts + (noisy - known.counts) * precision / known.precision

    def fit(self, steps: int) -> list[Conditional]:
        """Weighted least squares by mirror descent with momentum, from where the last fit ended."""
        tree, known = JunctionTree(list(self.evidence), self.sizes), list(self.evidence.values())
        shares = np.concatenate([each.counts for each in known]) / self.prepared.rows
        weights = np.concatenate([each.precision for each in known])
        settled = SETTLED / (weights.max() * self.prepared.rows**2)
        weights /= weights.max()

        def loss_and_slope(potentials: Floats) -> tuple[float, Floats]:
            error = tree.marginals(potentials) - shares
            return float(error @ (weights * error)), weights * error

        best = np.concatenate([each.potential for each in known])
        loss, slope = loss_and_slope(best)
        rate, velocity, losses = 1.0, np.zeros_like(best), [loss]
        for _ in range(steps):
            move = MOMENTUM * velocity - rate * slope
            new_loss, new_slope = loss_and_slope(best + move)
            if new_loss < loss:
                best, loss, slope = best + move, new_loss, new_slope
                velocity, rate = move, rate * 1.1
            else:
                velocity, rate = np.zeros_like(best), rate / 2
            losses.append(loss)
            if len(losses) > PATIENCE and losses[-PATIENCE] - loss < settled:
                break

        ends = np.cumsum([len(each.counts) for each in known])
        for each, potential in zip(known, np.split(best, ends[:-1]), strict=True):
            each.potential = potential
        tables = zip(tree.buckets, tree.conditionals(best), strict=True)
        return [Conditional(bucket[-1], bucket[:-1], table) for bucket, table in tables][::-1]

    def model(self) -> NetworkModel:
        prepared = self.prepared
        return NetworkModel(self.fit(FINAL_STEPS), prepared.codec, prepared.rows, prepared.notes)
