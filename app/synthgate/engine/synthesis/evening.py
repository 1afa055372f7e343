"""Takes the chance bumps out of a histogram. They tell nothing but who happened to be counted."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy.fft import dct, idct

Floats = NDArray[np.float64]
# The chi-square at which a corner, or a single count that stands out, is taken to be real.
EVIDENCE = 14.0
# Ripples are flattened unless their power is over this many times that of noise.
RIPPLES = 1.5
FEWEST, SLOWEST_WAVES = 8, 3


def evened_counts(counts: Floats, variance: float) -> Floats:
    """The counts of neighbouring values, without the ripples that noise would explain.

    Blockwise James-Stein shrinkage of their roots' cosine transform. `variance` is that of the
    noise, as a multiple of a sample's.
    """
    if len(counts) < FEWEST:
        return counts
    roots = 2 * np.sqrt(counts / variance)
    around = np.median(sliding_window_view(np.pad(roots, 2, "reflect"), 5), axis=1)
    # A spike or a steep end would put power in every wave.
    plain = ((roots - around) ** 2 < EVIDENCE) & (roots < 3 * np.median(roots))
    if plain.sum() < FEWEST:
        return counts
    waves, start = dct(roots[plain], norm="ortho"), SLOWEST_WAVES
    while start < len(waves):
        block = waves[start : 2 * start if 3 * start < len(waves) else None]
        block *= 1 - RIPPLES / max(np.mean(block**2), RIPPLES)
        start += len(block)
    even, evened = idct(waves, norm="ortho") ** 2, counts.copy()
    evened[plain] = even * counts[plain].sum() / even.sum()
    return evened


def evened_places(values: Floats, counts: NDArray[np.intp], variance: float) -> Floats:
    """Ascending values, moved so that their density is smooth wherever it nearly is."""
    ranks = counts.cumsum() - counts / 2
    corners = _corners(values, ranks, EVIDENCE * variance)
    straight = np.interp(ranks, ranks[corners], values[corners])
    # One bend in each stretch lets its density slope, and keeps the values in order.
    stretch, share = np.divmod(np.interp(ranks, ranks[corners], np.arange(len(corners))), 1)
    stretch, arch = stretch.astype(np.intp), share * (1 - share)
    moment, weight = (np.bincount(stretch, counts * arch * v) for v in (values - straight, arch))
    widths = np.diff(values[corners], append=values[-1])
    return straight + arch * (moment / (weight + 1e-9)).clip(-widths, widths)[stretch]


def _corners(values: Floats, ranks: Floats, evidence: float) -> list[int]:
    """The corners of a broken line that stays within chance of each value's rank."""
    corners, spans = [0], [(0, len(values) - 1)] if len(values) > 1 else []
    while spans:
        first, last = spans.pop()
        if last - first > 1 and values[last] > values[first]:
            rows, inner = ranks[last] - ranks[first], slice(first + 1, last)
            share = (values[inner] - values[first]) / (values[last] - values[first])
            excess = ranks[inner] - ranks[first] - rows * share
            misfit = excess**2 / (rows * share * (1 - share) + 1)
            if misfit.max() > evidence:
                corner = first + 1 + int(misfit.argmax())
                spans += [(corner, last), (first, corner)]
                continue
        corners.append(last)
    return corners
