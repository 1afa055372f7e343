"""Another table's column of numbers or dates, read in whichever way best fits the real one."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from synthgate.engine.tables.alignment.coded import Matched, translations
from synthgate.engine.tables.alignment.target import Target, Values
from synthgate.engine.tables.cells import Cells, Codebook
from synthgate.engine.tables.inference.candidates import day_first, sample_of
from synthgate.engine.tables.inference.columns import STRAYS, Typed
from synthgate.engine.tables.levels import TEXT
from synthgate.engine.tables.notation import dates
from synthgate.engine.tables.notation.numerals import number_readings, read_bounds, read_numbers
from synthgate.engine.tables.notation.spellings import are_markers, truths
from synthgate.engine.tables.notices import counted
from synthgate.engine.tables.source import ColumnOptions
from synthgate.engine.tables.table import DATE_TYPES, DAY, Column

SENTINEL = re.compile(r"-[1-9]|-?9+[789]")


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
            f"Column {real.column.name!r} has {counted(cells.counts[junk].sum(), 'cell')} not of "
            f"type {real.column.type}. {STRAYS}"
        )
    if real.column.type == "datetime" and real.column.style.step == 60:
        values = values // 60 * 60
    unread = int(cells.counts[junk & np.isnan(values)].sum())
    column = replace(real.column.holding(cells.spread(values)), unread=unread)
    if _lost_seconds(real.column, values):
        notices.append(f"Column {column.name!r} has no seconds, so times were compared by minute.")
        return Matched(column, tuple(notices), lambda each: each.holding(each.values // 60 * 60))
    return _with_gaps_aligned(target, column, cells.codebook, codebook, tuple(notices))


def _lost_seconds(real: Column, values: Values) -> bool:
    """Excel leaves out the seconds when it saves a CSV file."""
    if real.type != "datetime" or real.style.step:
        return False
    known = values[~np.isnan(values)]
    return len(known) >= 3 and not (known % 60).any() and bool((known % 3600).any())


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
    found = number_readings(cells.values, asked.decimal_mark)
    found.sort(key=lambda pair: pair[1].decimal_mark != first)
    return [(values, style.suffix) for values, style in found]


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
    last_year = int(_year(np.array([latest]))[0])
    for form in (form for form in forms if form not in dates.SERIALS):
        moments = dates.read_dates(cells.text, form)
        if np.isnan(moments.clock).all():
            continue
        yield moments.clock - moments.offsets + style.utc_offset * dates.has_zone(moments.style)
        if moments.offsets.any() or style.utc_offset:
            yield from (moments.clock, moments.clock + style.utc_offset)
        if "%y" in moments.style.date_format:
            yield dates.read_dates(cells.text, form, last_year).clock
        elif "%y" in style.date_format:
            short = dates.spell_dates(moments.clock, style).fill_null("")
            yield from (dates.read_dates(short, own, year).clock for year in (None, last_year))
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
    if not codebook.missing:
        return []
    numbers = read_numbers(pa.array(codebook.missing, TEXT), ".")[0]
    return numbers[~np.isnan(numbers)].tolist()


def _sentinels(values: Values) -> list[float]:
    """The least and the greatest value, where they look like codes."""
    known = values[~np.isnan(values)]
    ends = {known.min(), known.max()} if len(known) else set()
    return [end for end in sorted(ends) if SENTINEL.fullmatch(f"{end:.15g}")]


def _about_as_often(some: NDArray[np.bool_], others: NDArray[np.bool_]) -> bool:
    return bool(0.5 <= some.mean() / others.mean() <= 2)


def _blanked(column: Column, codes: list[float]) -> Column:
    return column.holding(np.where(np.isin(column.values, codes), np.nan, column.values))
