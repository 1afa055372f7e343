"""Which values are rare, and what stands in for the categories that very few hold."""

import numpy as np
from numpy.typing import NDArray

from synthgate.engine.tables.people import holders
from synthgate.engine.tables.table import Column

FEW = 5
"""A value that fewer people hold is rare: a release must not repeat it."""


def sharing(values: NDArray[np.number]) -> NDArray[np.intp]:
    """How many rows have each row's value."""
    _, which, counts = np.unique(values, return_inverse=True, return_counts=True)
    return counts[which]


def pooled(column: Column, people: NDArray[np.intp], rng: np.random.Generator) -> Column:
    """The column with each rare category replaced by that of a random row with a common one."""
    cells = column.values + 1
    is_rare = holders(cells, people, 1) < FEW
    is_rare[0] = False
    rare = is_rare[cells]
    if not rare.any():
        return column
    common = column.values[~rare & (cells > 0)]
    values = column.values.copy()
    values[rare] = rng.choice(common, rare.sum()) if len(common) else -1
    return column.holding(values)


def reached(values: NDArray[np.float64], people: NDArray[np.intp]) -> tuple[float, float]:
    """The lowest and the highest value that `FEW` people reach; one value if too few have any."""
    lowest, highest = np.full((2, people.max() + 1), np.inf)
    np.minimum.at(lowest, people, values)
    np.minimum.at(highest, people, -values)
    if np.isfinite(lowest).sum() < FEW:
        return values[0], values[0]
    least, most = np.partition(lowest, FEW - 1)[FEW - 1], -np.partition(highest, FEW - 1)[FEW - 1]
    return min(least, most), most
