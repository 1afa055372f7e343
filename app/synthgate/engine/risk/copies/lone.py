"""Values that only one real person holds, and whether the release has them too."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from synthgate.engine.risk.copies.tally import Tally, by_chance
from synthgate.engine.risk.intervals import Count
from synthgate.engine.risk.membership.scene import Rows, Scene
from synthgate.engine.risk.search.values import Values


class Lone:
    """A column's lone values, over every real row."""

    def __init__(self, scene: Scene, column: Values) -> None:
        self._scene, self._column = scene, column
        holders = column.holders(scene.people)
        holders[0] = 0
        self.rows, self.twinned_rows = (
            np.flatnonzero((holders == people)[column.real]) for people in (1, 2)
        )
        self._tested = scene.counts(self.rows)

    def matched(self, released: NDArray[Any]) -> Rows:
        """The real rows whose lone value is among `released`, a release's cells."""
        present = np.zeros(self._column.count, bool)
        present[released] = True
        return self.rows[present[self._column.real[self.rows]]]

    def tally(self, released: NDArray[Any], relative_size: float, tests: int = 1) -> Tally:
        scene, matched = self._scene, self.matched(released)
        twinned = sum(scene.counts(self.twinned_rows))
        chance = by_chance(twinned, sum(self._tested), relative_size)
        members, holdout = map(Count, scene.counts(matched), self._tested, strict=True)
        rows = scene.row_numbers(matched)
        return Tally(members, holdout, chance, scene.study.own_split, rows, tests)
