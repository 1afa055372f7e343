"""Columns of text as cells, with a short cut for a large file's plain numbers.

Finding the repeats among amounts that mostly differ costs more than parsing them all. In a wide
file the cost is that of each call, so many columns are parsed as one.
"""

from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from synthgate.engine.tables.cells import Cells
from synthgate.engine.tables.notation.numerals import (
    are_codes,
    fraction_lengths,
    may_be_grouped,
    places,
)
from synthgate.engine.tables.source import ReadOptions
from synthgate.engine.tables.table import Style
from synthgate.engine.threads import in_threads

SAMPLE = 2000
LARGE_CELLS = 100_000
CELLS_AT_ONCE = 20_000


def encode_columns(
    names: list[str], arrays: dict[int, pa.ChunkedArray], options: ReadOptions
) -> list[Cells]:
    """Empties `arrays`, the text at each position, as it goes."""
    rows = len(arrays[0])
    short_cut = rows * len(names) > LARGE_CELLS and options.decimal_mark != ","

    def encode(columns: list[tuple[str, pa.ChunkedArray]]) -> list[Cells]:
        plain = short_cut and not any(name in options.columns for name, _ in columns)
        if plain and (amounts := _amounts(columns)):
            return amounts
        if len(columns) == 1:
            return [Cells.of(*columns[0])]
        return [cells for column in columns for cells in encode([column])]

    size = 1 if rows > SAMPLE else CELLS_AT_ONCE // rows
    groups = [range(len(names))[at : at + size] for at in range(0, len(names), size)]
    encoded = in_threads(lambda group: encode([(names[n], arrays.pop(n)) for n in group]), groups)
    return list(chain.from_iterable(encoded))


def _amounts(columns: list[tuple[str, pa.ChunkedArray]]) -> list[Cells] | None:
    """Several short columns or one long one as numbers, or None unless all are plain numbers."""
    text = pa.chunked_array([chunk for _, column in columns for chunk in column.chunks])
    long = len(columns[0][1]) > SAMPLE
    sample = text[:SAMPLE].drop_null() if long else text.combine_chunks()
    if long and 2 * len(pc.unique(sample)) <= len(sample):
        return None
    try:
        # The sample goes first, as a cast that fails still works through every chunk.
        parsed = sample.cast(pa.float64())
        numbers = np.asarray(text.cast(pa.float64()) if long else parsed)
    except pa.ArrowInvalid:
        return None
    gaps = np.isnan(numbers)
    if np.count_nonzero(gaps) > text.null_count or are_codes(text, numbers):
        return None
    found = []
    parts = (a.reshape(len(columns), -1) for a in (numbers, gaps, fraction_lengths(sample, ".")))
    for (name, column), values, empty, lengths in zip(columns, *parts, strict=True):
        threes = long or lengths[~empty].max(initial=0) == 3
        if threes and may_be_grouped(sample if long else column.drop_null()):
            return None
        shown = _places_of_long(column, sample) if long else places(column, ".", lengths)
        if column.null_count:
            codes = (~empty).cumsum(dtype=np.int32) - 1
            codes[empty], values = -1, values[~empty]
        else:
            codes = np.arange(len(values), dtype=np.int32)
        found.append(Cells(name, codes, pa.array(values), Style(places=shown)))
    return found


def _places_of_long(column: pa.ChunkedArray, sample: pa.ChunkedArray) -> int:
    """Numbers that are never padded with zeros are written back the same with no places."""
    padded = places(sample, ".") and pc.any(pc.ends_with(sample, "0")).as_py()
    return places(column, ".") if padded else 0
