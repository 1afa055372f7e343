"""Files made in memory, and tables as plain Python values."""

import io
import tempfile
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pyreadstat

from synthgate.engine.tables.reading import read_table, read_tables
from synthgate.engine.tables.source import Limits, ReadOptions, Source


def source(data, **options):
    return Source(data.encode() if isinstance(data, str) else data, options=ReadOptions(**options))


def read(data, limits=None, **options):
    return read_table(source(data, **options), limits or Limits())


def read_both(real, other):
    return read_tables(*(d if isinstance(d, Source) else source(d) for d in (real, other)))


def column(*cells, name="x", **options):
    """Read the cells as one column of a file."""
    return read(one_column(cells, name), **options)[name]


def one_column(cells, name="x"):
    return f"group,{name}\n" + "".join(f'a,"{cell}"\n' for cell in cells)


def cells(column):
    """Numbers, ISO dates and text, with None for missing."""
    if column.type in ("date", "datetime"):
        unit = "D" if column.type == "date" else "s"
        known = np.nan_to_num(column.values).astype(np.int64).astype(f"M8[{unit}]")
        values = known.astype(str).tolist()
    elif column.ordered:
        values = column.values.tolist()
    else:
        levels = [*column.levels.to_pylist(), None]
        values = [levels[code] for code in column.values]
    return [None if gap else value for value, gap in zip(values, column.missing, strict=True)]


def content(table):
    return {column.name: (column.type, cells(column)) for column in table}


def unequal_columns(real, other):
    """The real columns whose encoding the other table does not repeat."""
    return [
        column.name
        for column in real
        if column.name not in other
        or not np.array_equal(column.values, other[column.name].values, equal_nan=True)
    ]


def zipped(**files):
    with zipfile.ZipFile(sink := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return sink.getvalue()


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(sink := io.BytesIO())
    return sink.getvalue()


def package_file(frame, format, **settings):
    """The frame as a SAS transport, SPSS or Stata file."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table")
        getattr(pyreadstat, f"write_{format}")(frame, path, **settings)
        return path.read_bytes()
