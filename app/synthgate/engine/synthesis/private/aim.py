"""AIM (McKenna, Mullins, Sheldon and Miklau 2022): measure where the model is worst, and refit.

The workload is all marginals of up to three columns, with more weight on those of the job's target.
"""

from functools import cache
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from synthgate.engine.synthesis.private.curator import noise_distance
from synthgate.engine.synthesis.private.graphical import Marginals
from synthgate.engine.synthesis.private.junction import buckets
from synthgate.engine.synthesis.private.network import (
    Clique,
    NetworkModel,
    cell_count,
    marginal,
    sample_codes,
)
from synthgate.engine.synthesis.private.options import AimOptions
from synthgate.engine.synthesis.private.preparation import prepare
from synthgate.engine.synthesis.protocol import Training

ROUNDS_PER_COLUMN = 4
CHOICE_SHARE = 0.1
ROUND_STEPS = 40
# The model's marginals are read off a sample, which is far cheaper than inferring each of them.
PROBE_ROWS = 30_000
TARGET_WEIGHT = 2.0


def fit(training: Training, options: AimOptions) -> NetworkModel:
    prepared = prepare(training, options)
    curator, sizes, marginals = prepared.curator, prepared.codec.sizes, Marginals(prepared)
    names, rng = training.table.names, np.random.default_rng()
    target = names.index(training.roles.target) if training.roles.target in names else None
    probe_rows = min(PROBE_ROWS, 10 * prepared.rows)

    @cache
    def real(clique: Clique) -> NDArray[np.int32]:
        return marginal(prepared.codes, sizes, clique).astype(np.int32)

    def choose(rho: float, sigma: float, most_cells: float) -> Clique:
        measured = list(marginals.evidence)
        candidates = [c for c in _candidates(measured, sizes) if cell_count(sizes, c) <= most_cells]
        weights = np.array([TARGET_WEIGHT if target in c else 1 for c in candidates])
        errors = [np.abs(real(c) - modelled(c)).sum() for c in candidates]
        noise = noise_distance(sigma, np.array([cell_count(sizes, c) for c in candidates]))

        def fits(index: int) -> bool:
            if candidates[index] in marginals.evidence:
                return True
            grown = buckets([*measured, candidates[index]], sizes)
            return sum(cell_count(sizes, bucket) for bucket in grown) <= most_cells

        return candidates[curator.best(weights * (errors - noise), weights.max(), rho, fits)]

    def modelled(clique: Clique) -> NDArray[np.floating]:
        return marginal(probe, sizes, clique) * (prepared.rows / probe_rows)

    whole = curator.rho
    rho = whole / (ROUNDS_PER_COLUMN * len(sizes))
    probe = sample_codes(marginals.fit(0), sizes, probe_rows, rng)
    while True:
        last = curator.rho < 2 * rho
        rho = curator.rho if last else rho
        sigma, used = curator.sigma(rho * (1 - CHOICE_SHARE)), 1 - (curator.rho - rho) / whole
        training.progress(0.1 + 0.8 * used, "Measuring marginals")
        clique = choose(rho * CHOICE_SHARE, sigma, max(options.model_cells * used, sum(sizes)))
        marginals.measure(clique, min(rho * (1 - CHOICE_SHARE), curator.rho))
        if last:
            return marginals.model()
        before = modelled(clique)
        probe = sample_codes(marginals.fit(ROUND_STEPS), sizes, probe_rows, rng)
        if np.abs(modelled(clique) - before).sum() <= noise_distance(sigma, len(before)):
            rho *= 2  # the measurement taught less than its noise, so later ones must be sharper


def _candidates(measured: list[Clique], sizes: tuple[int, ...]) -> list[Clique]:
    """What is measured, every pair, and the triples that extend a measured pair."""
    columns = range(len(sizes))
    triples = {tuple(sorted({*c, other})) for c in measured if len(c) == 2 for other in columns}
    return sorted({*measured, *combinations(columns, 2), *triples})
