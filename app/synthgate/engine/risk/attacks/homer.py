"""Whether a person lies nearer the release's means than the population's (Homer and others 2008).

Each column says very little, so this attack needs many.
"""

from synthgate.engine.risk.attacks.marginals import Floats, summed
from synthgate.engine.risk.membership.scene import Scene


def statistic(people: Floats, population: Floats, release: Floats) -> Floats:
    return (abs(people - population) - abs(people - release)).sum(axis=1)


def score(scene: Scene) -> Floats:
    return summed(scene, statistic)
