"""Exact inference in a graphical model, by bucket elimination on flat NumPy arrays.

The model changes shape in every round of AIM, which costs nothing here and a compilation in JAX.
"""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from synthgate.engine.synthesis.private.codec import Floats
from synthgate.engine.synthesis.private.network import Clique, cell_count, cells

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


class JunctionTree:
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
        shape = (firsts[-1], self.starts[-1])
        self.sums = sparse.csr_array((np.ones(len(rows)), (rows, columns)), shape)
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
