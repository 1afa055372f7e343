"""The codec of the methods that make no promise of differential privacy."""

import numpy as np

from synthgate.engine.synthesis.private.codec import MISSING, Codec, ColumnCodec, as_numbers
from synthgate.engine.tables.table import Column, Table

# A number is kept exactly where this many rows hold it; a range spans at least as many.
LEAST_ROWS = 10
MOST_PIECES = 400


def exact_codec(table: Table, bins: int) -> Codec:
    return Codec(tuple(_column_codec(column, bins) for column in table), table.layout)


def _column_codec(column: Column, bins: int) -> ColumnCodec:
    blank, values = column.holding(column.values[:0]), np.sort(as_numbers(column))
    points, counts = np.unique(values, return_counts=True)
    least = max(LEAST_ROWS, len(values) // MOST_PIECES)
    kept = (counts >= least) | (points == MISSING) | (not column.ordered)
    rest = values[np.repeat(~kept, counts)]
    # Ranges start where the value changes, so that no two of them overlap.
    starts = np.unique(np.searchsorted(rest, rest[: max(len(rest) - least + 1, 1) : least]))
    ends = np.append(starts, len(rest))[1:]
    low, high = np.append(points[kept], rest[starts]), np.append(points[kept], rest[ends - 1])
    return ColumnCodec.of(blank, low, high, np.append(counts[kept], ends - starts) * 1.0, bins)
