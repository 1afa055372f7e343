"""CSV and its relatives.

Arrow reads a file whose rows are all as long as its header, or fall short only among its last
lines. Any other goes through Python's reader, which is slower but can say what is wrong and where.
"""

import re
from array import array
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv
from numpy.typing import NDArray

from synthgate.engine.tables.cells import Cells, Sheet, gather
from synthgate.engine.tables.formats.amounts import encode_columns
from synthgate.engine.tables.formats.dialect import (
    DELIMITERS,
    SNIFFED_BYTES,
    dialect_of,
    split_line,
    with_doubled_quotes,
    without_padding,
)
from synthgate.engine.tables.formats.rows import Text
from synthgate.engine.tables.formats.surroundings import (
    FOOT_ROWS,
    HEAD_ROWS,
    Head,
    find_head,
    head_size,
    trimmed,
)
from synthgate.engine.tables.source import Limits, ReadOptions
from synthgate.engine.tables.table import Layout
from synthgate.engine.threads import thread_count
from synthgate.errors import InputError


def read(data: bytes, encoding: str, options: ReadOptions, limits: Limits) -> Sheet:
    data = without_padding(data, options.delimiter)
    dialect = dialect_of(data, options.delimiter)
    text = Text(with_doubled_quotes(data, dialect.delimiter), dialect, limits)
    total = text.count_lines()
    first = _first_rows(text, head_size(options))
    quoted = data.startswith(b'"')
    if quoted and not options.delimiter and _are_whole_lines([row for _, row in first if row]):
        lines = "\n".join("".join(row) for _, row in text.rows()).encode()
        return read(lines, encoding, options, limits)
    head = find_head([row for _, row in first], [line for line, _ in first], options.header_row)
    if quoted and _has_row_names(head, [row for _, row in first[head.body :] if row]):
        head = replace(head, names=["", *head.names])
    limits.check(columns=len(head.names))
    layout = Layout("csv", encoding, dialect.delimiter, dialect.newline.decode(), head.row)

    start = first[head.body][0] if head.body < len(first) else total + 1
    sheet = _read_regular(text, head, layout, range(start, total + 1), options)
    sheet = sheet or _read_irregular(text, head, layout)
    if b'="' in data[:SNIFFED_BYTES]:
        sheet.columns[:] = map(_without_formulas, sheet.columns)
    return trimmed(sheet, options, lambda: _rows_of_gaps(text, sheet))


def _first_rows(text: Text, count: int) -> list[tuple[int, list[str]]]:
    rows, cells = [], 0
    for line, row in islice(text.rows(), count):
        text.limits.check(columns=len(row) - 1)
        rows.append((line, row))
        if (cells := cells + len(row)) > 200_000 and count == HEAD_ROWS:
            break
    return rows


def _are_whole_lines(rows: list[list[str]]) -> bool:
    """Whether each row is one quoted cell that holds a line of a table."""
    if len(rows) < 2 or any(len(row) > 1 for row in rows):
        return False
    widths = ({len(split_line(row[0], mark)) for row in rows} for mark in DELIMITERS)
    return any(len(width) == 1 and min(width) > 2 for width in widths)


def _has_row_names(head: Head, rows: list[list[str]]) -> bool:
    """R starts each row with a name of its own, and writes no header above those."""
    longer = all(len(row) == len(head.names) + 1 for row in rows) and any(row[-1] for row in rows)
    return longer and len({row[0] for row in rows}) == len(rows) > 1


def _read_regular(
    text: Text, head: Head, layout: Layout, span: range, options: ReadOptions
) -> Sheet | None:
    """The rows on this span of lines, or None where Arrow might misread them."""
    if not span or text.dialect.padded:
        return None
    keys = [str(number) for number in range(len(head.names))]
    data, last_widths = _with_last_lines_filled(text, len(keys), len(span))
    try:
        table = arrow_csv.read_csv(
            pa.py_buffer(data),
            arrow_csv.ReadOptions(
                use_threads=thread_count() > 1,
                block_size=min(max(2**20, 2**14 * len(keys)), 2**26),
                skip_rows=span.start - 1,
                column_names=keys,
            ),
            arrow_csv.ParseOptions(
                delimiter=text.dialect.delimiter,
                newlines_in_values=b'"' in data,
                ignore_empty_lines=False,
            ),
            arrow_csv.ConvertOptions(
                check_utf8=False,
                column_types=dict.fromkeys(keys, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
            ),
        )
    except pa.ArrowInvalid:
        return None
    # Cells added to a line inside a quoted cell would change it.
    if last_widths and table.num_rows != len(span):
        return None
    if (lines := _row_lines(table, text, span)) is None:
        return None
    named = _named(head)
    short = [span[-n] for n, width in enumerate(reversed(last_widths), 1) if 0 < width < named]
    arrays = dict(enumerate(table.columns))
    del table  # so that each column's text is freed once it is encoded
    columns = encode_columns(head.names, arrays, options)
    return Sheet(columns, layout, lines, head.notices, np.array(short, np.int64), head.unread)


def _row_lines(table: pa.Table, text: Text, span: range) -> NDArray[np.int64] | None:
    """The line that each row starts on, or None if quotation marks have misled Arrow."""
    end, lines = text.dialect.newline[-1:], np.arange(span.start, span.start + table.num_rows)
    if len(lines) == len(span):
        return None if text.data[text.data.rfind(end, 0, -2) + 1 :].count(b'"') % 2 else lines
    breaks = np.cumsum(
        sum(np.asarray(pc.count_substring(column, end).fill_null(0)) for column in table.columns)
    )
    if len(lines) + breaks[-1] != len(span) or not _quotes_close(text):
        return None
    lines[1:] += breaks[:-1]
    return lines


def _with_last_lines_filled(text: Text, width: int, lines: int) -> tuple[bytes, list[int]]:
    """The data with cells added to a footer's short lines, and how many each last line had."""
    newline, delimiter = text.dialect.newline, text.dialect.delimiter
    tail = text.data[-SNIFFED_BYTES:]
    last = tail.removesuffix(newline).split(newline)[1:][-min(FOOT_ROWS, lines) :]
    if any(line.count(b'"') % 2 for line in last):
        return text.data, []
    widths = [len(split_line(line.decode(), delimiter)) for line in last]
    whole_line = any(
        had == 1 and line.count(delimiter.encode()) >= width - 1
        for line, had in zip(last, widths, strict=True)
    )
    if whole_line or all(had in (0, width) for had in widths):
        return text.data, []
    filled = (
        line + delimiter.encode() * (width - (had or 1))
        for line, had in zip(last, widths, strict=True)
    )
    size = len(newline.join(last)) + len(newline) * tail.endswith(newline)
    return b"".join([memoryview(text.data)[:-size], newline.join(filled), newline]), widths


def _quotes_close(text: Text) -> bool:
    """Arrow lets a stray quotation mark swallow the rows up to the next one."""
    mark = rf"\x{ord(text.dialect.delimiter):02x}"
    cell = rf'(?:"(?:[^"]|"")*"|[^"{mark}\r\n][^{mark}\r\n]*)?'
    whole = pa.scalar(text.data, pa.large_binary())
    return bool(pc.match_substring_regex(whole, rf"^(?:{cell}[{mark}\r\n])*{cell}$").as_py())


def _named(head: Head) -> int:
    """The cells that a row needs: a header may end in blanks."""
    return max((n + 1 for n, name in enumerate(head.names) if name), default=len(head.names))


def _read_irregular(text: Text, head: Head, layout: Layout) -> Sheet:
    width, named = len(head.names), _named(head)
    lines, short = array("q"), array("q")

    def body() -> Iterator[list[str]]:
        for line, row in islice(text.rows(), head.body, None):
            if len(row) == 1 and width > 2:
                cells = split_line(row[0], text.dialect.delimiter)
                row = cells if len(cells) == width else row
            if len(row) > width and any(cell.strip() for cell in row[width:]):
                raise InputError(
                    "too_many_cells",
                    f"Line {line:,} has {len(row):,} cells, but the header has {width:,}. Put "
                    "quotation marks around a cell that holds the delimiter, or correct "
                    "`delimiter` or `header_row`.",
                    line=line,
                )
            if len(row) < named and row:
                short.append(line)
            lines.append(line)
            yield row if len(row) == width else row[:width] + [""] * (width - len(row))

    columns = gather(body(), head.names, text.limits)
    return Sheet(columns, layout, np.array(lines), head.notices, np.array(short), head.unread)


def _without_formulas(cells: Cells) -> Cells:
    """Exports meant for Excel write a code as ="007", so that it keeps its zeros."""
    if cells.numeric:
        return cells
    return cells.respelt(pc.replace_substring_regex(cells.values, r'^="([^"]*)"$', r"\1"))


def _rows_of_gaps(text: Text, sheet: Sheet) -> np.ndarray:
    """Blank rows that are data: those written with a first cell of `""`, as pandas and we do."""
    pattern = rb'(?m)^""' + re.escape(text.dialect.delimiter.encode()) + rb"*\r?$"
    marked, line, at = [], 1, 0
    for match in re.finditer(pattern, text.data) if b'""' in text.data else ():
        line += text.data.count(b"\n", at, at := match.start())
        marked.append(line)
    return np.isin(sheet.lines, marked)
