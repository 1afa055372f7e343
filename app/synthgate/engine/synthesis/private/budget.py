"""What a private job spends, and its worth in zero-concentrated differential privacy (zCDP)."""

import numpy as np

from synthgate.engine.frozen import Frozen

# Far below one over the people of any table, and fixed because their number is private.
DEFAULT_DELTA = 1e-9

_ORDERS = 1 + np.geomspace(1e-3, 1e6, 4000)
HIGHEST_WHOLE_ORDER = 1024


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
    return float(_rho_at(_ORDERS, epsilon, delta).max())


def best_order(cost: Spend) -> int:
    """The whole Renyi order at which this cost allows the most zCDP."""
    orders = np.arange(2, HIGHEST_WHOLE_ORDER + 1)
    return int(orders[_rho_at(orders, cost.epsilon, cost.delta).argmax()])


def _rho_at(orders: np.ndarray, epsilon: float, delta: float) -> np.ndarray:
    slack = np.log1p(-1 / orders) - np.log(delta * orders) / (orders - 1)
    rho: np.ndarray = (epsilon - slack) / orders
    return rho
