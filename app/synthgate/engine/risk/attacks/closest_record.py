"""How much nearer a person is to the release than to any other real person.

A plain distance flags everybody in a crowd. Set against the person's own isolation, it flags
those whom only a copy would come so near.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from synthgate.engine.risk.scene import Scene

# About a fiftieth of a number's range. It makes an exact match count for more, the more
# isolated the person is.
FLOOR = 4


def nearer(near: NDArray[Any], far: NDArray[Any]) -> NDArray[np.float64]:
    """How many times nearer one distance is than another."""
    return (far + FLOOR) / (near + FLOOR)


def score(scene: Scene) -> NDArray[np.float64]:
    release, real = scene.closest
    return nearer(release.distances[:, 0], real.distances[:, 0])
