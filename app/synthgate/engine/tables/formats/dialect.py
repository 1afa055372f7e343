"""How a text file separates its cells and its lines."""

import csv
import re
from dataclasses import dataclass

from synthgate.errors import InputError

DELIMITERS = ",;\t|"
SNIFFED_BYTES = 16_000
SNIFFED_LINES = 60
# A quoted cell starts after a delimiter, unlike the mark in 5'11".
QUOTED = re.compile(r'(?<![^\s,;|])"(?:[^"\\]|\\.|"")*(?:"|\Z)')


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    newline: bytes
    padded: bool
    """Spaces after a delimiter are there to be skipped, and Arrow would misread them."""


def dialect_of(data: bytes, delimiter: str | None) -> Dialect:
    newline = b"\n"
    if (end := data.find(newline)) < 0 or data[end - 1 : end] == b"\r":
        newline = b"\r\n" if end >= 0 else b"\r" if b"\r" in data else newline
    start = data[:SNIFFED_BYTES].replace(b"\0", b"").decode(errors="ignore")
    lines = start.splitlines()
    # The last may be cut short.
    lines = lines[: min(SNIFFED_LINES, len(lines) - (len(data) > SNIFFED_BYTES)) or 1]
    bare = [line for line in QUOTED.sub("x", "\n".join(lines)).splitlines() if line.strip()]
    delimiter = delimiter or _delimiter(lines, bare)
    if delimiter == " ":
        return Dialect(delimiter, newline, not _even([len(line.split(" ")) for line in bare]))
    return Dialect(delimiter, newline, f'{delimiter} "' in QUOTED.sub('"', start))


def without_padding(data: bytes, delimiter: str | None) -> bytes:
    """A spreadsheet set to another delimiter ends each line with its own, as in `a,b,c;;`."""
    header, *lines = data[:SNIFFED_BYTES].splitlines()[:SNIFFED_LINES] or [b""]
    for mark, own in ((b";", b","), (b",", b";")):
        names = header.rstrip(mark)
        if names == header or mark in names or own not in names or delimiter == mark.decode():
            continue
        # A title with a comma in it looks the same, but the lines below it do not.
        alike = sum(line.endswith(mark) and line.count(own) == names.count(own) for line in lines)
        if 2 * alike > len(lines) > 0 and own in lines[0]:
            return re.sub(rb"(?<!%b)%b+(?=[\r\n]|\Z)" % (mark, mark), b"", data)
    return data


def with_doubled_quotes(data: bytes, delimiter: str) -> bytes:
    """Spark, MySQL and R write a quotation mark inside a cell as \\", where CSV has it twice."""
    ends = re.escape(delimiter.encode())
    escaped = rb'(?m)(?:^|%b)"[^"\r\n]*\\"(?!%b|["\r\n]|\Z)' % (ends, ends)
    if b"\\" not in data or b'\\"' not in data or not re.search(escaped, data):
        return data
    return re.sub(rb'\\(["\\])', lambda found: b'""' if found[1] == b'"' else found[1], data)


def split_line(cell: str, delimiter: str) -> list[str]:
    """A spreadsheet set to another delimiter takes a whole line for a cell, and saves it so."""
    if "\n" in cell or "\r" in cell:
        return [cell]
    return next(csv.reader([cell], delimiter=delimiter))


def _delimiter(lines: list[str], bare: list[str]) -> str:
    """`bare` has the lines that are not blank, with a letter in place of each quoted cell."""
    # Offered them all, the detector prefers the separator of a list that fills one column.
    throughout = [mark for mark in DELIMITERS if all(mark in line for line in bare[:10])]
    if len(throughout) == 1:
        return throughout[0]
    if not throughout and _between_spaces(bare):
        return " "
    if not throughout and _lined_up(lines):
        raise InputError(
            "unsupported_format",
            "The file has columns of fixed width, and no delimiter that tells where each ends. "
            "Export the table as CSV.",
        )
    import clevercsv

    dialect = clevercsv.Detector().detect("\n".join(lines), throughout or list(DELIMITERS))
    return str(dialect.delimiter) if dialect and dialect.delimiter else (*throughout, ",")[0]


def _lined_up(lines: list[str]) -> bool:
    """Whether spaces run down all the lines in two places, under a header with no delimiter."""
    lines = [line for line in lines if re.search(r"\w", line)]
    if len(lines) < 5 or set(lines[0]) & set(DELIMITERS):
        return False
    outline = "".join(" " if set(marks) == {" "} else "x" for marks in zip(*lines, strict=False))
    return len(outline.split()) > 2


def _between_spaces(bare: list[str]) -> bool:
    """As R writes by default: as many words on each line, and quoted or with numbers among them."""
    rows = [line.split() for line in bare]
    if len(rows) < 2 or len(rows[0]) < 2 or set(bare[0]) & set(DELIMITERS):
        return False
    even = _even(list(map(len, rows))) or _even([len(line.split(" ")) for line in bare])
    return even and all(any(re.fullmatch(r"x|-?[\d.]+", word) for word in row) for row in rows[1:])


def _even(widths: list[int]) -> bool:
    """The header may lack a name for R's row names."""
    return len(set(widths[1:])) <= 1 and (len(widths) < 2 or widths[1] - widths[0] in (0, 1))
