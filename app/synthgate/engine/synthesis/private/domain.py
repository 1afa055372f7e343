"""Each column's values, bounds and precision: public ones, or else estimated from the budget."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from synthgate.engine.synthesis.private import ranges
from synthgate.engine.synthesis.private.codec import MISSING, ColumnCodec, Floats, as_numbers
from synthgate.engine.synthesis.private.curator import Curator, not_negative
from synthgate.engine.synthesis.private.options import PublicDomain
from synthgate.engine.tables.levels import TEXT, extended, positions
from synthgate.engine.tables.table import DATE_TYPES, Column, Style
from synthgate.errors import InputError

# The histograms that find a number's ranges cost this many times the one of its exact values.
RANGES_COST = 1.5

Pieces = tuple[Column, Floats, Floats, Floats]
"""A column without rows, and the low end, high end and weight of each of its pieces."""


@dataclass(frozen=True)
class DomainFinder:
    """Finds codecs, paying `rho` and `delta` for each column's histogram of exact values."""

    curator: Curator
    rho: float
    delta: float
    bins: int

    def codec(self, column: Column, public: PublicDomain | None) -> ColumnCodec:
        # The real style stays behind: one person's cell can decide a format or a precision.
        blank = Column(column.name, column.type, column.values[:0], column.levels)
        values = as_numbers(column)
        if public and public.values:
            pieces = self._listed(blank, values, public.values)
        elif column.ordered:
            pieces = self._numbers(blank, values, public)
        else:
            pieces = self._levels(blank, values)
        if not len(pieces[1]):
            raise InputError(
                "budget_too_small",
                f"The budget is too small to estimate the domain of {column.name!r}: no value or "
                "range is held by enough people to stand out from the noise. Give its values or "
                "bounds in options.domain, leave the column out, or raise epsilon.",
                column.name,
            )
        return ColumnCodec.of(*pieces, self.bins, ranges.LIKELY * self.curator.sigma(self.rho))

    def _levels(self, blank: Column, values: Floats) -> Pieces:
        codes, weights = self.curator.common(values, self.rho, self.delta)
        # Codes may follow the order of the real rows, which must not shape the model.
        spelt = blank.levels.take(codes[codes != MISSING].astype(np.int64)).to_pylist()
        order = np.append(np.argsort(spelt), np.flatnonzero(codes == MISSING))
        return blank, codes[order], codes[order], weights[order]

    def _listed(
        self, blank: Column, values: Floats, public: tuple[str | bool | float, ...]
    ) -> Pieces:
        """The public values, and gaps if there surely are some."""
        if blank.ordered:
            listed = np.unique(np.array(public, np.float64))
            blank = _styled(blank, listed, None)
        else:
            spelt = pa.array(sorted({_spelling(blank, value) for value in public}), TEXT)
            blank = replace(blank, levels=extended(blank.levels, spelt))
            listed = positions(spelt, blank.levels).astype(np.float64)
        listed, values = np.append(listed, MISSING), np.sort(values)
        counts = np.searchsorted(values, listed, "right") - np.searchsorted(values, listed)
        noisy = self.curator.noisy(np.append(counts, len(values) - counts.sum()), self.rho)
        weights, gaps, strangers = noisy[:-2], noisy[-2], noisy[-1]
        floor = ranges.floor(self.curator, self.rho, ranges.SURE)
        if strangers > max(weights.clip(0).sum(), 2 * floor):
            raise InputError(
                "invalid_domain",
                f"Most values of {blank.name!r} are not among those in options.domain. Spell them "
                "as the data does.",
                blank.name,
            )
        kept = slice(None if gaps > floor else -1)
        return blank, listed[kept], listed[kept], np.append(not_negative(weights), gaps)[kept]

    def _numbers(self, blank: Column, values: Floats, public: PublicDomain | None) -> Pieces:
        """Point masses first, then the ranges of what is left."""
        curator, rho = self.curator, self.rho * RANGES_COST
        bounds, grain = public.bounds(blank.type) if public else None, None
        if public and public.decimals is not None and blank.type not in DATE_TYPES:
            grain = ranges.GRAINS[blank.type].index(Style(decimals=public.decimals))
            values = np.round(values, public.decimals)
        if bounds:
            values = np.where(values == MISSING, MISSING, values.clip(*bounds))
        points, weights = curator.common(values, self.rho, self.delta)
        values = values[~np.isin(values, points) & (values != MISSING)]

        found = ranges.find_scale(values, points, bounds, curator, rho)
        if len(found) and grain is None:
            grain = ranges.find_grain(blank, values, curator, rho)
        blank = _styled(blank, points, grain)
        low, high, counts = ranges.refine(blank, values, points, found, curator, rho)
        if bounds:
            low, high = low.clip(*bounds), high.clip(*bounds)
            if not len(points) + len(low):
                ends = np.array(bounds)
                return _styled(blank, ends, grain), ends[:1], ends[1:], np.ones(1)
        new = (low < high) | ~np.isin(low, points)
        weights = np.append(weights, counts[new])
        return blank, np.append(points, low[new]), np.append(points, high[new]), weights


def _styled(blank: Column, points: Floats, grain: int | None) -> Column:
    """The column with the estimated grain, or whole units, made fine enough for known values."""
    grains = ranges.GRAINS[blank.type]
    least = grains.index(Style()) if grain is None else grain
    style = grains[ranges.grain_of(blank, points[points != MISSING]).max(initial=least)]
    if blank.type in DATE_TYPES:
        return replace(blank, style=style)
    return replace(blank, style=style, type="number" if style.decimals else "integer")


def _spelling(column: Column, value: str | bool | float) -> str:
    if isinstance(value, bool):
        is_boolean = column.type == "boolean"
        return str(column.levels[int(value)].as_py() if is_boolean else value)
    return value if isinstance(value, str) else np.format_float_positional(value, trim="-")
