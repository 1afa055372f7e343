"""How synthetic a person looks to a model that tells the release from other real people.

The black-box form of LOGAN (Hayes and others 2019), with boosted trees for the discriminator.
"""

import numpy as np
from numpy.typing import NDArray

from synthgate.engine.learn.discriminator import cross_scores
from synthgate.engine.risk.membership.scene import Scene

MOST_ROWS, MOST_COLUMNS = 20_000, 200


def some_columns(scene: Scene, rng: np.random.Generator) -> list[str]:
    """As many of the compared columns as a model can afford."""
    return [scene.names[i] for i in rng.permutation(len(scene.names))[:MOST_COLUMNS]]


def score(scene: Scene) -> NDArray[np.float64]:
    rng, release = scene.study.rng("classifier attack"), scene.study.release
    names = some_columns(scene, rng)
    rows = rng.choice(release.rows, min(release.rows, MOST_ROWS), replace=False)
    real, person = scene.targets.select(names), scene.people.people[scene.rows]
    return cross_scores(real, release.select(names).take(rows), rng, person)[0]
