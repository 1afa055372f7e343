"""The one typing step: a column's cells, from any format, become a typed column."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from synthgate.engine.tables.cells import Cells
from synthgate.engine.tables.inference.candidates import Habits, Reading, best_readings
from synthgate.engine.tables.levels import flags, recoded
from synthgate.engine.tables.notation import dates
from synthgate.engine.tables.notation.numerals import (
    EXACT,
    NUMERAL,
    precision,
    read_bounds,
    read_numbers,
)
from synthgate.engine.tables.notation.spellings import BOOLEANS, are_among, are_markers, truths
from synthgate.engine.tables.notices import counted
from synthgate.engine.tables.source import ColumnOptions, ColumnType
from synthgate.engine.tables.suggestions import lexicon
from synthgate.engine.tables.suggestions.glossary import english
from synthgate.engine.tables.table import DATE_TYPES, DAY, Column, Style
from synthgate.errors import InputError

# With fewer distinct values than this, numbers among words are a list of codes.
MANY_VALUES = 20
# Rows that must hold an unknown word before it counts as a marker, to be written in a release.
MARKER_ROWS = 5
STRAYS = "A range or a bound was read as its middle or its end, and the rest as missing."


@dataclass(frozen=True, eq=False)
class Typed:
    column: Column
    notices: tuple[str, ...] = ()
    twin: NDArray[np.float64] | None = None
    """The rows' values under a second reading that fits as well, if there is one."""


def infer(cells: Cells, asked: ColumnOptions, habits: Habits, lines: NDArray[np.int64]) -> Typed:
    """Type a column from all of its rows, following the caller's corrections."""
    marker = ""
    if asked.missing:
        marked = are_among(cells.text, asked.missing)
        marker, cells = _marker(cells, marked), cells.without(marked)
    wanted = asked.type or ("category" if cells.categorical else None)
    typed = None
    if wanted in (None, "boolean"):
        typed = _boolean(cells, wanted is not None, lines)
    if typed is None and wanted not in ("category", "text"):
        typed = _ordered(cells, asked, habits, lines)
    if typed is None:
        typed = Typed(_coded(cells.as_text(), wanted), _kept_as_text(cells, wanted, lines))
    column, given = typed.column, cells.style
    if marker or given.stored_as is not None or given.dtype is not None:
        origin = {name: getattr(given, name) for name in ("stored_as", "dtype", "label", "indexed")}
        style = replace(column.style, missing=marker or column.style.missing, **origin)
        column = replace(column, style=style)
    if cells.codebook.caption:
        column = replace(column, caption=cells.codebook.caption)
    return Typed(column, typed.notices, typed.twin)


def _boolean(cells: Cells, forced: bool, lines: NDArray[np.int64]) -> Typed | None:
    if not forced and (cells.numeric or len(cells.values) > 4):
        return None
    truth, text = truths(cells.text), cells.text
    unread = np.isnan(truth)
    lower = {word.lower() for word in text.filter(~unread).to_pylist()}
    if forced:
        _refuse_unread(cells, unread & ~are_markers(text), "boolean", lines)
    elif lower and lower <= set(BOOLEANS[0]):
        if (unread & ~are_markers(text)).any():
            return None
    elif len(text) != 2 or not any(lower == set(pair) for pair in BOOLEANS):
        return None
    # The commonest spelling first, as it is the one that a release gets.
    read = np.flatnonzero(~unread)[np.argsort(-cells.counts[~unread], kind="stable")]
    levels, spelt = list(BOOLEANS[0]), text.take(read).to_pylist()
    if spelt and spelt[0][0].isupper():
        levels = [word.upper() if spelt[0].isupper() else word.title() for word in levels]
    for value, word in zip(truth[read][::-1], spelt[::-1], strict=True):
        levels[int(value)] = word
    codes = recoded(cells.codes, np.nan_to_num(truth, nan=-1))
    style = Style(missing=_marker(cells, unread))
    return Typed(Column(cells.name, "boolean", codes, pa.array(levels, text.type), style))


def _coded(cells: Cells, wanted: ColumnType | None) -> Column:
    """Levels are sorted, so that the codes do not depend on the order of the rows."""
    order = np.asarray(pc.sort_indices(cells.text))
    rank = np.empty(len(order), np.int32)
    rank[order] = np.arange(len(order))
    wanted = None if cells.categorical and wanted == "category" else wanted
    type = wanted or ("text" if _is_text(cells) else "category")
    return Column(cells.name, type, recoded(cells.codes, rank), cells.text.take(order))


def _is_text(cells: Cells) -> bool:
    """Free text, or strings so nearly unique that a model could only copy them."""
    if (distinct := len(cells.values)) < 10:
        return False
    single = (cells.counts == 1).sum() / cells.counts.sum()
    length = 1 + pc.mean(pc.count_substring(cells.text[:1000], " ")).as_py()
    if length < 3 and lexicon.TOPICS.intersection(english(cells.name)):
        # Postcodes and diagnoses may well all differ in a small table, yet must be compared.
        return bool(length > 1.5 and distinct >= 1000 and single > 0.25 and not _has_digits(cells))
    if length >= 8:
        return bool(single > 0.1)
    return bool(
        single > (0.25 if distinct >= 200 and length > 1.5 else 0.5 if distinct >= 50 else 0.8)
    )


def _has_digits(cells: Cells) -> bool:
    return bool(pc.mean(pc.match_substring_regex(cells.text[:1000], r"\d")).as_py() > 0.5)


def _ordered(
    cells: Cells, asked: ColumnOptions, habits: Habits, lines: NDArray[np.int64]
) -> Typed | None:
    """The column as numbers or dates, or None if it is neither."""
    found = best_readings(cells, asked, habits)
    if not found:
        if asked.type is None:
            return None
        found = [Reading(np.full(len(cells.values), np.nan), Style())]
    reading, unread = found[0], np.isnan(found[0].values)
    marker, notices = "", [reading.remark] if reading.remark else []
    if unread.any():
        marked = unread & _marker_words(cells, unread)
        strays = unread & ~marked
        if asked.type and cells.counts[strays].sum() > cells.counts[~unread].sum():
            _refuse_unread(cells, strays, asked.type, lines)
        if not asked.type and not _few_strays(cells, strays, unread):
            return None
        marker = _marker(cells, marked)
        if (spellings := int(marked.sum())) > 1 or (spellings and not marker):
            notices.append("marks missing values in several ways; a release has the commonest.")
        if strays.any():
            if not reading.style.date_format and asked.type not in DATE_TYPES:
                reading.values[strays] = read_bounds(cells.text.filter(strays))
            notices.append(
                f"has {counted(cells.counts[strays].sum(), 'cell')} of another type, the first "
                f"on line {_first_line(cells, strays, lines):,}. {STRAYS} Set its `type` to "
                "category to keep them as they are."
            )
    if (endless := np.isinf(reading.values)).any():
        notices.append(
            f"has {counted(cells.counts[endless].sum(), 'infinite value')}, kept as such."
        )

    values, style, type = reading.values, reading.style, asked.type
    unit = 1
    if style.date_format or type in DATE_TYPES:
        type = type or ("datetime" if _has_times(values, style) else "date")
        unit = DAY if type == "date" else 1
        values = np.floor(values / DAY) * DAY if type == "date" else values
        style = dates.with_grain(replace(style, missing=marker), values, timed=type == "datetime")
        if "%" not in style.date_format and style.date_format not in dates.SERIALS:
            style = replace(style, date_format="%Y-%m-%d")
    else:
        style = replace(style, missing=marker, decimals=precision(values))
        if type == "integer" and style.decimals:
            _refuse_unread(cells, np.nan_to_num(values) % 1 != 0, type, lines)
        whole = not style.decimals and not (np.abs(values) >= EXACT).any()
        type = type or ("integer" if whole else "number")
        if style.decimals >= 15:
            notices.append(f"has up to {style.decimals} decimals, which are kept.")
    return Typed(
        Column(cells.name, type, cells.spread(values / unit), style=style),
        tuple(f"Column {cells.name!r} {notice}" for notice in notices),
        cells.spread(found[1].values / unit) if len(found) > 1 else None,
    )


def _has_times(seconds: NDArray[np.float64], style: Style) -> bool:
    return bool(np.nan_to_num(seconds % DAY).any()) or dates.is_time_of_day(style)


def _marker_words(cells: Cells, unread: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Known markers, or one unknown word where nothing else stands for a gap."""
    marked = np.zeros(len(unread), np.bool_)
    marked[unread] = are_markers(cells.text.filter(unread))
    if (unread & ~marked).sum() == 1 and (~unread).sum() >= 3:
        word = int((unread & ~marked).argmax())
        alone = not marked.any() and not cells.empty
        wordy = not re.search(r"\d", cells.text[word].as_py())
        marked[word] = alone and wordy and cells.counts[word] >= MARKER_ROWS
    return marked


def _few_strays(cells: Cells, strays: NDArray[np.bool_], unread: NDArray[np.bool_]) -> bool:
    """Whether the cells that do not fit are slips in a column of numbers, and not codes."""
    rows, read = cells.counts[strays].sum(), cells.counts[~unread].sum()
    lettered = pc.match_substring_regex(cells.text.filter(strays), r"^[A-Za-z]{1,3}[\d.]+$")
    if flags(lettered).sum() > (not lexicon.CODED.intersection(english(cells.name))):
        return False  # V27 among diagnoses
    if (~unread).sum() >= MANY_VALUES:
        return bool(rows <= read / 200 or (strays.sum() <= 5 and rows <= read / 4))
    return bool(rows == 0 or (rows == 1 and read >= 4) or rows <= read / 1000)


def _kept_as_text(
    cells: Cells, wanted: ColumnType | None, lines: NDArray[np.int64]
) -> tuple[str, ...]:
    """Point at the words that keep a column of mostly numbers from being numeric."""
    if wanted or not any(NUMERAL.match(text) for text in cells.text[:3].to_pylist()):
        return ()
    wordy = np.isnan(read_numbers(cells.text, ".")[0]) & ~are_markers(cells.text)
    if not 0 < (rows := cells.counts[wordy].sum()) <= cells.counts.sum() / 3:
        return ()
    return (
        f"Column {cells.name!r} holds numbers and {counted(rows, 'other value')}, the first on "
        f"line {_first_line(cells, wordy, lines):,}, so it was read as codes. Set its `type` to "
        "number to read those as missing.",
    )


def _marker(cells: Cells, marked: NDArray[np.bool_]) -> str:
    """The commonest way in which a gap is written."""
    if not marked.any():
        return ""
    counts = np.where(marked, cells.counts, 0)
    return cells.text[int(counts.argmax())].as_py() if counts.max() > cells.empty else ""


def _first_line(cells: Cells, marked: NDArray[np.bool_], lines: NDArray[np.int64]) -> int:
    return int(lines[np.append(marked, False)[cells.codes].argmax()])


def _refuse_unread(
    cells: Cells, unread: NDArray[np.bool_], type: str, lines: NDArray[np.int64]
) -> None:
    if unread.any():
        line = _first_line(cells, unread, lines)
        raise InputError(
            "wrong_type",
            f"Column {cells.name!r} cannot be read as {type}: it has "
            f"{counted(cells.counts[unread].sum(), 'cell')} of another type, the first on line "
            f"{line:,}. Choose another `type`, or give its `date_format`, `decimal_mark` or "
            "`missing` markers.",
            column=cells.name,
            line=line,
        )
