"""Whether the release leans a person's way wherever a model of the data is surprised by them.

A model that is fitted to people bends a little towards each of them, in each of its thousands of
parameters, and so do the rows that it draws. This attack fits `trees` to real and released rows
together, to learn what a good model would tell apart. It refits every leaf to the release and to
other real people, and takes the likelihood ratio of the two, to first order.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from synthgate.engine.learn.discriminator import auc
from synthgate.engine.risk.attacks.marginals import reference_half
from synthgate.engine.risk.attacks.refitting import RELEASE, Ratios, column_ratios
from synthgate.engine.risk.membership.scene import Scene
from synthgate.engine.risk.search.metrics import Floats, by_frequency
from synthgate.engine.synthesis.protocol import Training
from synthgate.engine.synthesis.trees.model import fit
from synthgate.engine.synthesis.trees.options import TreesOptions
from synthgate.engine.tables.table import Column, Table

# The attack is strongest at about the synthesiser's own smoothing, and loses little to either side.
SMOOTHING = 5
MOST_COLUMNS, MOST_LEVELS = 200, 1000
# The model's shape is learnt from a sample. Every row counts when its leaves are refitted.
FITTED_CELLS, FEWEST_FITTED = 2_000_000, 20_000
# In units of its usual size: the most that one column can say of a row.
LOUDEST = 2


def score(scene: Scene) -> Floats:
    return scene.once(by_person)[0, scene.people.people[scene.rows]]


def regression_score(scene: Scene) -> Floats:
    """The part that finds a model which only moves numbers up or down. The rest would drown it."""
    return scene.once(by_person)[1, scene.people.people[scene.rows]]


def area(scene: Scene) -> float:
    """The AUC of `score` over all the real people, attacked or not."""
    members, others = np.split(scene.once(by_person)[0], [scene.members])
    return auc(others, members)


def by_person(scene: Scene) -> Floats:
    """Both scores, for every real person."""
    rng, compared = scene.study.rng("likelihood attack"), scene.as_released
    chosen = np.sort(rng.permutation(len(compared))[:MOST_COLUMNS])
    columns = {compared[at].name: compared[at] for at in chosen}

    def stacked(name: str, rows: NDArray[np.intp] | slice = slice(None)) -> Column:
        """The real rows and then the release's. All columns at once would double the memory."""
        column, like = columns[name], scene.real[0][name]
        cells = np.append(column.real, column.release)[rows]
        if column.numbers is None:
            return like.holding(by_frequency(column).clip(max=MOST_LEVELS)[cells])
        return like.holding(np.where(np.isinf(column.numbers), np.nan, column.numbers)[cells])

    person, released = scene.people.people, np.arange(scene.study.release.rows)
    people = np.append(person, scene.people.count + released)
    rows = rng.permutation(len(people))[: max(FITTED_CELLS // len(columns), FEWEST_FITTED)]
    sample = Table(tuple(stacked(name, rows) for name in columns))
    training = Training(sample, np.unique(people[rows], return_inverse=True)[1], rng)
    model = fit(training, TreesOptions(smoothing=SMOOTHING))

    source = np.append(reference_half(scene), np.full_like(released, RELEASE)).astype(np.uint8)
    kinds = zip(*column_ratios(model, stacked, source), strict=True)
    sums = [np.bincount(person, _summed(ratios)) for ratios in kinds]
    return np.array(sums) / np.sqrt(np.bincount(person))


def _summed(columns: Sequence[Ratios]) -> Floats:
    spreads = np.array([ratios.std(dtype=np.float32) for ratios in columns])
    limits = LOUDEST * (spreads + spreads.mean()) + 1e-12
    total = np.zeros(len(columns[0]))
    for ratios, limit in zip(columns, limits.tolist(), strict=True):
        total += np.tanh(ratios.astype(np.float32) / limit)
    return total
