"""Whether a person's departures from the population line up with the release's means.

The tracing attack of Dwork, Smith, Steinke, Ullman and Vadhan (2015).
"""

from math import log, sqrt

from synthgate.engine.risk.attacks.marginals import Floats, attributes, summed
from synthgate.engine.risk.membership.scene import Scene

FALSE_ALARMS = 0.05


def statistic(people: Floats, population: Floats, release: Floats) -> Floats:
    return (people - population) @ release


def bound(dimensions: int, false_alarms: float = FALSE_ALARMS) -> float:
    """The score that at most this share of non-members pass, if attributes are independent."""
    return sqrt(8 * dimensions * log(1 / false_alarms))


def score(scene: Scene) -> Floats:
    return summed(scene, statistic)


def proven_cutoff(scene: Scene) -> float:
    return bound(sum(attributes(column).shape[1] for column in scene.as_released))
