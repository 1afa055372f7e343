"""A partially synthetic table, and how well its other columns give away a sensitive one."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from synthgate.engine.frozen import Frozen
from synthgate.engine.learn.binning import Binning, Bins
from synthgate.engine.learn.boosting import fit_boosted
from synthgate.engine.tables.table import Column, Table
from synthgate.engine.threads import in_threads

# Bins, of which one is for gaps and one for rare levels.
NUMBER_CLASSES, LEVEL_CLASSES = 6, 17
# The recall of a smaller class is mostly luck.
LEAST_ROWS = 20


class Predictability(Frozen):
    """The balanced accuracy of fresh boosted trees that guess a person's true value."""

    column: str
    chance: float
    before: float
    after: float


@dataclass(frozen=True, eq=False)
class PartialModel:
    table: Table
    predictability: tuple[Predictability, ...]
    notes: tuple[str, ...]

    def sample(self, rows: int | None, rng: np.random.Generator) -> Table:
        """Each row is a real person's, so there are never more than were trained on."""
        return self.table.take(rng.permutation(self.table.rows)[:rows])


def classes_of(column: Column) -> NDArray[np.intp]:
    """What an attacker tries to guess, numbered from 0: a level, or a fifth of the numbers."""
    bins = Bins.fit(column, NUMBER_CLASSES if column.ordered else LEVEL_CLASSES)
    return np.unique(bins.apply(column), return_inverse=True)[1]


def judged_classes(classes: NDArray[np.intp]) -> NDArray[np.intp]:
    counts = np.bincount(classes)
    return np.flatnonzero(counts >= min(LEAST_ROWS, int(counts.max())))


def balanced_accuracy(
    known: Table, classes: NDArray[np.intp], people: NDArray[np.intp], rng: np.random.Generator
) -> float:
    """The mean recall of the classes, each person guessed by trees that did not see them."""
    binning, judged = Binning.fit(known, 64), judged_classes(classes)
    codes, half = binning.apply(known), (rng.permutation(people.max() + 1) % 2 == 0)[people]

    def evidence(wanted: int) -> NDArray[np.float64]:
        """ln of how many times likelier the class is for each row than for anyone."""
        ratios = np.empty(len(classes))
        for seen in (half, ~half):
            trees = fit_boosted(codes[:, seen], binning, classes[seen] == wanted)
            scores = trees.score(codes[:, ~seen])
            ratios[~seen] = np.logaddexp(0, -trees.start) - np.logaddexp(0, -scores)
        return ratios

    guesses = judged[np.argmax(in_threads(evidence, judged), axis=0)]
    return float(np.mean([np.mean(guesses[classes == each] == each) for each in judged]))
