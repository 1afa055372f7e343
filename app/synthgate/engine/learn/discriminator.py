"""How well boosted trees tell two tables apart."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from synthgate.engine.learn.binning import Binning
from synthgate.engine.learn.boosting import Floats, fit_boosted
from synthgate.engine.tables.table import Table
from synthgate.engine.threads import in_threads

FOLDS = 2
BINS = 64


def cross_scores(
    a: Table,
    b: Table,
    rng: np.random.Generator,
    people_a: NDArray[np.intp] | None = None,
    people_b: NDArray[np.intp] | None = None,
) -> tuple[Floats, Floats]:
    """The chance that each row of `a` and of `b` is from `b`, by a model that did not see it.

    A person's rows stay in one fold; otherwise the model would recognise the person.
    """
    stacked = a.stacked(b)
    binning = Binning.fit(stacked, BINS)
    codes = binning.apply(stacked)
    labels = np.arange(stacked.rows) >= a.rows
    fold = np.concatenate([_folds(a, people_a, rng), _folds(b, people_b, rng)])
    scores = np.empty(stacked.rows)

    def predict(left_out: int) -> None:
        unseen = fold == left_out
        model = fit_boosted(codes[:, ~unseen], binning, labels[~unseen])
        scores[unseen] = expit(model.score(codes[:, unseen]))

    in_threads(predict, range(FOLDS))
    return scores[~labels], scores[labels]


def _folds(table: Table, people: NDArray[np.intp] | None, rng: np.random.Generator) -> NDArray:
    person = np.arange(table.rows) if people is None else np.unique(people, return_inverse=True)[1]
    return rng.permutation(person.max(initial=-1) + 1)[person] % FOLDS


def auc(low: NDArray, high: NDArray) -> float:
    """The chance that a score from `high` is above one from `low`; a tie counts half."""
    low = np.sort(low)
    below = np.searchsorted(low, high, "left") + np.searchsorted(low, high, "right")
    return float(below.mean() / 2 / len(low))
