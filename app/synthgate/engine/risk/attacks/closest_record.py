"""How much nearer a person is to the release than to any other real person.

A plain distance flags everybody in a crowd. Set against the person's own isolation, it flags
those whom only a copy would come so near.
"""

from typing import Any

from numpy.typing import NDArray

from synthgate.engine.risk.metrics import Floats
from synthgate.engine.risk.scene import Scene

# A fifth of a standard deviation in one column. It makes an exact match count for more, the more
# isolated the person is.
FLOOR = 8


def nearer(near: NDArray[Any], far: NDArray[Any]) -> Floats:
    """How many times nearer one distance is than another."""
    return (far + FLOOR) / (near + FLOOR)


def by_size(scene: Scene) -> Floats:
    return nearer(*scene.by_size.attacked.nearest)


def by_rank(scene: Scene) -> Floats:
    return nearer(*scene.by_rank.attacked.nearest)
