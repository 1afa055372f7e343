"""What a membership attack is."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from synthgate.engine.risk.attacks.view import View
from synthgate.engine.risk.membership.scene import Scene
from synthgate.engine.risk.membership.scores import Scores


@dataclass(frozen=True)
class Attack:
    name: str
    score: Callable[[Scene], NDArray[Any] | View | None]
    """A score for each row of `scene.targets`, higher for a likelier member; None if it does not
    apply. It must not use who is a member. An attack that gives a `View` also measures `copied`."""
    quick: bool = False
    """It also runs when a candidate release is screened."""
    proven_cutoff: Callable[[Scene], float] | None = None
    """The score that theory says at most 5% of non-members pass, where there is one."""

    def run(self, scene: Scene) -> Scores | None:
        scores = self.score(scene)
        if scores is None:
            return None
        if isinstance(scores, View):
            return scores.by_person(self.name, scene)
        cutoff = self.proven_cutoff(scene) if self.proven_cutoff else None
        return Scores(self.name, *scene.by_person(scores), proven_cutoff=cutoff)
