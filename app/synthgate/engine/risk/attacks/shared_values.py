"""How much more a person shares with one release row than with any other real person.

Equal values are weighed by their rarity, as in record linkage (Fellegi and Sunter 1969). A
swapped cell or a scrambled column takes away only its own weight.
"""

from typing import Any

from numpy.typing import NDArray

from synthgate.engine.risk.attacks.view import View
from synthgate.engine.risk.membership.scene import Scene


def nearer(near: NDArray[Any], far: NDArray[Any]) -> NDArray[Any]:
    """The distances are log odds, so it is their difference that counts."""
    return far - near


def view(scene: Scene) -> View:
    return View.of(scene.by_value, nearer)
