"""What a private job spends, and its worth in zero-concentrated differential privacy (zCDP)."""

import numpy as np

from synthgate.engine.frozen import Frozen

# Far below one over the people of any table, and fixed because their number is private.
DEFAULT_DELTA = 1e-9

_ORDERS = 1 + np.geomspace(1e-3, 1e6, 4000)


class Spend(Frozen):
    """A privacy cost. The costs of several jobs on the same people add up."""

    epsilon: float
    delta: float


def spend(epsilon: float | None, delta: float | None) -> Spend | None:
    """What a job with these settings costs, or None if it is not private."""
    if epsilon is None:
        return None
    return Spend(epsilon=epsilon, delta=DEFAULT_DELTA if delta is None else delta)


def largest_rho(epsilon: float, delta: float) -> float:
    """The zCDP that implies (epsilon, delta), by Canonne, Kamath and Steinke (2020).

    Their bound holds at every Renyi order, so searching a grid of orders errs on the safe side.
    """
    slack = np.log1p(-1 / _ORDERS) - np.log(delta * _ORDERS) / (_ORDERS - 1)
    return float(np.max((epsilon - slack) / _ORDERS))
