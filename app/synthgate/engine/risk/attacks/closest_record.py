"""How much nearer a person is to the release than to any other real person.

A plain distance flags everybody in a crowd. Set against the person's own isolation, it flags
those whom only a copy would come so near.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from synthgate.engine.risk.attacks.view import View
from synthgate.engine.risk.membership.scene import Scene
from synthgate.engine.risk.search.metrics import Floats

# A fifth of a standard deviation in one column. It makes an exact match count for more, the more
# isolated the person is.
FLOOR = 8


def nearer(near: NDArray[Any], far: NDArray[Any]) -> Floats:
    """The logarithm of how many times nearer one distance is than another."""
    return np.log((far + FLOOR) / (near + FLOOR))


def by_size(scene: Scene) -> View:
    return View.of(scene.by_size, nearer)


def by_rank(scene: Scene) -> View:
    return View.of(scene.by_rank, nearer)
