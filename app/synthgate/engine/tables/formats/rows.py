"""Delimited text a row at a time, strictly and within the limits."""

import csv
import io
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from synthgate.engine.tables.formats.dialect import Dialect
from synthgate.engine.tables.formats.surroundings import HEAD_ROWS
from synthgate.engine.tables.source import Limits
from synthgate.errors import InputError, LimitError

BLOCK = 2**24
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
