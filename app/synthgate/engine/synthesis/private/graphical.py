"""The graphical model that best explains noisy marginals (McKenna, Sheldon and Miklau 2019).

Inference is bucket elimination on flat NumPy arrays. The model changes shape in every round of
AIM, which costs nothing here and a new compilation in JAX.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from synthgate.engine.synthesis.private.codec import Floats
from synthgate.engine.synthesis.private.network import (
    Clique,
    Conditional,
    NetworkModel,
    cell_count,
    cells,
    marginal,
)
from synthgate.engine.synthesis.private.preparation import Prepared

FINAL_STEPS = 600
MOMENTUM = 0.95
# Keeps every chance above 0, so that no cell of parents is left with nothing to draw.
LOWEST_LOG = -200.0
TINY = 1e-250


def buckets(cliques: Iterable[Clique], sizes: tuple[int, ...]) -> list[Clique]:
    """Eliminate the cheapest column in turn. A bucket is its remaining neighbours, then itself."""
    around = {column: {column} for column in range(len(sizes))}
    for clique in cliques:
        for column in clique:
            around[column].update(clique)
    cost = {column: cell_count(sizes, tuple(others)) for column, others in around.items()}
    found = []
    while cost:
        column = min(cost, key=cost.__getitem__)
        others = around.pop(column) - {column}
        del cost[column]
        for other in others:
            around[other] = (around[other] | others) - {column}
            cost[other] = cell_count(sizes, tuple(around[other]))
        found.append((*sorted(others), column))
    return found


class _Tree:
    """The buckets of some cliques, with all their cells in one flat array."""

    def __init__(self, cliques: list[Clique], sizes: tuple[int, ...]) -> None:
        self.sizes, self.buckets = sizes, buckets(cliques, sizes)
        turn = {bucket[-1]: index for index, bucket in enumerate(self.buckets)}
        self.starts = np.cumsum([0, *(cell_count(sizes, bucket) for bucket in self.buckets)])
        grids = [self._grid(bucket) for bucket in self.buckets]

        def home(clique: Clique) -> tuple[int, NDArray[np.intp]]:
            """A bucket that holds the clique, and the clique's cell for each of the bucket's."""
            index = min(turn[column] for column in clique)
            return index, cells(grids[index], sizes, clique).astype(np.intp)

        self.links = [home(bucket[:-1]) if bucket[:-1] else None for bucket in self.buckets]
        firsts = np.cumsum([0, *(cell_count(sizes, clique) for clique in cliques)])
        homes = [home(clique) for clique in cliques]
        rows = np.concatenate([cell + firsts[n] for n, (_, cell) in enumerate(homes)])
        columns = np.concatenate([np.arange(*self.starts[n : n + 2]) for n, _ in homes])
        self.sums = sparse.csr_array((np.ones(len(rows)), (rows, columns)))
        self.spreads = self.sums.T

    def _grid(self, bucket: Clique) -> NDArray[np.int32]:
        """The codes of every cell of a bucket, as if they were rows."""
        grid = np.zeros((len(self.sizes), cell_count(self.sizes, bucket)), np.int32)
        grid[list(bucket)] = np.indices([self.sizes[c] for c in bucket]).reshape(len(bucket), -1)
        return grid

    def conditionals(self, potentials: Floats) -> list[Floats]:
        logs = np.split(self.spreads @ potentials, self.starts[1:-1])
        tables = [np.exp(np.maximum(log - log.max(), LOWEST_LOG)) for log in logs]
        for index, (bucket, link) in enumerate(zip(self.buckets, self.links, strict=True)):
            table = tables[index].reshape(-1, self.sizes[bucket[-1]]) + TINY
            message = table.sum(axis=1)
            tables[index] = table / message[:, None]
            if link:
                tables[link[0]] *= (message / message.max())[link[1]]
        return tables

    def marginals(self, potentials: Floats) -> Floats:
        """The chance of every cell of every clique."""
        tables = self.conditionals(potentials)
        for table, link in zip(tables[::-1], self.links[::-1], strict=True):
            if link:
                table *= np.bincount(link[1], tables[link[0]].ravel())[:, None]
        chances: Floats = self.sums @ np.concatenate(tables, axis=None)
        return chances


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
        tree, known = _Tree(list(self.evidence), self.sizes), list(self.evidence.values())
        shares = np.concatenate([each.counts for each in known]) / self.prepared.rows
        weights = np.concatenate([each.precision for each in known])
        weights /= weights.max()

        def loss_and_slope(potentials: Floats) -> tuple[float, Floats]:
            error = tree.marginals(potentials) - shares
            return float(error @ (weights * error)), weights * error

        best = np.concatenate([each.potential for each in known])
        loss, slope = loss_and_slope(best)
        rate, velocity = 1.0, np.zeros_like(best)
        for _ in range(steps):
            move = MOMENTUM * velocity - rate * slope
            new_loss, new_slope = loss_and_slope(best + move)
            if new_loss < loss:
                best, loss, slope = best + move, new_loss, new_slope
                velocity, rate = move, rate * 1.1
            else:
                velocity, rate = np.zeros_like(best), rate / 2

        ends = np.cumsum([len(each.counts) for each in known])
        for each, potential in zip(known, np.split(best, ends[:-1]), strict=True):
            each.potential = potential
        tables = zip(tree.buckets, tree.conditionals(best), strict=True)
        return [Conditional(bucket[-1], bucket[:-1], table) for bucket, table in tables][::-1]

    def model(self) -> NetworkModel:
        prepared = self.prepared
        return NetworkModel(self.fit(FINAL_STEPS), prepared.codec, prepared.rows, prepared.notes)
