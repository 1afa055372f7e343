"""Lines of plain fields, as the text formats of genetics have them."""

import csv
import re
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from synthgate.engine.genomics.bits import Floats
from synthgate.engine.tables.formats.text import as_utf8
from synthgate.errors import InputError

LARGEST = 2**53
FILLED = re.compile(r"\w")


def lines_of(data: bytes, encoding: str | None = None) -> list[str]:
    return as_utf8(data, encoding)[0].decode().splitlines()


def split(lines: list[str]) -> Iterator[tuple[int, list[str]]]:
    """Each line that is not empty, with its number.

    It is cut at commas, semicolons or tabs, or at white space if the first line has few of those.
    """
    first = next(filter(FILLED.search, lines), "")
    mark = max("\t,;", key=first.count)
    rows: Iterator[tuple[int, list[str]]]
    if first.count(mark) < max(len(first.split()) // 2, 1):
        rows = enumerate((line.replace('"', "").split() for line in lines), 1)
    else:
        reader = csv.reader(lines, delimiter=mark, skipinitialspace=True)
        rows = ((reader.line_num, list(map(str.strip, fields))) for fields in reader)
    return (row for row in rows if any(map(FILLED.search, row[1])))


def fields_of(data: bytes, title: str, least: int) -> list[list[str]]:
    """Every line's fields, of which each line must have `least`."""
    rows = []
    for number, fields in split(lines_of(data)):
        if len(fields) < least:
            message = f"Line {number} of the {title} has {len(fields)} fields, and needs {least}."
            raise InputError("bad_line", message, line=number)
        rows.append(fields[:least])
    if not rows:
        raise InputError("empty_file", f"The {title} is empty.")
    return rows


def numbers(texts: Sequence[str], title: str, meaning: str) -> Floats:
    values: Floats = pd.to_numeric(pd.Series(texts), errors="coerce").to_numpy(float)
    if len(wrong := np.flatnonzero(~(abs(values) < LARGEST))):
        message = f"The {meaning} in entry {wrong[0] + 1} of the {title} is not a number."
        raise InputError("bad_line", message)
    return values
