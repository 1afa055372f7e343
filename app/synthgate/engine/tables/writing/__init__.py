"""Tables as files and DataFrames, in the formats that they were read in."""

import pandas as pd
import pyarrow as pa

from synthgate.engine.tables.table import Table
from synthgate.engine.tables.writing.columns import as_arrow, as_series
from synthgate.engine.tables.writing.delimited import write_csv
from synthgate.engine.tables.writing.workbook import write_xlsx
from synthgate.errors import InputError


def write_table(table: Table, format: str = "csv") -> bytes:
    """The same table always gives the same bytes. Nothing is written to disk."""
    writers = {"csv": write_csv, "parquet": _write_parquet, "xlsx": write_xlsx}
    if format not in writers:
        raise InputError("unknown_format", "The format must be csv, parquet or xlsx.")
    return writers[format](table)


def to_frame(table: Table) -> pd.DataFrame:
    """A table that was read from a DataFrame gets that frame's labels, dtypes and named index."""
    labels = [c.name if c.style.label is None else c.style.label for c in table]
    frame = pd.DataFrame(dict(zip(labels, map(as_series, table), strict=True)))
    index = [label for label, column in zip(labels, table, strict=True) if column.style.indexed]
    return frame.set_index(index) if index else frame


def _write_parquet(table: Table) -> bytes:
    import pyarrow.parquet as pq  # loaded on first use

    sink = pa.BufferOutputStream()
    pq.write_table(pa.table(list(map(as_arrow, table)), table.names), sink, compression="zstd")
    return bytes(sink.getvalue())
