"""Codes, and the lists of levels that they point into."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from synthgate.engine.tables.table import Column

TEXT = pa.large_string()


def flags(array: pa.Array) -> NDArray[np.bool_]:
    """Arrow booleans for NumPy, with null as false."""
    return np.asarray(array.fill_null(False) if array.null_count else array)


def joined(parts: Iterable[pa.Array | str]) -> pa.Array:
    """Arrays of text and fixed strings, end to end; null where any part is."""
    texts = [pa.scalar(part, TEXT) if isinstance(part, str) else part for part in parts]
    return pc.binary_join_element_wise(*texts, pa.scalar("", TEXT))


def positions(values: pa.Array, among: pa.Array) -> NDArray[np.int32]:
    """Where each value first stands among the others, or -1."""
    return np.asarray(pc.index_in(values, among, skip_nulls=True).fill_null(-1))


def extended(levels: pa.Array, more: pa.Array) -> pa.Array:
    """The levels, followed by those of `more` that they lack."""
    return pc.unique(pa.concat_arrays([levels, more.drop_null()]))


def recoded(codes: NDArray[np.int32], new: NDArray[Any]) -> NDArray[np.int32]:
    """Each code replaced by its entry in `new`; missing stays missing."""
    return np.append(new, -1).astype(np.int32).take(codes)


def tally(codes: NDArray[np.int32], levels: int) -> NDArray[np.intp]:
    """The rows that hold each level."""
    return np.bincount(codes + 1, minlength=levels + 1)[1:]


def compacted(column: Column) -> Column:
    """The column with only the levels that its rows use."""
    if column.ordered:
        return column
    used = tally(column.values, len(column.levels)) > 0
    codes = recoded(column.values, used.cumsum() - 1)
    return replace(column, values=codes, levels=column.levels.filter(used))
