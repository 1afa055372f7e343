"""Tables as files and DataFrames."""

import pandas as pd

from synthgate.engine.tables.table import Column, Table


def write_table(table: Table, format: str = "csv") -> bytes:
    frame = to_frame(table)
    return frame.to_parquet() if format == "parquet" else frame.to_csv(index=False).encode()


def to_frame(table: Table) -> pd.DataFrame:
    return pd.DataFrame({column.name: _series(column) for column in table})


def _series(column: Column) -> pd.Series:
    if column.type == "date":
        return pd.Series(pd.to_datetime(column.values, unit="D"))
    if column.type == "integer":
        return pd.Series(column.values.round()).astype("Int64")
    if column.ordered:
        return pd.Series(column.values)
    return pd.Series(pd.Categorical.from_codes(column.values, column.levels.to_pylist())).astype(
        "str"
    )
