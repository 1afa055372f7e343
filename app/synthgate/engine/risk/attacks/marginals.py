"""Columns as attributes from -1 to 1, for the attacks that need only the release's means."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from synthgate.engine.risk.membership.scene import Scene
from synthgate.engine.risk.search.metrics import Floats, ranks
from synthgate.engine.risk.search.values import Values

Statistic = Callable[[Floats, Floats, Floats], Floats]
"""From people's attributes, the population's means and the release's, a score for each person."""

COMMONEST = 8


def attributes(column: Values) -> Floats:
    """For each value, its rank if it is a number, or else flags for the commonest levels."""
    values = np.arange(column.count)
    if column.numbers is not None:
        return np.where(values > 0, 2 * ranks(column) - 1, 0.0)[:, None]
    flags = min(COMMONEST, np.count_nonzero(column.real_counts) - 1)
    return np.where(values[:, None] == np.argsort(-column.real_counts)[:flags], 1.0, -1.0)


def reference_half(scene: Scene) -> NDArray[np.bool_]:
    """The real rows of half of the people. Each half stands for the population to the other.

    A person who counted towards the reference would look less like a member for that alone. And
    whatever share was held out, a half tells an attacker as much as the whole population would.
    """
    return scene.study.rng("reference").integers(0, 2, scene.people.count)[scene.people.people] > 0


def summed(scene: Scene, statistic: Statistic) -> Floats:
    """Each target's statistic over all columns, against the other half's means."""
    half = reference_half(scene)
    side = half[scene.rows].astype(np.intp)
    total = np.zeros(len(scene.rows))
    for column in scene.as_released:
        table = attributes(column)
        second = np.bincount(column.real[half], minlength=column.count)
        released = np.bincount(column.release, minlength=column.count)
        *references, means = (
            counts @ table / max(counts.sum(), 1)
            for counts in (second, column.real_counts - second, released)
        )
        scores = np.stack([statistic(table, reference, means) for reference in references])
        total += scores[side, column.real[scene.rows]]
    return total
