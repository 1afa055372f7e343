"""Whether a person's rare numbers, dates or strings turn up anywhere in the release.

A synthesiser that draws real values exposes their owners without copying any row.
"""

import numpy as np
from numpy.typing import NDArray

from synthgate.engine.risk.membership.scene import Scene

MOST_HOLDERS = 5


def score(scene: Scene) -> NDArray[np.float64]:
    total = np.zeros(len(scene.rows))
    for column in scene.as_released:
        value = column.real[scene.rows]
        holders = column.holders(scene.people)[value]
        released = np.bincount(column.release, minlength=column.count)[value] > 0
        # Against the usual rate for values so rare, an absent value is evidence too.
        rarity = np.minimum(holders, MOST_HOLDERS + 1)
        usual = np.bincount(rarity, released)[rarity] / np.bincount(rarity)[rarity]
        total += (holders <= MOST_HOLDERS) * (released - usual) / holders
    return total
