"""Files and DataFrames as typed tables."""

import io

import numpy as np
import pandas as pd
import pyarrow as pa

from synthgate.engine.tables.source import DEFAULT_LIMITS, Limits, Source
from synthgate.engine.tables.table import Column, Style, Table


def read_table(source: Source, limits: Limits = DEFAULT_LIMITS) -> Table:
    return read_tables(source, limits=limits)[0]


def read_tables(real: Source, *others: Source, limits: Limits = DEFAULT_LIMITS) -> list[Table]:
    frames = [_frame(source) for source in (real, *others)]
    whole = pd.concat(frames, ignore_index=True)
    table = Table(tuple(_column(str(name), whole[name]) for name in whole))
    ends = np.cumsum([len(frame) for frame in frames])
    return [
        table.select(map(str, frame)).take(slice(end - len(frame), end))
        for frame, end in zip(frames, ends, strict=True)
    ]


def _frame(source: Source) -> pd.DataFrame:
    if isinstance(source.data, pd.DataFrame):
        return source.data
    data = source.data if isinstance(source.data, bytes) else source.data.read_bytes()
    if data[:4] == b"PAR1":
        return pd.read_parquet(io.BytesIO(data))
    compression = "gzip" if data[:2] == b"\x1f\x8b" else None
    return pd.read_csv(
        io.BytesIO(data), compression=compression, keep_default_na=False, na_values=["", "N"]
    )


def _column(name: str, series: pd.Series) -> Column:
    if series.dtype.kind in "iuf":
        values = series.to_numpy(float, na_value=np.nan)
        exact = (d for d in range(15) if np.array_equal(values.round(d), values, equal_nan=True))
        decimals = next(exact, 15)
        return Column(name, "number" if decimals else "integer", values, style=Style(decimals))
    dates = pd.to_datetime(series, format="%Y-%m-%d", errors="coerce")
    if dates.count() == series.count() > 0:
        return Column(name, "date", (dates - pd.Timestamp(0)).dt.days.to_numpy(float))
    codes, levels = pd.factorize(series.astype("str"), sort=True)
    return Column(
        name, "category", codes.astype(np.int32), pa.array(list(levels), pa.large_string())
    )
