"""CSV and its relatives.

Arrow reads a file with one line for each row and the same cells on every line. Any other file
goes through Python's reader, which is slower but knows each row's line.
"""

import csv
import io
import re
from array import array
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from synthgate.engine.tables.cells import Cells, Sheet, gather
from synthgate.engine.tables.formats.amounts import SAMPLE, read_amounts
from synthgate.engine.tables.formats.dialect import (
    DELIMITERS,
    SNIFFED_BYTES,
    Dialect,
    dialect_of,
    split_line,
    with_doubled_quotes,
)
from synthgate.engine.tables.formats.surroundings import (
    HEAD_ROWS,
    Head,
    find_head,
    head_size,
    trimmed,
)
from synthgate.engine.tables.source import Limits, ReadOptions
from synthgate.engine.tables.table import Layout
from synthgate.engine.threads import in_threads, thread_count
from synthgate.errors import InputError, LimitError

BLOCK = 2**24
LARGE_CELLS = 100_000
CELLS_AT_ONCE = 20_000
LONGEST_LINE = 2**25


@dataclass(frozen=True)
class Text:
    """Delimited text in UTF-8."""

    data: bytes
    dialect: Dialect
    limits: Limits

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        """Each row with the line that it starts on."""
        csv.field_size_limit(max(csv.field_size_limit(), self.limits.cell_length + 1))
        delimiter, padded = self.dialect.delimiter, self.dialect.padded
        reader = csv.reader(
            self._lines(),
            delimiter=delimiter,
            skipinitialspace=padded or delimiter != " ",
            strict=True,
        )
        line = 1
        try:
            for row in reader:
                yield line, row
                line = reader.line_num + 1
        except csv.Error as error:
            if "field limit" in str(error) and reader.line_num == line:
                self.limits.check(cell_length=csv.field_size_limit())
            raise InputError(
                "broken_quotes",
                f"A quotation mark on line {line:,} opens a cell that does not close where it "
                f"should, within {self.limits.cell_length:,} characters. Write a quotation mark "
                "inside a quoted cell twice, or correct `delimiter`.",
                line=line,
            ) from None

    def _lines(self) -> Iterator[str]:
        stream = io.TextIOWrapper(io.BytesIO(self.data), "utf-8", newline="")
        while line := stream.readline(LONGEST_LINE):
            if len(line) > self.limits.columns and '"' not in line:
                self.limits.check(columns=line.count(self.dialect.delimiter))
            if len(line) == LONGEST_LINE:
                self.limits.check(
                    cell_length=LONGEST_LINE // (line.count(self.dialect.delimiter) + 1)
                )
                message = f"A line is past the limit of {LONGEST_LINE:,} characters."
                raise LimitError("limit_line_length", message)
            yield line

    def count_lines(self) -> int:
        """The lines in the file. Too many rows are refused here, before any is parsed."""
        blocks = np.split(np.frombuffer(self.data, np.uint8), range(BLOCK, len(self.data), BLOCK))
        breaks = sum(int(np.count_nonzero(block == self.dialect.newline[-1])) for block in blocks)
        rows, quoted = 0, False
        for block in blocks if breaks > self.limits.rows else ():
            inside = np.logical_xor.accumulate(block == ord('"')) ^ quoted
            rows += int(np.count_nonzero((block == self.dialect.newline[-1]) & ~inside))
            quoted = bool(inside[-1])
            self.limits.check(rows=rows - 2 * HEAD_ROWS)
        return breaks + (not self.data.endswith(self.dialect.newline[-1:]))


def read(data: bytes, encoding: str, options: ReadOptions, limits: Limits) -> Sheet:
    dialect = dialect_of(data, options.delimiter)
    text = Text(with_doubled_quotes(data, dialect.delimiter), dialect, limits)
    total = text.count_lines()
    first = _first_rows(text, head_size(options))
    if (
        not options.delimiter
        and data[:1] == b'"'
        and _are_whole_lines([row for _, row in first if row])
    ):
        lines = "\n".join("".join(row) for _, row in text.rows()).encode()
        return read(lines, encoding, options, limits)
    head = find_head([row for _, row in first], [line for line, _ in first], options.header_row)
    if data[:1] == b'"' and _has_row_names(head, [row for _, row in first[head.body :] if row]):
        head = replace(head, names=["", *head.names])
    limits.check(columns=len(head.names))
    layout = Layout("csv", encoding, dialect.delimiter, dialect.newline.decode(), head.row)

    start = first[head.body][0] if head.body < len(first) else total + 1
    if columns := _read_regular(text, head.names, start, total, options):
        sheet = Sheet(columns, layout, np.arange(start, total + 1), head.notices)
    else:
        sheet = _read_irregular(text, head, layout)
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
    text: Text, names: list[str], start: int, total: int, options: ReadOptions
) -> list[Cells] | None:
    keys = [str(number) for number in range(len(names))]
    block = min(max(2**20, 2**14 * len(names)), 2**26)
    if start > total or text.dialect.padded:
        return None
    try:
        table = arrow_csv.read_csv(
            pa.py_buffer(text.data),
            arrow_csv.ReadOptions(
                use_threads=thread_count() > 1,
                block_size=block,
                skip_rows=start - 1,
                column_names=keys,
            ),
            arrow_csv.ParseOptions(delimiter=text.dialect.delimiter, ignore_empty_lines=False),
            arrow_csv.ConvertOptions(
                check_utf8=False,
                column_types=dict.fromkeys(keys, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
            ),
        )
    except pa.ArrowInvalid:
        return None
    last_line = text.data[text.data.rfind(text.dialect.newline[-1:], 0, -2) + 1 :]
    if table.num_rows != total - start + 1 or last_line.count(b'"') % 2:
        return None
    arrays, rows = dict(enumerate(table.columns)), table.num_rows
    del table  # so that each column's text is freed once it is encoded
    short_cut = rows * len(names) > LARGE_CELLS and options.decimal_mark != ","

    def encode(columns: list[tuple[str, pa.ChunkedArray]]) -> list[Cells]:
        plain = short_cut and not any(name in options.columns for name, _ in columns)
        if plain and (amounts := read_amounts(columns)):
            return amounts
        if len(columns) == 1:
            return [Cells.of(*columns[0])]
        return [cells for column in columns for cells in encode([column])]

    size = 1 if rows > SAMPLE else CELLS_AT_ONCE // rows
    groups = [range(len(names))[at : at + size] for at in range(0, len(names), size)]
    encoded = in_threads(lambda group: encode([(names[n], arrays.pop(n)) for n in group]), groups)
    return list(chain.from_iterable(encoded))


def _read_irregular(text: Text, head: Head, layout: Layout) -> Sheet:
    width = len(head.names)
    named = max((n + 1 for n, name in enumerate(head.names) if name), default=width)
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
    return Sheet(
        columns, layout, np.array(lines, np.int64), head.notices, np.array(short, np.int64)
    )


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
