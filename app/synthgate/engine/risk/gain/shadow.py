"""The shadow-model game: can an attacker tell releases made with a person from those without?"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from synthgate.engine.risk.intervals import Bounds, mean
from synthgate.engine.threads import in_threads

Observe = Callable[[bool, np.random.Generator], NDArray[np.float64]]
"""Fit one shadow model, with the target or without, and give one row of features per sample."""

FOLDS = 4
TREES = 50
MOST_FEATURES = 60


def play(observe: Observe, fits: int, rng: np.random.Generator, confidence: float) -> Bounds:
    """The chance that a random forest is right, from `fits` models of each kind; at least 4.

    Samples of one model are alike, so models are held out whole and the bounds are over models.
    """
    # Imported here, as it is slow to load and few jobs play the game.
    from sklearn.ensemble import RandomForestClassifier

    member = np.arange(2 * fits) % 2 == 0
    games = zip(member.tolist(), rng.spawn(2 * fits), strict=True)
    seen = in_threads(lambda game: observe(*game), games)
    fit = np.repeat(np.arange(2 * fits), [len(samples) for samples in seen])
    largest = float(np.finfo(np.float32).max) / len(fit)  # the forest sums them in single precision
    features = np.nan_to_num(np.concatenate(seen)).clip(-largest, largest)
    labels, fold = member[fit], fit // 2 % FOLDS
    seed, right = int(rng.integers(2**32)), np.empty(len(fit))

    def attack(held_out: int) -> None:
        tested = fold == held_out
        kept = features[:, _telling(features[~tested], labels[~tested])]
        forest = RandomForestClassifier(TREES, max_features=0.2, random_state=seed)
        forest.fit(kept[~tested], labels[~tested])
        right[tested] = forest.predict(kept[tested]) == labels[tested]

    in_threads(attack, range(FOLDS))
    return mean(np.bincount(fit, right) / np.bincount(fit), confidence)


def _telling(features: NDArray[np.float64], labels: NDArray[np.bool_]) -> NDArray[np.intp]:
    """The features whose means differ most. A forest would lose them among a thousand others."""
    gap = np.abs(features[labels].mean(axis=0) - features[~labels].mean(axis=0))
    return np.argsort(-gap / np.maximum(features.std(axis=0), 1e-12), kind="stable")[:MOST_FEATURES]
