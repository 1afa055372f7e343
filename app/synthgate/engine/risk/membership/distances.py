"""How far people are from the release, as a histogram that is fit to show."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from synthgate.engine.frozen import Frozen
from synthgate.engine.learn.cells import SMALL_CELL
from synthgate.engine.risk.membership.scene import Scene

BINS = 24


class Distances(Frozen):
    """Each person's distance to the closest release row, over the usual one between real people.

    If the release knows nothing of its members, the two histograms have the same shape.
    """

    edges: tuple[float, ...]
    """The lower edge of each bin; the last bin is open. No bin holds from 1 to 9 people."""
    members: tuple[float, ...]
    holdout: tuple[float, ...] | None
    """Shares of people, like `members`."""


def distances(scene: Scene) -> Distances | None:
    to_release, to_real = scene.by_size.attacked.nearest
    members, holdout = (-side for side in scene.by_person(-to_release))
    return histogram(members, holdout, max(float(np.median(to_real)), 1))


def histogram(members: NDArray[Any], holdout: NDArray[Any], usual: float) -> Distances | None:
    """From each person's distance, a whole number. None where there are too few people to show."""
    if len(members) < SMALL_CELL:
        return None
    sides = [members, holdout] if len(holdout) >= SMALL_CELL else [members]
    top = np.quantile(np.concatenate(sides), 0.98)
    edges = np.unique(np.ceil(np.linspace(0, top, BINS)))
    while True:
        counts = np.array([np.histogram(side, [*edges, np.inf])[0] for side in sides])
        small = np.flatnonzero(((counts > 0) & (counts < SMALL_CELL)).any(axis=0))
        if not len(small):
            break
        edges = np.delete(edges, min(small[0] + 1, len(edges) - 1))
    shares = (counts / counts.sum(axis=1, keepdims=True)).round(4).tolist()
    return Distances(
        edges=(edges / usual).round(3).tolist(),
        members=shares[0],
        holdout=shares[1] if len(shares) > 1 else None,
    )
