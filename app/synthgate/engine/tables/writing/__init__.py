"""Tables as files and DataFrames, in the formats that they were read in."""

import codecs
import io
import re
from datetime import datetime

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import xlsxwriter

from synthgate.engine.tables.levels import TEXT, joined
from synthgate.engine.tables.notation import dates
from synthgate.engine.tables.table import DATE_TYPES, Column, Table
from synthgate.engine.tables.writing.columns import (
    ISO,
    as_arrow,
    as_series,
    as_text,
    natural,
    seconds_per_unit,
    spelt,
)
from synthgate.errors import InputError, LimitError

BATCH_CELLS = 2_000_000
EXCEL_ROWS, EXCEL_COLUMNS, EXCEL_CELL = 1_048_575, 16_384, 32_767
# A workbook is built in memory, at some 200 bytes a cell.
WORKBOOK_CELLS = 10_000_000
# Excel counts a 29 February 1900, so earlier dates are written as text.
FIRST_EXCEL_DAY = 61
EXCEL_TOKENS = {"Y": "yyyy", "y": "yy", "m": "mm", "b": "mmm", "B": "mmmm", "d": "dd", "H": "hh"}
EXCEL_TOKENS |= {"I": "hh", "M": "mm", "S": "ss", "f": "000", "p": "AM/PM"}


def write_table(table: Table, format: str = "csv") -> bytes:
    """The same table always gives the same bytes. Nothing is written to disk."""
    writers = {"csv": _csv, "parquet": _parquet, "xlsx": _xlsx}
    if format not in writers:
        raise InputError("unknown_format", "The format must be csv, parquet or xlsx.")
    return writers[format](table)


def to_frame(table: Table) -> pd.DataFrame:
    """A table that was read from a DataFrame gets that frame's labels, dtypes and named index."""
    labels = [c.name if c.style.label is None else c.style.label for c in table]
    frame = pd.DataFrame(dict(zip(labels, map(as_series, table), strict=True)))
    index = [label for label, column in zip(labels, table, strict=True) if column.style.indexed]
    return frame.set_index(index) if index else frame


def _csv(table: Table) -> bytes:
    layout = table.layout
    delimiter = layout.delimiter or ","
    # Without the mark, Excel reads UTF-8 in the local code page.
    marked = layout.format == "csv" and layout.encoding not in (None, "utf-8")
    header = _quoted(_defused(pa.array(table.names, TEXT)), delimiter).to_pylist()
    parts = [codecs.BOM_UTF8 * marked, (delimiter.join(header) + layout.newline).encode()]
    batch = max(BATCH_CELLS // max(len(header), 1), 1000)
    for start in range(0, table.rows, batch):
        cells = [
            _csv_cells(column, delimiter) for column in table.take(slice(start, start + batch))
        ]
        lines = pc.binary_join_element_wise(*cells, pa.scalar(delimiter, TEXT))
        # A row of gaps must not look like a blank line.
        gaps = delimiter * (len(cells) - 1)
        lines = pc.if_else(pc.equal(lines, gaps), pa.scalar('""' + gaps, TEXT), lines)
        lines = joined([lines, layout.newline])
        parts.append(lines.buffers()[2][: pc.sum(pc.binary_length(lines)).as_py()])
    return b"".join(parts)


def _csv_cells(column: Column, delimiter: str) -> pa.Array:
    text, places = spelt(column)
    marker = pa.array([column.style.missing], TEXT)
    if len(column.style.missing.strip("-")) > 0:
        marker = _defused(marker)
    text = _quoted(
        pa.concat_arrays([text if column.ordered else _defused(text), marker]), delimiter
    )
    return text.take(places.fill_null(len(text) - 1))


def _defused(text: pa.Array) -> pa.Array:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    formula = pc.match_substring_regex(text, r"^\s*[-=+@＝＋－＠]")  # noqa: RUF001
    number = pc.match_substring_regex(text, r"^(?:-\d+|[-+]\d*[.,]\d+|\+\d{1,7})$")
    return pc.if_else(pc.and_not(formula, number), joined(["'", text]), text)


def _quoted(text: pa.Array, delimiter: str) -> pa.Array:
    """Quote for every common delimiter, as a spreadsheet may split on another than ours."""
    special = pc.match_substring_regex(text, rf'["\r\n;\t|\x{ord(delimiter):02x}]|, *[-=+@]')
    if not pc.any(special).as_py():
        return text
    return pc.if_else(special, joined(['"', pc.replace_substring(text, '"', '""'), '"']), text)


def _parquet(table: Table) -> bytes:
    sink = pa.BufferOutputStream()
    pq.write_table(pa.table(list(map(as_arrow, table)), table.names), sink, compression="zstd")
    return bytes(sink.getvalue())


class _Exact(float):
    """A number that keeps its 17th digit, which the writer's own formatting would drop."""

    def __format__(self, spec: str) -> str:
        return float.__repr__(self)


def _xlsx(table: Table) -> bytes:
    if table.rows > EXCEL_ROWS or len(table.columns) > EXCEL_COLUMNS:
        raise _too_large(f"{EXCEL_ROWS:,} rows and {EXCEL_COLUMNS:,} columns")
    if table.rows * len(table.columns) > WORKBOOK_CELLS:
        raise _too_large(f"{WORKBOOK_CELLS:,} cells here")
    sink = io.BytesIO()
    with xlsxwriter.Workbook(sink, {"in_memory": True}) as book:
        book.set_properties({"created": datetime(2000, 1, 1)})
        sheet = book.add_worksheet()
        for position, column in enumerate(table):
            shown = book.add_format({"num_format": _number_format(column)})
            sheet.set_column(position, position, 20 if column.type in DATE_TYPES else None)
            for row, cell in enumerate([column.name, *_xlsx_cells(column)]):
                if isinstance(cell, bool):
                    sheet.write_boolean(row, position, cell)
                elif isinstance(cell, float):
                    sheet.write_number(row, position, _Exact(cell), shown)
                elif cell and len(cell) > EXCEL_CELL:
                    raise _too_large(f"{EXCEL_CELL:,} characters in a cell")
                elif cell and cell.startswith("<r>"):
                    # The writer would take this for markup of its own, and not escape it.
                    sheet.write_rich_string(row, position, cell[0], shown, cell[1:])
                elif cell:
                    sheet.write_string(row, position, cell)
    return sink.getvalue()


def _xlsx_cells(column: Column) -> list[bool | float | str | None]:
    """Numbers and dates as Excel's own wherever it can hold them, and otherwise text."""
    cells = as_text(column).to_pylist()
    if column.type == "boolean" and (truth := natural(column)).type == pa.bool_():
        return [
            cell if cell is not None else text
            for cell, text in zip(truth.to_pylist(), cells, strict=True)
        ]
    if not column.ordered:
        return cells
    numbers = column.values
    fits = np.abs(numbers) < (1e15 if column.type == "integer" else np.inf)
    if column.type in DATE_TYPES:
        numbers = dates.to_serials(numbers * seconds_per_unit(column), "excel")
        fits = numbers >= FIRST_EXCEL_DAY
        style = column.style
        beyond = dates.has_zone(style) or dates.is_time_of_day(style) or style.decimals > 3
        if beyond or not fits[~column.missing].all():
            return cells
    return [n if ok else cell for n, ok, cell in zip(numbers.tolist(), fits, cells, strict=True)]


def _number_format(column: Column) -> str:
    style = column.style
    if column.type in DATE_TYPES:
        pattern = style.date_format if "%" in style.date_format else ISO[column.type]
        pattern = re.sub("(?<!%)T", " ", pattern)
        return dates.TOKEN.sub(lambda token: EXCEL_TOKENS[token[0][-1]], pattern)
    if not (style.places or style.thousands or style.prefix or style.suffix):
        return "0" if column.type == "integer" else "General"
    decimals = min(max(style.places, style.decimals), 15)
    digits = ("#,##0" if style.thousands else "0") + "." * bool(decimals) + "0" * decimals
    return f'"{style.prefix}"{digits}"{style.suffix}"'.replace('""', "")


def _too_large(limit: str) -> LimitError:
    return LimitError("limit_xlsx", f"A workbook holds at most {limit}. Ask for csv or parquet.")
