"""The ways in which a column's cells can be read as numbers or dates, and which fits best."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from synthgate.engine.tables.cells import Cells
from synthgate.engine.tables.notation import dates
from synthgate.engine.tables.notation.numerals import (
    NUMERAL,
    OTHER_MARK,
    are_codes,
    number_readings,
    precision,
)
from synthgate.engine.tables.notation.spellings import are_markers
from synthgate.engine.tables.source import ColumnOptions
from synthgate.engine.tables.suggestions import lexicon
from synthgate.engine.tables.suggestions.glossary import english
from synthgate.engine.tables.table import Style

SAMPLE = 30


@dataclass(frozen=True)
class Habits:
    """How to read a column that fits two readings. `shown` means that another column settles it."""

    decimal_mark: str = "."
    mark_shown: bool = False
    day_first: bool = True
    order_shown: bool = False

    def shown_by(self, styles: list[Style]) -> Habits:
        """The habits that most of these show, the styles of columns with one reading."""
        habits = self
        marks = Counter(
            style.decimal_mark
            for style in styles
            if not style.date_format
            and (style.decimals or style.places or style.thousands in (".", ","))
        )
        orders = Counter(order for order in map(day_first, styles) if order is not None)
        if marks:
            habits = replace(habits, decimal_mark=marks.most_common(1)[0][0], mark_shown=True)
        if orders:
            habits = replace(habits, day_first=orders.most_common(1)[0][0], order_shown=True)
        return habits


@dataclass(frozen=True, eq=False)
class Reading:
    """One way to read a column's distinct values as numbers or as seconds."""

    values: NDArray[np.float64]
    style: Style
    remark: str = ""


def best_readings(cells: Cells, asked: ColumnOptions, habits: Habits) -> list[Reading]:
    """The reading that fits the most rows, followed by its twin if another fits as many."""
    if not len(cells.values):
        return []
    form = dates.form_of(asked.date_format) if asked.date_format else None
    numbers = _number_readings(cells, asked, habits)
    if asked.type in ("integer", "number"):
        return numbers
    if form in dates.SERIALS:
        return [_dated(dates.from_serials(n.values, form)) for n in numbers[:1]]
    if numbers and not asked.type:
        values = numbers[0].values
        if not form and _are_excel_dates(cells.name, values):
            remark = "was read as Excel's count of days. If it is not, set its `type` to number."
            return [replace(_dated(dates.from_serials(values, "excel")), remark=remark)]
        # Only whole numbers of six or eight digits can be dates as well.
        if not np.fmin.reduce(values) >= (10_100 if form else 18_000_101) or precision(values):
            return [] if _are_codes(cells, numbers[0]) else numbers
    found = _date_readings(cells, form, habits)
    if found and (asked.type or not numbers or _rows(cells, found[0]) >= _rows(cells, numbers[0])):
        return found
    return [] if asked.type or not numbers or _are_codes(cells, numbers[0]) else numbers


def _are_excel_dates(name: str, values: NDArray[np.float64]) -> bool:
    """Named as dates, and ending between 1982 and 2064, which SAS's count of days would not."""
    dated = lexicon.DATED & (said := set(english(name))) and "to" not in said
    return bool(dated and np.nanmin(values) > 1000 and 30_000 < np.nanmax(values) < 60_000)


def _are_codes(cells: Cells, reading: Reading) -> bool:
    return not cells.numeric and are_codes(cells.text, reading.values)


def _number_readings(cells: Cells, asked: ColumnOptions, habits: Habits) -> list[Reading]:
    if cells.numeric:
        return [Reading(np.asarray(cells.values) + 0.0, Style(places=cells.style.places))]
    first = (text.as_py() for text in cells.values[: 3 * SAMPLE])
    if not asked.type and not any(map(NUMERAL.match, first)):
        return []
    found = [Reading(*pair) for pair in number_readings(cells.values, asked.decimal_mark)]
    mark = habits.decimal_mark
    if found[0].style.places and not habits.mark_shown:
        mark = "."  # every value has a point and three digits: far likelier decimals
    found = _best(cells, found, lambda reading: reading.style.decimal_mark == mark)
    if (
        len(found) == 2
        and not habits.mark_shown
        and (found[0].style.thousands or habits.decimal_mark == ",")
    ):
        remark = (
            f"fits both decimal marks and was read with {mark!r}. "
            f"If that is wrong, set `decimal_mark` to {OTHER_MARK[mark]!r}."
        )
        found[0] = replace(found[0], remark=remark)
    return found


def _date_readings(cells: Cells, form: str | None, habits: Habits) -> list[Reading]:
    sample = sample_of(cells)
    if form is not None:
        given = _best(cells, [_dated(dates.read_dates(cells.text, form))], lambda _: True)
        if given and _rows(cells, given[0]) * 2 > cells.counts[~are_markers(cells.text)].sum():
            return given
    forms = dates.fitting_forms(sample)[:3]
    found = [_dated(dates.read_dates(cells.text, form)) for form in forms]
    found = _best(cells, found, lambda reading: day_first(reading.style) == habits.day_first)
    found = found[:2] if len(found) > 1 and day_first(found[0].style) is not None else found[:1]
    if len(found) == 2 and np.array_equal(found[0].values, found[1].values, equal_nan=True):
        return found[:1]
    if len(found) == 2 and not habits.order_shown:
        # Dates that all fall on the first of a month are likelier than days all in January.
        found.sort(key=lambda r: not dates.with_grain(r.style, r.values, False).months)
        remark = (
            f"fits both day-first and month-first dates and was read as "
            f"{found[0].style.date_format}. If that is wrong, set `date_format` to "
            f"{found[1].style.date_format}."
        )
        found[0] = replace(found[0], remark=remark)
    return found


def day_first(style: Style) -> bool | None:
    """Whether a date in numbers starts with its day or with its month; None if with neither."""
    match = re.match(r"%-?([dm])\W+%-?[dm]", style.date_format)
    return match[1] == "d" if match else None


def _dated(moments: dates.Moments) -> Reading:
    """Times keep the clock that they were written in, or become UTC where the clocks differ."""
    offsets = np.unique(moments.offsets[~np.isnan(moments.clock)])
    if len(offsets) < 2:
        return Reading(moments.clock, replace(moments.style, utc_offset=int(offsets.sum())))
    pattern = re.sub(dates.ZONE, "", moments.style.date_format) + "+00:00"
    remark = "has times with several UTC offsets, which were converted to UTC."
    return Reading(
        moments.clock - moments.offsets, replace(moments.style, date_format=pattern), remark
    )


def _best(
    cells: Cells, found: list[Reading], preferred: Callable[[Reading], bool]
) -> list[Reading]:
    """The readings that fit the most rows, if they fit any, the preferred one first."""
    if len(found) == 1:
        return [] if np.isnan(found[0].values).all() else found
    most = max((_rows(cells, reading) for reading in found), default=0)
    tied = [reading for reading in found if _rows(cells, reading) == most > 0]
    return sorted(tied, key=lambda reading: not preferred(reading))


def _rows(cells: Cells, reading: Reading) -> int:
    return int(cells.counts[~np.isnan(reading.values)].sum())


def sample_of(cells: Cells) -> list[str]:
    """The commonest texts that are not markers."""
    commonest = cells.text
    if len(commonest) > SAMPLE:
        commonest = commonest.take(np.argsort(-cells.counts[:5000], kind="stable")[:SAMPLE])
    return list(commonest.filter(~are_markers(commonest)).to_pylist())
