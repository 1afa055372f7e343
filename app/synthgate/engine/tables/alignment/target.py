"""A real column of numbers or dates, as the measure of how another table's values fit it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from synthgate.engine.tables.alignment.coded import overlap
from synthgate.engine.tables.inference.columns import Typed
from synthgate.engine.tables.table import DATE_TYPES, Column, round_to

Values = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Target:
    """The real column, and what is needed to tell how well values fit it."""

    typed: Typed

    @property
    def column(self) -> Column:
        return self.typed.column

    @cached_property
    def distinct(self) -> tuple[Values, NDArray[np.intp]]:
        return np.unique(self.column.values[~self.column.missing], return_counts=True)

    def nearest(self, values: Values) -> NDArray[np.intp]:
        known = self.distinct[0].clip(-1e300, 1e300)
        return np.searchsorted(known[:-1] / 2 + known[1:] / 2, values)

    def fit(self, values: Values, counts: NDArray[np.intp]) -> float:
        """Equal values count most, then values in the real range, then any that were read."""
        known, held = self.distinct
        weights = counts / (counts.sum() or 1)
        read = weights[~np.isnan(values)].sum()
        if not len(known):
            return float(read)
        at = self.nearest(values)
        equal = overlap(held, np.where(known[at] == values, at, -1), counts)
        within = weights[(values >= known[0]) & (values <= known[-1])].sum()
        return float(4 * equal + within + read)

    def restored(self, values: Values) -> Values:
        """Undo the rounding of single precision, or of a spreadsheet's 15 or 10 digits."""
        type, decimals = self.column.type, self.column.style.decimals
        known = values[np.isfinite(values)]
        on_grid = np.array_equal(round_to(known, decimals), known)
        if type in DATE_TYPES:
            return values if on_grid and decimals <= 3 else self._snapped(values, 1e-3)
        if on_grid and np.abs(known).max(initial=0) < 2**23 / 10**decimals:
            return values
        if _are_single(values) or _are_single(self.column.values):
            values = self._snapped(values, None)
        slack = np.maximum(_slack(values, known), _slack(values, self.column.values))
        return self._snapped(values, slack) if decimals else values

    def _snapped(self, values: Values, tolerance: Values | float | None) -> Values:
        if not len(self.distinct[0]):
            return values
        near = self.distinct[0][self.nearest(values)]
        with np.errstate(invalid="ignore", over="ignore"):
            if tolerance is None:
                close = near.astype(np.float32) == values.astype(np.float32)
            else:
                close = np.abs(near - values) <= tolerance
        return np.where(close & np.isfinite(values) & np.isfinite(near), near, values)


def _slack(values: Values, saved: Values) -> Values:
    """How far Excel may have moved the values, if it saved those.

    It keeps 15 digits, but writes a CSV file as it shows it: in ten, with nine decimals at most.
    """
    some = saved[np.isfinite(saved)][:200]
    if any(float(f"{value:.10g}") != value for value in some):
        return np.abs(values) * 1e-14
    return np.maximum(np.abs(values), np.array_equal(round_to(some, 9), some)) * 5.1e-10


def _are_single(values: Values) -> bool:
    """Whether the numbers may have passed through single precision."""
    some = values[np.abs(values) < 1e38][:1000]
    single = some.astype(np.float32)
    shortest = np.asarray(pa.array(single).cast(pa.string()).cast(pa.float64()))
    return bool(((single == some) | (shortest == some)).all())
