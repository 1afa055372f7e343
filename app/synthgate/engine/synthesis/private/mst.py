"""MST (McKenna, Miklau and Sheldon 2021): noisy two-way marginals along a spanning tree."""

from itertools import combinations

import numpy as np

from synthgate.engine.synthesis.private.curator import noise_distance
from synthgate.engine.synthesis.private.graphical import Marginals
from synthgate.engine.synthesis.private.network import NetworkModel, cell_count, marginal
from synthgate.engine.synthesis.private.options import PrivateOptions
from synthgate.engine.synthesis.private.preparation import prepare
from synthgate.engine.synthesis.protocol import Training

# Of what the domain left. Strong pairs are easy to tell, so this is less than the paper's half.
CHOICE_SHARE = 0.2


def fit(training: Training, options: PrivateOptions) -> NetworkModel:
    prepared = prepare(training, options)
    curator, sizes, marginals = prepared.curator, prepared.codec.sizes, Marginals(prepared)
    shares = [column.shares for column in prepared.codec.columns]
    edges = len(sizes) - 1
    choice, measurement = curator.rho / max(edges, 1) * np.array([CHOICE_SHARE, 1 - CHOICE_SHARE])

    def gain(a: int, b: int) -> float:
        """How far the pair is from independent, less the noise that measuring it would bring."""
        independent = np.outer(shares[a], shares[b]).ravel() * prepared.rows
        error = np.abs(marginal(prepared.codes, sizes, (a, b)) - independent).sum()
        return float(error - noise_distance(curator.sigma(measurement), cell_count(sizes, (a, b))))

    training.progress(0.3, "Choosing a tree")
    pairs = np.array(list(combinations(range(len(sizes)), 2)))
    gains = np.array([gain(a, b) for a, b in pairs])
    component = np.arange(len(sizes))
    for _ in range(edges):
        apart = component[pairs[:, 0]] != component[pairs[:, 1]]
        a, b = pairs[apart][curator.best(gains[apart], 1, choice)].tolist()
        component[component == component[a]] = component[b]
        marginals.measure((a, b), measurement)
    training.progress(0.6, "Fitting the tree")
    return marginals.model()
