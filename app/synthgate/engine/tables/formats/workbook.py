"""Excel workbooks."""

import io
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from datetime import timedelta
from itertools import chain, islice
from typing import TYPE_CHECKING, Any

import numpy as np

from synthgate.engine.estimate import listed
from synthgate.engine.tables.cells import Sheet, cell_text, gather
from synthgate.engine.tables.formats.surroundings import (
    HEAD_ROWS,
    Head,
    find_head,
    head_size,
    trimmed,
)
from synthgate.engine.tables.names import match_names
from synthgate.engine.tables.source import Limits, ReadOptions
from synthgate.engine.tables.table import Layout
from synthgate.engine.tables.unread import MOST_CHARACTERS, as_line, doubted
from synthgate.errors import InputError

if TYPE_CHECKING:
    from python_calamine import CalamineSheet

CHUNK = 2**22
# The reader holds a sheet as a full rectangle, with this many bytes for each cell.
CELL_BYTES = 32
# Formatted cells with no value end in "/>", and take no room.
CELL = re.compile(rb"""r=["']([A-Z]{1,3})(\d{1,9})["'][^<>/]{0,99}>""")
UNCALCULATED = re.compile(rb"</f>(<v ?/>)?</c>")
# The parts of a workbook, besides its sheets, in which Excel keeps copies of cells or other data.
STORES = {
    "comments": r"xl/(comments|threadedComments/).*\.xml",
    "pivot tables' caches": r"xl/pivotCache/[^/]*",
    "charts": r"xl/charts/chart[^/]*",
    "links to other workbooks": r"xl/externalLinks/[^/]*",
    "embedded files or data model": r"xl/(embeddings|model)/[^/]+",
}
# A pivot cache holds each value in an attribute of this name.
TAG = re.compile(r'<(?>[^<>]*? v="([^"<>]*)")?[^<>]*>')


def read(data: bytes, format: str, options: ReadOptions, limits: Limits) -> Sheet:
    import python_calamine as calamine

    notices = _surveyed(data, limits) if format == "xlsx" else ()
    try:
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))
    except calamine.PasswordError:
        message = "The workbook is protected by a password. Save it without one."
        raise InputError("unreadable_file", message) from None
    found = [s for s in book.sheets_metadata if s.typ == calamine.SheetTypeEnum.WorkSheet]
    places = {s.name: n for n, s in enumerate(found)}
    if options.sheet not in (None, *places):
        known = ", ".join(map(repr, list(places)[:20]))
        message = f"There is no sheet {options.sheet!r}. There are: {known}."
        raise InputError("unknown_sheet", message)
    visible = calamine.SheetVisibleEnum.Visible
    found.sort(key=lambda s: (s.name != options.sheet, s.visible != visible))
    sheets = [book.get_sheet_by_name(s.name, load_merged_cells=True) for s in found]
    sheet = sheets[0] if options.sheet else _first_table(sheets)
    limits.check(columns=sheet.width)
    head, rows = _split(sheet, options)
    columns = gather(rows, head.names, limits)
    names = tuple(sorted((s.name for s in sheets if s.height), key=places.__getitem__))
    if len(names) > 1 and not options.sheet:
        notice = f"Read the sheet {sheet.name!r}, one of {len(names)}. `sheet` picks another."
        if alike := [s.name for s in sheets if s is not sheet and _has_names(s, head.names)]:
            notice += f" The sheet {alike[0]!r} has the same columns, and its rows were left out."
        notices += (notice,)
    layout = Layout(format, header_row=head.row, sheet=sheet.name, sheets=names)
    lines = np.arange(len(columns[0].codes)) + head.body + 1
    place = f"the other sheets ({listed([name for name in names if name != sheet.name])})"
    others = (as_line(map(cell_text, row)) for s in sheets if s is not sheet for row in _rows(s))
    unread = head.unread + doubted(place, others, head.names)
    for store, pattern in STORES.items() if format == "xlsx" else ():
        unread += doubted(f"the workbook's {store}", _stored(data, pattern), head.names)
    return trimmed(Sheet(columns, layout, lines, head.notices + notices, unread=unread), options)


def _stored(data: bytes, pattern: str) -> Iterator[str | None]:
    """The text in the workbook's parts of such a name."""
    archive = zipfile.ZipFile(io.BytesIO(data))
    for member in archive.infolist():
        if re.fullmatch(pattern, member.filename):
            # Markup takes far more room than the text in it.
            plain = member.filename.endswith(".xml") and member.file_size < 10 * MOST_CHARACTERS
            yield TAG.sub(r"\1\n", archive.read(member).decode(errors="replace")) if plain else None


def _first_table(sheets: list[CalamineSheet]) -> CalamineSheet:
    """The first with rows and columns, or else the longest."""
    if not sheets:
        raise InputError("empty_file", "The workbook is empty: it has no sheet of cells.")
    tables = [sheet for sheet in sheets if sheet.height > 1 and sheet.width > 1]
    return tables[0] if tables else max(sheets, key=lambda sheet: sheet.height)


def _split(sheet: CalamineSheet, options: ReadOptions) -> tuple[Head, Iterator[list[Any]]]:
    """The header, and the rows below it."""
    rows = _rows(sheet)
    first = list(islice(rows, head_size(options)))
    text = [list(map(cell_text, row)) for row in first]
    head = find_head(text, range(1, len(first) + 1), options.header_row)
    return head, chain(first[head.body :], rows)


def _has_names(sheet: CalamineSheet, names: list[str]) -> bool:
    """Whether one of its first rows has most of these names."""
    named = set(filter(None, names))
    return len(named) > 1 and any(
        2 * len(match_names(named, set(map(cell_text, row)) - {""})) > len(named)
        for row in islice(_rows(sheet), HEAD_ROWS)
    )


def _rows(sheet: CalamineSheet) -> Iterator[list[Any]]:
    """The rows from the sheet's first, so that they count as Excel's do.

    A cell that is merged down a column holds its value in each row that hides none of its own.
    """
    if sheet.start is None:
        return
    merged_up = defaultdict(list)
    for (top, left), (bottom, right) in sheet.merged_cell_ranges:
        if left == right and 0 <= (position := left - sheet.start[1]) < sheet.width:
            for number in range(top + 1, min(bottom, sheet.total_height) + 1):
                merged_up[number].append(position)
    above: list[Any] = []
    for number, row in enumerate(sheet.iter_rows(empty_as_none=True)):
        for position in merged_up.get(number, ()):
            row[position] = above[position] if row[position] is None else row[position]
        yield (above := [c.total_seconds() if type(c) is timedelta else c for c in row])


def _surveyed(data: bytes, limits: Limits) -> tuple[str, ...]:
    """Measure the workbook and the span of each sheet without holding either. Gives any notice."""
    archive = zipfile.ZipFile(io.BytesIO(data))
    # Python's reader refuses a member that runs on past its stated size.
    limits.check(bytes=sum(member.file_size for member in archive.infolist()))
    uncalculated, held = False, 0
    for member in archive.infolist():
        rows, columns, tail = 0, 0, b""
        with archive.open(member) as stream:
            while chunk := stream.read(CHUNK):
                cells = CELL.findall(tail + chunk)
                uncalculated |= bool(UNCALCULATED.search(chunk))
                tail = chunk[-120:]
                rows = max([rows, *map(int, {row for _, row in cells})])
                columns = max([columns, *map(_column_number, {letters for letters, _ in cells})])
                limits.check(bytes=(held + rows * columns) * CELL_BYTES)
        held += rows * columns
    notice = "Formulas with no stored result were read as empty. Save the workbook in Excel first."
    return (notice,) * uncalculated


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))
