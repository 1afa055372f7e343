"""Whether release rows crowd round a person more than real people do.

DOMIAS (van Breugel and others 2023), with both densities read from the nearest neighbours. The
reference is every other real person, so members and the holdout are scored alike.
"""

import numpy as np
from numpy.typing import NDArray

from synthgate.engine.risk.attacks.closest_record import nearer
from synthgate.engine.risk.membership.scene import Scene


def score(scene: Scene) -> NDArray[np.float64]:
    release, real = scene.by_size.attacked
    return nearer(release.distances, real.distances).mean(axis=1)
