"""Excel workbooks."""

import io
import re
import zipfile
from collections.abc import Iterator
from datetime import timedelta
from itertools import chain, islice
from typing import Any

import numpy as np
from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from synthgate.engine.tables.cells import Sheet, cell_text, gather
from synthgate.engine.tables.formats.surroundings import find_head, head_size, trimmed
from synthgate.engine.tables.source import Limits, ReadOptions
from synthgate.engine.tables.table import Layout
from synthgate.errors import InputError

CHUNK = 2**22
# The reader holds a sheet as a full rectangle, with this many bytes for each cell.
CELL_BYTES = 32


def read(data: bytes, format: str, options: ReadOptions, limits: Limits) -> Sheet:
    if format == "xlsx":
        _check_size(data, limits)
    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    names = tuple(s.name for s in book.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet)
    sheet = _choose(book, names, options.sheet)
    limits.check(columns=sheet.width)
    rows = _rows(sheet)
    first = list(islice(rows, head_size(options)))
    text = [[cell_text(value) for value in row] for row in first]
    head = find_head(text, range(1, len(first) + 1), options.header_row)
    columns = gather(chain(first[head.body :], rows), head.names, limits)
    notices = head.notices
    if len(names) > 1 and options.sheet is None:
        notices += (f"Read the sheet {sheet.name!r}, one of {len(names)}. `sheet` picks another.",)
    layout = Layout(format, header_row=head.row, sheet=sheet.name, sheets=names)
    lines = np.arange(len(columns[0].codes)) + head.body + 1
    return trimmed(Sheet(columns, layout, lines, notices), options)


def _choose(book: CalamineWorkbook, names: tuple[str, ...], chosen: str | None) -> CalamineSheet:
    """The sheet asked for, or else the first that shows a table."""
    if chosen is not None:
        if chosen not in names:
            listed = ", ".join(map(repr, names[:20]))
            raise InputError("unknown_sheet", f"There is no sheet {chosen!r}. There are: {listed}.")
        return book.get_sheet_by_name(chosen, load_merged_cells=False)
    shown = {s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible}
    best = None
    for name in sorted(names, key=lambda name: name not in shown):
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        if sheet.height > 1 and sheet.width > 1:
            return sheet
        best = sheet if best is None or sheet.height > best.height else best
    if best is None:
        raise InputError("empty_file", "The workbook is empty: it has no sheet of cells.")
    return best


def _rows(sheet: CalamineSheet) -> Iterator[list[Any]]:
    """The rows from the sheet's first, so that they count as Excel's do."""
    for row in sheet.iter_rows(empty_as_none=True) if sheet.height else ():
        yield [cell.total_seconds() if type(cell) is timedelta else cell for cell in row]


def _check_size(data: bytes, limits: Limits) -> None:
    """Measure the workbook and the span of each sheet without holding either."""
    archive = zipfile.ZipFile(io.BytesIO(data))
    # Python's reader refuses a member that runs on past its stated size.
    limits.check(bytes=sum(member.file_size for member in archive.infolist()))
    for member in archive.infolist():
        rows, columns, tail = 0, 0, b""
        with archive.open(member) as stream:
            while chunk := stream.read(CHUNK):
                # Formatted cells with no value end in "/>", and take no room.
                cells = re.findall(
                    rb"""\sr=["']([A-Z]{1,3})(\d{1,9})["'][^<>/]{0,99}>""", tail + chunk
                )
                tail = chunk[-120:]
                rows = max([rows, *map(int, {row for _, row in cells})])
                columns = max([columns, *map(_column_number, {letters for letters, _ in cells})])
                limits.check(bytes=rows * columns * CELL_BYTES)


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))
