"""A typed column as it was written: as text, as an Arrow array, or as a pandas Series."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import types

from synthgate.engine.tables.formats.typed import PER_SECOND, category_texts, is_text
from synthgate.engine.tables.levels import TEXT, compacted, positions, recoded
from synthgate.engine.tables.notation import dates
from synthgate.engine.tables.notation.numerals import EXACT, spell_numbers
from synthgate.engine.tables.notation.spellings import BOOLEANS
from synthgate.engine.tables.table import DATE_TYPES, DAY, Column

ISO = {"date": "%Y-%m-%d", "datetime": "%Y-%m-%d %H:%M:%S"}
FAILED_CAST = (pa.ArrowException, ValueError, TypeError, OverflowError)


def distinct(column: Column) -> tuple[pa.Array, pa.Array]:
    """The distinct numbers or levels, and each row's place among them or null."""
    if column.ordered:
        encoded = pc.dictionary_encode(pa.array(column.values, from_pandas=True))
        return encoded.dictionary, encoded.indices
    column = compacted(column)
    return column.levels.cast(TEXT), pa.array(column.values, mask=column.missing)


def spell(column: Column, values: pa.Array) -> pa.Array:
    """Some of the column's distinct values, in its style."""
    if not column.ordered:
        return values
    if column.type not in DATE_TYPES:
        return spell_numbers(np.asarray(values), column.style)
    style = replace(column.style, date_format=column.style.date_format or ISO[column.type])
    return dates.spell_dates(np.asarray(values) * seconds_per_unit(column), style)


def holds_truths(column: Column) -> bool:
    """Whether its words are true and false, which typed formats have a type for."""
    words = tuple(word.lower() for word in column.levels[:2].to_pylist())
    return column.type == "boolean" and words == BOOLEANS[0] and column.values.max(initial=0) < 2


def seconds_per_unit(column: Column) -> int:
    return DAY if column.type == "date" else 1


def _as_text(column: Column) -> pa.Array:
    values, places = distinct(column)
    text = spell(column, values).take(places)
    return text.fill_null(column.style.missing) if column.style.missing else text


def as_arrow(column: Column) -> pa.Array:
    """In the type that it was stored as, where its values fit that, or else in the natural one."""
    stored = column.style.stored_as
    if stored is not None:
        with suppress(*FAILED_CAST):
            return _stored(column, stored)
    return _natural(column)


def _natural(column: Column) -> pa.Array:
    missing = column.missing
    if column.type in DATE_TYPES:
        micro = dates.microseconds(column.values * seconds_per_unit(column))
        if column.type == "date":
            return pa.array((micro // (DAY * 10**6)).astype(np.int32), pa.date32(), mask=missing)
        if dates.is_time_of_day(column.style):
            return pa.array(micro % (DAY * 10**6), pa.time64("us"), mask=missing)
        if not dates.has_zone(column.style):
            return pa.array(micro, pa.timestamp("us"), mask=missing)
        offset = column.style.utc_offset
        zone = f"{'-' if offset < 0 else '+'}{abs(offset) // 3600:02}:{abs(offset) // 60 % 60:02}"
        return pa.array(micro - offset * 10**6, pa.timestamp("us", zone), mask=missing)
    if column.ordered:
        known = np.where(missing, 0, column.values)
        whole = (
            column.type == "integer" and ((np.abs(known) < EXACT) & (known == known.round())).all()
        )
        return pa.array(known.astype(np.int64) if whole else known, mask=missing)
    if holds_truths(column):
        return pa.array(column.values == 1, mask=missing)
    levels, places = distinct(column)
    return levels.take(places)


def _stored(column: Column, stored: pa.DataType) -> pa.Array:
    if types.is_dictionary(stored):
        return pc.dictionary_encode(_stored(column, stored.value_type)).cast(stored)
    if is_text(stored):
        return _as_text(column).cast(stored)
    numeric = types.is_integer(stored) or types.is_floating(stored) or types.is_decimal(stored)
    if types.is_decimal(stored) or (numeric and column.type not in ("integer", "number")):
        return _as_text(replace(column, style=replace(column.style, missing=""))).cast(stored)
    if types.is_duration(stored):
        ticks = pa.array(np.round(column.values * PER_SECOND[stored.unit]), from_pandas=True)
        return ticks.cast(pa.int64(), safe=False).cast(stored)
    if types.is_floating(stored):
        return pa.array(column.values, from_pandas=True).cast(stored, safe=False)
    return _natural(column).cast(stored)


def as_series(column: Column) -> pd.Series:
    """With the dtype that it came with, where its values fit that."""
    dtype = column.style.dtype
    if isinstance(dtype, pd.CategoricalDtype) and not column.ordered:
        found = positions(column.levels.cast(TEXT), category_texts(dtype))
        codes = recoded(column.values, found)
        if np.array_equal(codes < 0, column.missing):
            values = pd.Categorical.from_codes(codes, dtype=dtype)
            # Unless they are a scale, the categories list real values that a release left out.
            return pd.Series(values if dtype.ordered else values.remove_unused_categories())
    if str(dtype) == "category":
        dtype = "category"
    array = as_arrow(column)
    if isinstance(dtype, pd.ArrowDtype):
        return pd.Series(pd.arrays.ArrowExtensionArray(array))
    if dtype is not None and str(dtype) == "object":
        return pd.Series(array.to_pylist(), dtype=object)
    series = array.to_pandas(
        date_as_object=False, types_mapper=_nullable if array.null_count else None
    )
    # NumPy would turn a gap into True or a huge number.
    lossy = isinstance(dtype, np.dtype) and dtype.kind in "biu" and series.dtype != dtype
    if dtype is not None and not lossy:
        with suppress(*FAILED_CAST):
            return series.astype(dtype)
    return series


def _nullable(type: pa.DataType) -> pd.api.extensions.ExtensionDtype | None:
    if types.is_integer(type):
        return pd.Int64Dtype() if types.is_signed_integer(type) else pd.UInt64Dtype()
    return pd.BooleanDtype() if types.is_boolean(type) else None
