"""PrivBayes (Zhang et al. 2017): a greedy Bayesian network with noisy conditionals."""

from itertools import combinations

import numpy as np

from synthgate.engine.synthesis.private.curator import noise_distance, not_negative
from synthgate.engine.synthesis.private.network import (
    Clique,
    Conditional,
    NetworkModel,
    cell_count,
    marginal,
)
from synthgate.engine.synthesis.private.options import PrivBayesOptions
from synthgate.engine.synthesis.private.preparation import Prepared, prepare
from synthgate.engine.synthesis.protocol import Training

CHOICE_SHARE = 0.2
MOST_CELLS = 10_000
# Each new column offers this many sets of parents, which keeps wide tables quick.
MOST_PARENT_SETS = 30


def fit(training: Training, options: PrivBayesOptions) -> NetworkModel:
    prepared = prepare(training, options)
    curator, sizes, rng = prepared.curator, prepared.codec.sizes, np.random.default_rng()
    children = max(len(sizes) - 1, 1)
    choice, measurement = curator.rho / children * np.array([CHOICE_SHARE, 1 - CHOICE_SHARE])
    sigma = curator.sigma(measurement)

    names, target = training.table.names, training.roles.target
    root = names.index(target) if target in names else int(rng.integers(len(sizes)))
    network = [Conditional(root, (), prepared.codec.columns[root].shares[None])]
    gains: dict[Clique, float] = {}
    while len(network) < len(sizes):
        training.progress(len(network) / len(sizes), "Growing the network")
        placed = [node.column for node in network]
        gains = {family: gain for family, gain in gains.items() if family[-1] not in placed}
        for parents in _new_parents(placed, options.parents, rng):
            for child in set(range(len(sizes))) - set(placed):
                if len(parents) == 1 or cell_count(sizes, (*parents, child)) <= MOST_CELLS:
                    gains[*parents, child] = _gain(prepared, (*parents, child), sigma)
        family = list(gains)[curator.best(np.array(list(gains.values())), 2, choice)]
        noisy = curator.noisy(marginal(prepared.codes, sizes, family), measurement)
        counts = not_negative(noisy).reshape(-1, sizes[family[-1]])
        # The column's own shares stand in where the parents' cell is nearly empty.
        chances = counts + prepared.codec.columns[family[-1]].shares
        network.append(Conditional(family[-1], family[:-1], chances))
    return NetworkModel(network, prepared.codec, prepared.rows, prepared.notes)


def _new_parents(placed: list[int], most: int, rng: np.random.Generator) -> list[Clique]:
    """Sets of parents that hold the column placed last: itself, and some larger ones."""
    larger = [others for size in range(1, most) for others in combinations(placed[:-1], size)]
    chosen = rng.permutation(len(larger))[:MOST_PARENT_SETS]
    return [(placed[-1],), *((*larger[index], placed[-1]) for index in chosen)]


def _gain(prepared: Prepared, family: Clique, sigma: float) -> float:
    """How far the last column is from independent of the others, less the noise to be added.

    Its shares are already public, so one row changes this by at most 2.
    """
    sizes, shares = prepared.codec.sizes, prepared.codec.columns[family[-1]].shares
    counts = marginal(prepared.codes, sizes, family).reshape(-1, len(shares))
    error = np.abs(counts - np.outer(counts.sum(axis=1), shares)).sum()
    return float(error - noise_distance(sigma, counts.size))
