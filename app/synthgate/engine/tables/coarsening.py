"""The transforms, fitted on training rows so that every table of a job is changed alike."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from datetime import date
from functools import partial
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from synthgate.engine.tables.levels import extended, positions, recoded
from synthgate.engine.tables.people import holders, people
from synthgate.engine.tables.table import DAY, Column, Table, period_start, round_to
from synthgate.engine.tables.transforms import Transform

POOLED = "Other"
MIN_COUNT = 10
MONTHS = {"year": 12, "quarter": 3, "month": 1}
SECONDS = {"day": DAY, "hour": 3600}

Change = Callable[[Column], Column]


@dataclass(frozen=True)
class Coarsening:
    """Each named column with its change, or with None to drop it."""

    steps: tuple[tuple[str, Change | None], ...]

    @classmethod
    def fit(cls, transforms: Iterable[Transform], training: Table, person_id: str | None) -> Self:
        person = people(training, person_id)
        steps: list[tuple[str, Change | None]] = []
        for transform in transforms:
            name = transform.column
            if transform.action == "drop":
                steps.append((name, None))
            elif name in training:
                transform.check(training[name].type)
                steps.append((name, _fit(transform, training[name], person)))
                training = cls((steps[-1],))(training)
        return cls(tuple(steps))

    def __call__(self, table: Table) -> Table:
        changes: dict[str, list[Change]] = defaultdict(list)
        dropped = {name for name, change in self.steps if change is None}
        for name, change in self.steps:
            changes[name] += [change] if change else []
        kept = (column for column in table if column.name not in dropped)
        return table.holding(_settled(column, changes.get(column.name, [])) for column in kept)


def _settled(column: Column, changes: list[Change]) -> Column:
    """Repeat a column's changes until they hold: a band moves what a top code has just set."""
    for _ in changes:
        before = column.values
        for change in changes:
            column = change(column)
        if np.array_equal(before, column.values, equal_nan=True):
            break
    return column


def _fit(transform: Transform, real: Column, person: NDArray[np.intp]) -> Change:
    day = DAY if real.type == "datetime" else 1
    if transform.width:
        return partial(_band, transform.width * day)
    if transform.unit in MONTHS:
        return partial(_to_period, MONTHS[transform.unit], day)
    if transform.unit:
        return partial(_band, max(SECONDS[transform.unit] * day // DAY, 1))
    if transform.length and real.ordered:
        digits = len(str(int(np.abs(real.values[np.isfinite(real.values)]).max(initial=0))))
        return partial(_band, 10 ** max(digits - transform.length, 0))
    if transform.length:
        return _renaming(real, partial(_shortened, transform.length))
    if transform.action == "top_code":
        lower, upper = (_number(bound, day) for bound in (transform.lower, transform.upper))
        return partial(_clip, lower, upper)
    common = _common(real, person, transform.min_count or MIN_COUNT)
    if real.ordered:
        return partial(_to_nearest, common)
    if real.type == "boolean":
        return partial(_blank_others, common)
    return _renaming(real, partial(_pooled, real.levels.take(common)))


def _number(bound: float | date | None, day: int) -> float | None:
    return (bound - date(1970, 1, 1)).days * day if isinstance(bound, date) else bound


def _band(width: float, column: Column) -> Column:
    decimals = len(np.format_float_positional(width, trim="-").partition(".")[2])
    # Rounding first keeps 0.3 in the band that starts at 0.3, though 0.3 / 0.1 is below 3.
    edges = round_to(np.floor(round_to(column.values / width, 9)) * width, decimals)
    style = replace(column.style, step=width, months=0, decimals=decimals)
    return replace(column, values=edges, style=style)


def _to_period(months: int, day: int, column: Column) -> Column:
    style = replace(column.style, months=max(months, column.style.months), decimals=0)
    return replace(column, values=period_start(column.values / day, months) * day, style=style)


def _clip(lower: float | None, upper: float | None, column: Column) -> Column:
    return column.holding(np.clip(column.values, lower, upper))


def _common(column: Column, person: NDArray[np.intp], min_count: int) -> NDArray[Any]:
    """The values that at least `min_count` people hold, in order."""
    known = ~column.missing
    values, codes = np.unique(column.values[known], return_inverse=True)
    return values[holders(codes, person[known], len(values)) >= min_count]


def _to_nearest(common: NDArray[np.float64], column: Column) -> Column:
    if not len(common):
        return column.holding(np.full_like(column.values, np.nan))
    nearest = common[np.searchsorted(common[:-1] / 2 + common[1:] / 2, column.values)]
    return column.holding(np.where(column.missing, np.nan, nearest))


def _blank_others(common: NDArray[np.int32], column: Column) -> Column:
    return column.holding(np.where(np.isin(column.values, common), column.values, -1))


def _shortened(length: int, levels: pa.Array) -> pa.Array:
    return pc.utf8_rtrim_whitespace(pc.utf8_slice_codeunits(levels, 0, length))


def _pooled(common: pa.Array, levels: pa.Array) -> pa.Array:
    return pc.if_else(pc.is_in(levels, common), levels, pa.scalar(POOLED, levels.type))


def _renaming(real: Column, rename: Callable[[pa.Array], pa.Array]) -> Change:
    """New levels go after the real ones, so the old codes keep their meaning."""
    return partial(_rename, rename, extended(real.levels, rename(real.levels)))


def _rename(rename: Callable[[pa.Array], pa.Array], shared: pa.Array, column: Column) -> Column:
    renamed = rename(column.levels)
    levels = extended(extended(shared, column.levels), renamed)
    return replace(column, values=recoded(column.values, positions(renamed, levels)), levels=levels)
