"""What `smoothing` turns up. Whatever costs the least fidelity for its risk goes first."""

NOISE_FROM = 3


def caution(smoothing: float) -> float:
    """The factor on the evidence behind each effect, and on the people behind each kept value."""
    return float(min(smoothing, NOISE_FROM) ** 0.75 * max(smoothing / NOISE_FROM, 1) ** 0.5)


def noise(smoothing: float) -> float:
    """The variance that is added to each count, as a multiple of a sample's."""
    return max(smoothing - NOISE_FROM, 0)


def ripple(smoothing: float) -> float:
    """The variance of the ripples in a histogram that are evened out, in the same unit."""
    return float(min(smoothing, NOISE_FROM) ** 1.25 + noise(smoothing))
