"""Another table's column of numbers or dates, read in whichever way best fits the real one."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from synthgate.engine.tables import dates
from synthgate.engine.tables.cells import Cells, Codebook
from synthgate.engine.tables.inference import STRAYS, Typed
from synthgate.engine.tables.matching import Matched, overlap, translations
from synthgate.engine.tables.numerals import read_bounds, read_numbers
from synthgate.engine.tables.readings import day_first, sample_of
from synthgate.engine.tables.source import ColumnOptions
from synthgate.engine.tables.spellings import are_markers, truths
from synthgate.engine.tables.table import DATE_TYPES, DAY, Column

Values = NDArray[np.float64]
SENTINEL = re.compile(r"-[1-9]|-?9+[789]")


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
        weights = counts / max(counts.sum(), 1)
        read = weights[~np.isnan(values)].sum()
        if not len(known):
            return float(read)
        at = self.nearest(values)
        equal = overlap(held, np.where(known[at] == values, at, -1), counts)
        within = weights[(values >= known[0]) & (values <= known[-1])].sum()
        return float(4 * equal + within + read)

    def restored(self, values: Values) -> Values:
        """Real values in place of what single precision or a spreadsheet's 15 digits made of them."""
        style = self.column.style
        if self.column.type == "datetime" and style.decimals > 3:
            return self._snapped(values, 1e-3)
        if self.column.type in DATE_TYPES:
            return values
        known = values[np.isfinite(values)]
        fractions = bool((known % 1).any())
        if not fractions and not (np.abs(known) >= 2**24).any():
            return values
        if _are_single(values) or _are_single(self.column.values):
            values = self._snapped(values, None)
        return self._snapped(values, np.abs(values) * 1e-14) if fractions else values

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


def _are_single(values: Values) -> bool:
    """Whether the numbers may have passed through single precision."""
    some = values[np.abs(values) < 1e38][:1000]
    single = some.astype(np.float32)
    shortest = np.asarray(pa.array(single).cast(pa.string()).cast(pa.float64()))
    return bool(((single == some) | (shortest == some)).all())


def match_values(real: Typed, cells: Cells, codebook: Codebook, asked: ColumnOptions) -> Matched:
    target = Target(real)
    found = [
        (each, target.restored(values))
        for each in translations(cells, codebook)
        for values in _candidates(target, each, asked)
    ]
    if len(found) > 1:
        found = [max(found, key=lambda pair: target.fit(pair[1], pair[0].counts))]
    cells, values = found[0]
    notices = []
    if (junk := np.isnan(values)).any():
        junk[junk] = ~are_markers(cells.text.filter(junk))
    if junk.any():
        if real.column.type not in DATE_TYPES:
            values = values.copy()
            values[junk] = read_bounds(cells.text.filter(junk))
        notices.append(
            f"Column {real.column.name!r} has {cells.counts[junk].sum():,} cell(s) that are not of "
            f"type {real.column.type}. {STRAYS}"
        )
    column = real.column.holding(cells.spread(values))
    return _with_gaps_aligned(target, column, cells.codebook, codebook, tuple(notices))


def _candidates(target: Target, cells: Cells, asked: ColumnOptions) -> Iterator[Values]:
    """Every plausible reading of the distinct values, the likeliest first."""
    real = target.column
    if real.type in DATE_TYPES:
        readings = [
            np.floor(seconds / DAY) if real.type == "date" else seconds
            for seconds in _as_dates(real, cells, asked)
        ]
    else:
        readings = list(_as_numbers(real, cells, asked))
    yield from readings or [np.full(len(cells.values), np.nan)]
    if (twin := target.typed.twin) is not None:
        # The real column fits two readings, and this table may show the other to be the true one.
        meant, rows = np.unique(twin, return_index=True)
        for values in readings:
            at = np.searchsorted(meant, values).clip(max=len(meant) - 1)
            yield np.where(meant[at] == values, real.values[rows[at]], values)


def _numbers(cells: Cells, first: str, asked: ColumnOptions) -> list[tuple[Values, str]]:
    """The numbers under each decimal mark that gives other ones, with their suffix."""
    if cells.numeric:
        return [(np.asarray(cells.values) + 0.0, "")]
    values, style = read_numbers(cells.values, asked.decimal_mark or ".")
    found = [(values, style.suffix)]
    plain = not np.isnan(values).any() and not style.thousands
    if not asked.decimal_mark and (not plain or _groups_of_three(cells.values)):
        other, style = read_numbers(cells.values, ",")
        if not np.array_equal(values, other, equal_nan=True):
            found.insert(0 if first == "," else 1, (other, style.suffix))
    return found


def _groups_of_three(text: pa.Array) -> bool:
    tails = [cell.rpartition(".")[2] for cell in text[:200].to_pylist() if "." in cell]
    return bool(tails) and all(len(tail) == 3 for tail in tails)


def _as_numbers(real: Column, cells: Cells, asked: ColumnOptions) -> Iterator[Values]:
    found = _numbers(cells, real.style.decimal_mark, asked)
    yield from (values for values, _ in found)
    for values, suffix in found:
        # A spreadsheet holds 12% as 0.12.
        if "%" in real.style.suffix and "%" not in suffix:
            yield values.clip(-1e300, 1e300) * 100
        elif "%" in suffix and "%" not in real.style.suffix:
            yield values / 100
    if np.isnan(found[0][0]).any():
        yield np.where(np.isnan(found[0][0]), truths(cells.text), found[0][0])
        for form in dates.fitting_forms(sample_of(cells)):
            seconds = dates.read_dates(cells.text, form).clock
            yield from (dates.to_serials(seconds, kind) for kind in dates.SERIALS)


def _as_dates(real: Column, cells: Cells, asked: ColumnOptions) -> Iterator[Values]:
    """Seconds on the real column's clock."""
    style = real.style
    own = dates.form_of(style.date_format)
    forms = dates.fitting_forms(sample_of(cells))
    if day_first(style) is False:
        forms.sort(key=lambda form: form != dates.MONTH_FIRST)
    forms = list(dict.fromkeys([*forms, own] if forms else [own, "%d%m%Y", "%m%d%Y", "%y%m%d"]))
    if asked.date_format:
        forms.insert(0, dates.form_of(asked.date_format))
    latest = np.nanmax(real.values, initial=0) * (DAY if real.type == "date" else 1)
    last_year = dates.LAST_YEAR if "%y" in style.date_format else _year(np.array([latest]))[0]
    for form in (form for form in forms if form not in dates.SERIALS):
        moments = dates.read_dates(cells.text, form)
        if np.isnan(moments.clock).all():
            continue
        yield moments.clock - moments.offsets + style.utc_offset * dates.has_zone(moments.style)
        if moments.offsets.any() or style.utc_offset:
            yield from (moments.clock, moments.clock + style.utc_offset)
        if "%y" in moments.style.date_format:
            yield dates.read_dates(cells.text, form, int(last_year)).clock
        elif "%y" in style.date_format:
            short = dates.spell_dates(moments.clock, style).fill_null("")
            yield dates.read_dates(short, own).clock
        if asked.date_format and form == forms[0]:
            return
    for numbers, _ in _numbers(cells, ".", asked):
        if not np.isnan(numbers).all():
            yield from (dates.from_serials(numbers, kind).clock for kind in dates.SERIALS)
            # Milliseconds in JSON, and seconds since 1960 in SAS.
            yield dates.from_serials(numbers / 1000, "unix").clock
            yield dates.from_serials(numbers / DAY, "sas").clock


def _year(seconds: Values) -> NDArray[np.int64]:
    return dates.microseconds(seconds).astype("M8[us]").astype("M8[Y]").astype(np.int64) + 1970


def _with_gaps_aligned(
    target: Target, column: Column, theirs: Codebook, ours: Codebook, notices: tuple[str, ...]
) -> Matched:
    """Where one table has gaps and the other a code for them, such as -999, make the two agree."""
    real = target.column
    values, gaps = column.values, column.missing
    if real.type in DATE_TYPES or gaps.all():
        return Matched(column, notices)
    if real.missing.any():
        strangers = _codes(theirs) + ([] if gaps.any() else _sentinels(values))
        strangers = [code for code in strangers if not (real.values == code).any()]
        if strangers and (
            theirs.missing or _about_as_often(np.isin(values, strangers), real.missing)
        ):
            column = column.holding(np.where(np.isin(values, strangers), np.nan, values))
    if not gaps.any():
        return Matched(column, notices)
    if (declared := _codes(ours)) and not np.isin(values, declared).any():
        notice = (
            f"Column {real.name!r} has real codes for no answer, which this table holds as gaps, "
            "so they were compared as gaps."
        )
        return Matched(column, (*notices, notice), lambda each: _blanked(each, declared))
    if not real.missing.any():
        for code in _sentinels(real.values):
            if not (values == code).any() and _about_as_often(real.values == code, gaps):
                return Matched(column.holding(np.where(gaps, code, values)), notices)
    return Matched(column, notices)


def _codes(codebook: Codebook) -> list[float]:
    numbers = (
        read_numbers(pa.array(codebook.missing, pa.large_string()), ".")[0]
        if codebook.missing
        else []
    )
    return [number for number in numbers if not np.isnan(number)]


def _sentinels(values: Values) -> list[float]:
    """The least and the greatest value, where they look like codes."""
    known = values[~np.isnan(values)]
    ends = {known.min(), known.max()} if len(known) else set()
    return [end for end in sorted(ends) if SENTINEL.fullmatch(f"{end:.15g}")]


def _about_as_often(some: NDArray[np.bool_], others: NDArray[np.bool_]) -> bool:
    return bool(0.5 <= some.mean() / others.mean() <= 2)


def _blanked(column: Column, codes: list[float]) -> Column:
    return column.holding(np.where(np.isin(column.values, codes), np.nan, column.values))
