"""Files of the statistics packages: SAS, SPSS and Stata."""

import codecs
import io
import re
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from synthgate.engine.tables.cells import Cells, Codebook, Sheet, cell_text
from synthgate.engine.tables.formats.typed import about_people, from_series
from synthgate.engine.tables.source import Limits, ReadOptions
from synthgate.engine.tables.table import Layout, Style
from synthgate.engine.tables.unread import as_line, doubted
from synthgate.errors import InputError

READERS = {
    "sas7bdat": "read_sas7bdat",
    "xpt": "read_xport",
    "sav": "read_sav",
    "por": "read_por",
    "dta": "read_dta",
}
XPT_TABLE = b"HEADER RECORD*******MEMB"


def read(data: bytes, format: str, options: ReadOptions, limits: Limits) -> Sheet:
    """Cells hold the codes. Their labels serve to recognise a copy that was saved with them."""
    import pyreadstat

    # The library would read the later tables' bytes as rows of the first.
    if format == "xpt" and data.count(XPT_TABLE) > 1:
        raise InputError("not_one_table", "The transport file holds several tables. Send one.")
    settings: dict[str, Any] = {"user_missing": True} if format == "sav" else {}
    if options.encoding and format != "por":
        # The library wants iconv's names, which Python's own mostly are.
        settings["encoding"] = codecs.lookup(options.encoding).name.removesuffix("-sig")
    reader = partial(getattr(pyreadstat, READERS[format]), **settings)
    try:
        _, described = reader(io.BytesIO(data), metadataonly=True)
        limits.check_shape(described.number_rows or 0, described.number_columns)
        # Some files do not state their length.
        most = min(limits.rows, limits.cells // max(described.number_columns, 1)) + 1
        frame, described = reader(io.BytesIO(data), row_limit=0 if described.number_rows else most)
    except (UnicodeError, pyreadstat.ReadstatError) as error:
        if isinstance(error, UnicodeError) or re.search("encoding|character set", str(error)):
            message = "The file's text is in another encoding than it states. Give its `encoding`."
            raise InputError("wrong_encoding", message) from None
        raise
    limits.check_shape(*frame.shape)
    columns = []
    for name, series in frame.items():
        single = described.readstat_variable_types[name] == "float" and series.dtype.kind == "f"
        cells = from_series(name, series.astype(np.float32) if single else series)
        columns.append(replace(cells, style=Style(), codebook=_codebook(cells, described)))
    layout = Layout(format, options.encoding or described.file_encoding)
    unread = doubted("the file's notes", described.notes, frame.columns)
    for name, labels in described.variable_value_labels.items():
        if about_people(len(labels), len(frame)):
            unread += doubted(f"the value labels of {name!r}", [as_line(labels.values())])
    return Sheet(columns, layout, np.arange(len(frame)) + 1, unread=unread)


def _codebook(cells: Cells, described: Any) -> Codebook:
    labels = described.variable_value_labels.get(cells.name, {})
    ranges = described.missing_ranges.get(cells.name, ())
    missing = [
        cell_text(value)
        for value in (cells.values.to_pylist() if ranges else ())
        if any(type(value) is type(r["lo"]) and r["lo"] <= value <= r["hi"] for r in ranges)
    ]
    caption = described.column_names_to_labels.get(cells.name) or ""
    texts = {cell_text(code): label for code, label in labels.items()}
    return Codebook(texts, tuple(missing), caption)
