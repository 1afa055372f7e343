"""Lines of plain fields, as the text formats of genetics have them."""

import re
from collections.abc import Callable, Iterator, Sequence

import numpy as np
import pandas as pd

from synthgate.engine.genomics.bits import Floats
from synthgate.engine.tables.formats.text import as_utf8
from synthgate.errors import InputError

LARGEST = 2**53


def split_lines(
    data: bytes, encoding: str | None = None, preamble: Callable[[list[str]], int] | None = None
) -> Iterator[tuple[int, list[str]]]:
    """Each line that is not empty, with its number. The first one shows the delimiter.

    `preamble` says how many lines come before that one.
    """
    lines = as_utf8(data, encoding)[0].decode().replace('"', "").splitlines()
    start = preamble(lines) if preamble else 0
    filled = [(n, line) for n, line in enumerate(lines, 1) if n > start and re.search(r"\w", line)]
    return ((number, split(line, filled[0][1])) for number, line in filled)


def split(line: str, first: str) -> list[str]:
    mark = max(",;", key=first.count)
    # Tabs between padded fields, as PLINK writes them, are white space like any other.
    if first.count(mark) < max(first.count("\t"), len(first.split()) // 2, 1):
        tabs_only = "\t" in first and ("\t\t" in line or line[0] == "\t" or line[-1] == "\t")
        return line.split("\t") if tabs_only else line.split()
    fields = line.split(mark)
    return [field.strip() for field in fields] if " " in line else fields


def fields_of(data: bytes, title: str, least: int) -> list[list[str]]:
    """Every line's fields, of which each line must have `least`."""
    rows = []
    for number, fields in split_lines(data):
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
