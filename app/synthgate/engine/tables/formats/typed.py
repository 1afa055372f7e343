"""Parquet files and DataFrames, whose columns already have types."""

import re
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import types

from synthgate.engine.tables.cells import Cells, Sheet, cell_text, tidied
from synthgate.engine.tables.levels import TEXT, joined, positions
from synthgate.engine.tables.notation.numerals import EXACT
from synthgate.engine.tables.source import Limits
from synthgate.engine.tables.table import Layout, Style
from synthgate.engine.tables.unread import as_line, doubted

if TYPE_CHECKING:
    from pandas import DataFrame, Index, Series

PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
# The keys of Parquet's metadata under which pandas, R, Arrow and Spark record the types.
SCHEMA_KEY = re.compile(rb"^(pandas|r)$|schema|spark")


def read_parquet(data: bytes, limits: Limits) -> Sheet:
    import pyarrow.parquet as pq

    described = pq.read_metadata(pa.BufferReader(data))
    groups = [described.row_group(n) for n in range(described.num_row_groups)]
    limits.check_shape(sum(group.num_rows for group in groups), described.num_columns)
    limits.check(bytes=sum(group.total_byte_size for group in groups))
    schema = described.schema.to_arrow_schema()
    # As dictionaries, or one long string repeated on every row would fill the memory.
    strings = {field.name: field.type for field in schema if is_text(field.type)}
    table = pq.ParquetFile(
        pa.BufferReader(data),
        metadata=described,
        read_dictionary=list(strings),
        coerce_int96_timestamp_unit="us",  # in nanoseconds, Spark's year 9999 would wrap round
    ).read()
    # A structure's fields become columns such as `address.city`, as in JSON.
    while any(map(types.is_struct, table.schema.types)):
        table = table.flatten()
    columns = [
        from_arrow(
            "" if name == "__index_level_0__" else name, array, strings.get(name, array.type)
        )
        for name, array in zip(table.column_names, table.columns, strict=True)
    ]
    notes = (described.metadata or {}).items()
    texts = (text.decode(errors="replace") for key, text in notes if not SCHEMA_KEY.search(key))
    unread = doubted("the file's metadata", texts, table.column_names)
    for cells, array in zip(columns, table.columns, strict=True):
        if types.is_dictionary(array.type) and cells.categorical and array.num_chunks:
            levels = pc.unique(pa.chunked_array([chunk.dictionary for chunk in array.chunks]))
            if about_people(len(levels), table.num_rows):
                unused = levels.filter(positions(tidied(levels.cast(TEXT)), cells.text) < 0)
                unread += doubted(
                    f"the unused levels of {cells.name!r}", [as_line(map(str, unused))]
                )
    return Sheet(columns, Layout("parquet"), np.arange(table.num_rows) + 1, unread=unread)


def about_people(labels: int, rows: int) -> bool:
    """Whether a column's list of labels is long enough to be of people, and not of kinds."""
    return 2 * labels >= rows


def read_frame(frame: DataFrame, limits: Limits) -> Sheet:
    """A named index is read too, as it often holds the person's id."""
    limits.check_shape(*frame.shape)
    named = [(n, name) for n, name in enumerate(frame.index.names) if name is not None]
    levels = [(name, frame.index.get_level_values(n)) for n, name in named if name not in frame]
    columns = []
    for position, (label, series) in enumerate([*levels, *frame.items()]):
        cells = from_series(str(label), series)
        style = replace(
            cells.style, dtype=series.dtype, label=label, indexed=position < len(levels)
        )
        columns.append(replace(cells, style=style))
    return Sheet(columns, Layout(), np.arange(len(frame)) + 1)


def from_series(name: str, series: Series | Index) -> Cells:
    if str(series.dtype) == "category":
        codes = series.array.codes
        array = pa.DictionaryArray.from_arrays(codes, category_texts(series.dtype), mask=codes < 0)
        return replace(from_arrow(name, array, array.type), style=Style())
    try:
        array = pa.array(series, from_pandas=True)
        plain = not isinstance(array.type, pa.BaseExtensionType)
    except pa.ArrowException, OverflowError, TypeError, ValueError:
        plain = False
    if not plain:  # objects of several kinds, periods or intervals
        array = pa.array(list(map(cell_text, series)), TEXT, mask=np.asarray(series.isna()))
    return from_arrow(name, array, array.type)


def category_texts(dtype: Any) -> pa.Array:
    return tidied(pa.array(list(map(cell_text, dtype.categories)), TEXT))


def from_arrow(name: str, array: pa.Array | pa.ChunkedArray, stored_as: pa.DataType) -> Cells:
    if types.is_dictionary(array.type) and not is_text(array.type.value_type):
        array = array.cast(array.type.value_type)
    if types.is_dictionary(array.type):
        cells = Cells.of(name, array.cast(pa.dictionary(pa.int32(), TEXT))).used()
    else:
        cells = Cells.of(name, _numbers_or_text(array))
    categorical = types.is_dictionary(stored_as)
    return replace(cells, style=Style(stored_as=stored_as), categorical=categorical)


def is_text(type: pa.DataType) -> bool:
    return bool(types.is_string(type) or types.is_large_string(type) or types.is_string_view(type))


def _numbers_or_text(array: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    type = array.type
    if types.is_integer(type):
        ends = [abs(end or 0) for end in pc.min_max(array).as_py().values()]
        return array.cast(pa.float64() if max(ends) < EXACT else TEXT)
    if types.is_float32(type):
        # By way of text, so that 0.1 does not become 0.10000000149.
        return array.cast(TEXT).cast(pa.float64())
    if types.is_floating(type):
        return array.cast(pa.float64())
    if types.is_duration(type):
        return pc.divide(
            array.cast(pa.int64()).cast(pa.float64(), safe=False), PER_SECOND[type.unit]
        )
    if types.is_timestamp(type):
        naive = array.cast(pa.timestamp(type.unit))
        text = pc.replace_substring_regex(naive.cast(TEXT), r"\.0+$", "")
        return joined([text, "+00:00"]) if type.tz else text
    if types.is_time(type):
        return pc.replace_substring_regex(array.cast(TEXT), r"\.0+$", "")
    try:
        return array.cast(TEXT)
    except pa.ArrowException:  # lists, structures and bytes
        return pa.array(list(map(cell_text, array.to_pylist())), TEXT)
