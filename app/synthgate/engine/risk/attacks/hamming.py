"""The published attack: the fewest columns in which a person differs from any release row.

El Emam, Mosquera and Fang (2022).
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from synthgate.engine.risk.membership.scene import Scene
from synthgate.engine.risk.search.metrics import Metric, hamming
from synthgate.engine.risk.search.values import Values


def on_all_columns(scene: Scene) -> NDArray[np.int32]:
    return _score(scene, scene.columns)


def on_quasi_identifiers(scene: Scene) -> NDArray[np.int32]:
    """Where the release has none, the attacker is taken to know every column."""
    known = [c for c in scene.as_released if c.name in scene.study.roles.quasi_identifiers]
    return _score(scene, known or scene.as_released)


def _score(scene: Scene, columns: Sequence[Values]) -> NDArray[np.int32]:
    metric = Metric.of(columns, hamming)
    found = metric.index(metric.release).nearest(metric.real[:, scene.rows], metric.costs)
    return -found.distances[:, 0]
