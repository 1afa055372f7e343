"""Where a column's numbers lie and how precise they are, with no bound taken from the data.

A first histogram over all powers of two finds the scale. Two more split the ranges that turned out
to be full. Every edge is public, so one person can neither set nor widen a range.

Among hundreds of empty ranges, noise makes one seem sure once in a few thousand columns. So a range
that widens the column's bounds without being certain is in doubt until the next histogram, whose
noise is independent, confirms it.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from synthgate.engine.synthesis.private.codec import MISSING, Floats
from synthgate.engine.synthesis.private.curator import Curator
from synthgate.engine.synthesis.private.options import MOST_DECIMALS
from synthgate.engine.tables.table import DAY, Column, Style

_POWERS: Floats = np.ldexp(1.0, np.arange(-50, 64))
OCTAVES = np.concatenate([-_POWERS[::-1], _POWERS])
# Shares of the `rho` that each function here is given.
SCALE, GRAIN, SPLITS = 0.38, 0.16, (0.23, 0.23)
# In standard deviations of the noise: how surely a count is not 0, and what each part of a split
# range should hold.
CERTAIN, SURE, LIKELY, POSSIBLE, PART = 6.1, 4.5, 2.5, 1.25, 5.5
BARS = (SURE, CERTAIN)
# The chance that noise confirms any of the empty ranges that are in doubt.
WRONGLY_CONFIRMED = 3e-4
MOST_PARTS = 256
# A thin tail shows in the sum of this many neighbouring ranges.
RUNS = (1, 4, 16)
# A range of at most this many steps may be a list of codes.
CODES = 16

_CALENDAR = [Style(months=12), Style(months=3), Style(months=1)]
_DECIMALS = [Style(decimals=decimals) for decimals in range(MOST_DECIMALS + 1)]
_NUMBERS = [*(Style(step=step) for step in (1000, 100, 10, 5)), *_DECIMALS]
# From coarse to fine, by column type.
GRAINS = {
    "integer": _NUMBERS,
    "number": _NUMBERS,
    "date": [*_CALENDAR, Style()],
    "datetime": [*_CALENDAR, *(Style(step=step) for step in (DAY, 3600, 60)), *_DECIMALS[:7]],
}


@dataclass(frozen=True, eq=False)
class Ranges:
    """Ranges in order, each from `low` to just below `end`, with noisy counts of rows."""

    low: Floats
    end: Floats
    counts: Floats
    doubted: NDArray[np.bool_]

    def __len__(self) -> int:
        return len(self.low)

    def take(self, chosen: NDArray[np.bool_]) -> Ranges:
        return Ranges(self.low[chosen], self.end[chosen], self.counts[chosen], self.doubted[chosen])


def _inside(
    low: Floats, end: Floats, counts: Floats, known: Floats, sure: float
) -> NDArray[np.bool_]:
    """Which ranges surely have values on both sides: known ones, or a run of noisy counts.

    `sure` is the count that would prove a single range full.
    """
    known = known[known != MISSING]
    after, before = end > known.min(initial=np.inf), low <= known.max(initial=-np.inf)
    for run in RUNS:
        proven = np.convolve(counts, np.ones(run)) > sure * np.sqrt(run)
        after |= np.logical_or.accumulate(proven[: len(low)])
        before |= np.logical_or.accumulate(proven[::-1][: len(low)])[::-1]
    return after & before


def grain_of(column: Column, values: Floats) -> NDArray[np.intp]:
    """For each value, the coarsest of its type's grains that holds it exactly."""
    grains = GRAINS[column.type]
    found = np.full(len(values), len(grains) - 1)
    open_rows = np.arange(len(values))
    for index, grain in enumerate(grains):
        exact = replace(column, style=grain).rounded(values[open_rows]) == values[open_rows]
        found[open_rows[exact]] = index
        open_rows = open_rows[~exact]
    return found


def find_scale(
    values: Floats, points: Floats, bounds: tuple[float, float] | None, curator: Curator, rho: float
) -> Ranges:
    """The octaves that hold rows. Less proof is asked between known values or public bounds."""
    edges, rho = OCTAVES, rho * SCALE
    if bounds:
        inner = OCTAVES[(bounds[0] < OCTAVES) & (bounds[1] >= OCTAVES)]
        edges = np.array([bounds[0], *inner, np.nextafter(bounds[1], np.inf)])
    low, end, counts = edges[:-1], edges[1:], curator.noisy(np.histogram(values, edges)[0], rho)
    known = np.append(points, bounds or ())
    sure, certain = (_inside(low, end, counts, known, floor(curator, rho, bar)) for bar in BARS)
    return Ranges(low, end, counts, ~certain).take(sure & (counts > floor(curator, rho, LIKELY)))


def find_grain(column: Column, values: Floats, curator: Curator, rho: float) -> int | None:
    """The finest grain that many values need. The commonest takes less proof than the others."""
    counts = np.bincount(grain_of(column, values), minlength=len(GRAINS[column.type]))
    noisy = curator.noisy(counts, rho * GRAIN)
    sure, certain = (floor(curator, rho * GRAIN, bar) for bar in BARS)
    needed = np.flatnonzero(noisy > np.where(noisy == noisy.max(), sure, certain))
    return int(needed[-1]) if len(needed) else None


def refine(
    blank: Column, values: Floats, points: Floats, found: Ranges, curator: Curator, rho: float
) -> tuple[Floats, Floats, Floats]:
    """The lowest value, highest value and count of finer ranges on the column's grain."""
    step = blank.style.step or 10.0**-blank.style.decimals
    steps = np.sort(np.round(values / step))
    low, end = np.ceil(found.low / step), np.ceil(found.end / step)
    found = replace(found, low=low, end=end).take(low < end)
    for share in SPLITS:
        if len(found):
            found = _split(steps, points / step, found, curator, rho * share)
    return blank.rounded(found.low * step), blank.rounded((found.end - 1) * step), found.counts


def _split(steps: Floats, points: Floats, ranges: Ranges, curator: Curator, rho: float) -> Ranges:
    """Cut ranges of whole steps as finely as their counts allow, and drop the empty parts."""
    widths = ranges.end - ranges.low
    # Even a thin range is cut if it may hold codes, or the end of the values.
    outermost = np.isin(np.arange(len(ranges)), (0, len(ranges) - 1))
    least = np.where(widths <= CODES, 4, 1 + outermost)
    size = max(floor(curator, rho, PART), ranges.counts.sum() / MOST_PARTS)
    parts = np.minimum(np.maximum(ranges.counts // size, least), widths).astype(np.intp)
    # One count of a whole range has less noise than the sum of its parts.
    parts[ranges.doubted] = 1
    whole, firsts = np.repeat(np.arange(len(ranges)), parts), parts.cumsum() - parts
    place = np.arange(len(whole)) - firsts[whole]
    low, end = (
        ranges.low[whole] + np.floor(widths[whole] * (place + side) / parts[whole])
        for side in (0, 1)
    )
    counts = curator.noisy(np.searchsorted(steps, end) - np.searchsorted(steps, low), rho)

    # A range in doubt stays only if this count proves it, or it lies between others that stay.
    confirming = floor(curator, rho, -ndtri(WRONGLY_CONFIRMED / (ranges.doubted.sum() or 1)))
    known = np.append(points, low[~ranges.doubted[whole]])
    refuted = ~_inside(low, end, counts, known, confirming)
    # A part that widens the column's bounds must be sure, or else the best of a range that was.
    possible = ~refuted & (counts > floor(curator, rho, POSSIBLE))
    best = counts == np.maximum.reduceat(counts, firsts)[whole]
    known = np.append(points, low[best & possible])
    sure, certain = (_inside(low, end, counts, known, floor(curator, rho, bar)) for bar in BARS)
    kept = possible & sure
    totals = (parts * ranges.counts + np.add.reduceat(counts, firsts)) / (parts + 1)
    # Rows that are spread too thinly for any one part to stand out are still there.
    unseen = ~np.logical_or.reduceat(kept | refuted, firsts)
    thin = (unseen & (totals > floor(curator, rho, POSSIBLE)))[whole]
    kept, counts = kept | thin, np.where(thin, end - low, counts)
    shares = counts[kept] / np.add.reduceat(counts * kept, firsts)[whole[kept]]
    counts = shares * np.maximum(totals, 1)[whole[kept]]
    # Parts are cut to be little more than sure, and one next to the certain ones widens little.
    near = np.convolve(certain, np.ones(3))[1:-1] > 0
    return Ranges(low[kept], end[kept], counts, ~(near | thin)[kept])


def floor(curator: Curator, rho: float, deviations: float = 0) -> float:
    """A noisy count that neither noise nor one person explains."""
    return curator.rows_per_person + deviations * curator.sigma(rho)
