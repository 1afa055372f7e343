"""What `smoothing` turns up. Whatever costs the least fidelity for its risk goes first.

Most of a leak is in the many weak effects of one column on another. Noisy counts stop far less of
it for the same loss, so they come last.
"""

NOISE_FROM = 16


def effect_caution(smoothing: float) -> float:
    """The factor on the evidence behind one column's effect on another."""
    return float(2 * smoothing**1.3)


def caution(smoothing: float) -> float:
    """The factor on the evidence behind a tree's split, a formula or a tie."""
    return float(smoothing**0.6)


def noise(smoothing: float) -> float:
    """The variance that is added to each count, as a multiple of a sample's."""
    return max(smoothing - NOISE_FROM, 0)


def ripple(smoothing: float) -> float:
    """The variance of the ripples in a histogram that are evened out, in the same unit."""
    return float(smoothing**0.5 + noise(smoothing))
