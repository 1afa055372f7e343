"""Where a column's numbers lie and how precise they are, with no bound taken from the data.

A first histogram over all powers of two finds the scale. Two more split the ranges that turned out
to be full. Every edge is public, so one person can neither set nor widen a range.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from synthgate.engine.synthesis.private.codec import Floats
from synthgate.engine.synthesis.private.curator import Curator
from synthgate.engine.synthesis.private.options import MOST_DECIMALS
from synthgate.engine.tables.table import DAY, Column, Style

_POWERS = 2.0 ** np.arange(-50, 64)
OCTAVES = np.concatenate([-_POWERS[::-1], _POWERS])
# Shares of the `rho` that each function here is given.
SCALE, GRAIN, SPLITS = 0.38, 0.16, (0.23, 0.23)
# In standard deviations of the noise: a count that is surely not 0, one that is likely not, and
# what each part of a split range should hold.
SURE, LIKELY, PART = 4.0, 2.5, 5.0
MOST_PARTS = 256
# A range stays whole unless its clearly full parts hold this much of it.
KEPT_SHARE = 0.7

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

    def __len__(self) -> int:
        return len(self.low)

    def take(self, chosen: NDArray[np.bool_]) -> "Ranges":
        return Ranges(self.low[chosen], self.end[chosen], self.counts[chosen])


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
    values: Floats, bounds: tuple[float, float] | None, curator: Curator, rho: float
) -> Ranges:
    """The octaves that hold rows. Public bounds rule out wild ones, so less proof is asked."""
    edges, proof, rho = OCTAVES, SURE, rho * SCALE
    if bounds:
        inner = OCTAVES[(bounds[0] < OCTAVES) & (bounds[1] >= OCTAVES)]
        edges, proof = np.array([bounds[0], *inner, np.nextafter(bounds[1], np.inf)]), LIKELY
    counts = curator.noisy(np.histogram(values, edges)[0], rho)
    return Ranges(edges[:-1], edges[1:], counts).take(counts > floor(curator, rho, proof))


def find_grain(column: Column, values: Floats, curator: Curator, rho: float) -> int | None:
    """The finest grain that many values need."""
    counts = np.bincount(grain_of(column, values), minlength=len(GRAINS[column.type]))
    needed = np.flatnonzero(curator.noisy(counts, rho * GRAIN) > floor(curator, rho * GRAIN, SURE))
    return int(needed[-1]) if len(needed) else None


def refine(
    blank: Column, values: Floats, found: Ranges, curator: Curator, rho: float
) -> tuple[Floats, Floats, Floats]:
    """The lowest value, highest value and count of finer ranges on the column's grain."""
    step = blank.style.step or 10.0**-blank.style.decimals
    steps = np.sort(np.round(values / step))
    low, end = np.ceil(found.low / step), np.ceil(found.end / step)
    found = Ranges(low, end, found.counts).take(low < end)
    for share in SPLITS:
        if len(found):
            found = _split(steps, found, curator, rho * share)
    return blank.rounded(found.low * step), blank.rounded((found.end - 1) * step), found.counts


def _split(steps: Floats, ranges: Ranges, curator: Curator, rho: float) -> Ranges:
    """Cut ranges of whole steps as finely as their counts allow, and trim their empty ends."""
    sigma, widths = curator.sigma(rho), ranges.end - ranges.low
    part = max(PART * sigma, 2 * curator.rows_per_person, ranges.counts.sum() / MOST_PARTS)
    parts = np.minimum(np.maximum(ranges.counts // part, 2), widths).astype(np.intp)
    whole = np.repeat(np.arange(len(ranges)), parts)
    place = np.arange(len(whole)) - (parts.cumsum() - parts)[whole]
    low, end = (
        ranges.low[whole] + np.floor(widths[whole] * (place + side) / parts[whole])
        for side in (0, 1)
    )
    counts = curator.noisy(np.diff(np.searchsorted(steps, [low, end]), axis=0)[0], rho)

    # A thin part where two ranges meet is more likely a dip than the end of the values.
    meets = np.isin(low, ranges.end) | np.isin(end, ranges.low)
    clear = counts > np.where(meets, floor(curator, rho, 1), floor(curator, rho, LIKELY))
    kept = []
    for index in range(len(ranges)):
        own = np.flatnonzero(whole == index)
        full = own[clear[own]]
        total = counts[own].sum()
        if len(full) and counts[full].sum() > ranges.counts[index] * KEPT_SHARE:
            own = own[(own >= full[0]) & (own <= full[-1]) & (counts[own] > floor(curator, rho))]
            kept += zip(low[own], end[own], counts[own], strict=True)
        elif total > floor(curator, rho / len(own), 1):  # too thin to split, but not empty
            kept.append((ranges.low[index], ranges.end[index], (ranges.counts[index] + total) / 2))
    return Ranges(*np.array(kept, np.float64).reshape(-1, 3).T)


def floor(curator: Curator, rho: float, deviations: float = 0) -> float:
    """A noisy count that neither noise nor one person explains."""
    return curator.rows_per_person + deviations * curator.sigma(rho)
