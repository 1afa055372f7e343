"""How many release rows a person is the likely source of.

The other attacks start from a person. In a coarse table that fails on noisy copies, as some
unrelated row is always just as near. This one starts from each release row and shares it out among
the real people nearest to it, so a row that lies off the real data still points to its source.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from synthgate.engine.risk.membership.scene import Scene

SOURCES = 5
# Every this much further, a person is e times less likely: a seventh of a standard deviation.
SCALE = 6


def score(scene: Scene) -> NDArray[Any]:
    search, person = scene.by_size, scene.people.people
    released, near = search.metric.release, search.attacked.release.rows
    if released.shape[1] > near.size:
        released = released[:, np.unique(near)]
    found = search.real.nearest(released, search.metric.costs, SOURCES)
    likelihood = np.exp((found.distances[:, :1] - found.distances) / SCALE)
    # People tied with the last one found get nothing, as the search breaks ties by row number.
    shares = (likelihood - likelihood[:, -1:]) / likelihood.sum(axis=1, keepdims=True)
    totals = np.bincount(person[found.rows].ravel(), shares.ravel(), scene.people.count)
    return totals[person[scene.rows]]
