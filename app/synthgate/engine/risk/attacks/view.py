"""The attacks that find copies: each sets a person's distance to the release against isolation."""

from collections.abc import Callable
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from synthgate.engine.risk.membership.scene import Scene, Search
from synthgate.engine.risk.membership.scores import Scores

Nearer = Callable[[NDArray[Any], NDArray[Any]], NDArray[Any]]
"""How much nearer the first distances are than the second."""


class View(NamedTuple):
    """The attacked rows under one metric."""

    search: Search
    nearer: Nearer
    to_release: NDArray[np.int32]

    @classmethod
    def of(cls, search: Search, nearer: Nearer) -> Self:
        return cls(search, nearer, search.attacked.nearest[0])

    @property
    def scores(self) -> NDArray[Any]:
        return self.nearer(self.to_release, self.search.attacked.nearest[1])

    def by_person(self, name: str, scene: Scene) -> Scores:
        # The nearest real person stands in for a release, against the second nearest.
        first, second = self.search.attacked.real.distances[:, :2].T
        natural = np.concatenate(scene.by_person(self.nearer(first, second)))
        return Scores(name, *scene.by_person(self.scores), finds_copies=True, natural=natural)
