"""A Bayesian network over codes: the form in which every marginal method ends."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from synthgate.engine.synthesis.private.codec import Codec, Codes, Floats, draw
from synthgate.engine.tables.table import Table

Clique = tuple[int, ...]
"""Column numbers. Their cells are numbered with the last column running fastest."""


def cells(codes: Codes, sizes: tuple[int, ...], clique: Clique) -> NDArray[np.int32]:
    """Each row's cell."""
    cell = np.zeros(codes.shape[1], np.int32)
    for column in clique:
        cell *= sizes[column]
        cell += codes[column]
    return cell


def cell_count(sizes: tuple[int, ...], clique: Clique) -> int:
    return math.prod(sizes[column] for column in clique)


def marginal(codes: Codes, sizes: tuple[int, ...], clique: Clique) -> NDArray[np.intp]:
    """The rows in each cell."""
    return np.bincount(cells(codes, sizes, clique), minlength=cell_count(sizes, clique))


@dataclass(frozen=True, eq=False)
class Conditional:
    """The chances of a column's bins, with a line for each cell of its parents."""

    column: int
    parents: Clique
    chances: Floats


def sample_codes(
    network: list[Conditional], sizes: tuple[int, ...], rows: int, rng: np.random.Generator
) -> Codes:
    """Draw the columns in turn; parents come before their children."""
    codes = np.zeros((len(sizes), rows), np.int32)
    for node in network:
        codes[node.column] = draw(node.chances, cells(codes, sizes, node.parents), rng)
    return codes


@dataclass(frozen=True, eq=False)
class NetworkModel:
    """Everything here came through the curator, so samples of any size cost nothing more."""

    network: list[Conditional]
    codec: Codec
    rows: int
    notes: tuple[str, ...]

    def sample(self, rows: int | None, rng: np.random.Generator) -> Table:
        codes = sample_codes(self.network, self.codec.sizes, rows or self.rows, rng)
        return self.codec.decode(codes, rng)
