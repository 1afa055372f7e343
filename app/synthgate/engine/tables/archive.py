"""Tables as stored bytes: an Arrow stream of columns, described by versioned JSON."""

import json
from dataclasses import asdict
from typing import Any

import numpy as np
import pyarrow as pa

from synthgate.engine.tables.levels import TEXT, compacted
from synthgate.engine.tables.table import ORDERED_TYPES, Column, Layout, Style, Table
from synthgate.errors import SynthgateError

VERSION = 1
KEY = b"synthgate"


def dump_table(table: Table) -> bytes:
    """Store the table. Unused levels are left out, as they hold values of other, real tables."""
    arrays = [_array(compacted(column)) for column in table]
    description = {
        "version": VERSION,
        "notices": table.notices,
        "layout": asdict(table.layout),
        "columns": [{"type": column.type, "style": _dump_style(column.style)} for column in table],
    }
    batch = pa.record_batch(arrays, names=table.names, metadata={KEY: json.dumps(description)})
    sink = pa.BufferOutputStream()
    options = pa.ipc.IpcWriteOptions(compression="zstd")
    with pa.ipc.new_stream(sink, batch.schema, options=options) as writer:
        writer.write_batch(batch)
    return bytes(sink.getvalue())


def load_table(data: bytes) -> Table:
    batch = pa.ipc.open_stream(data).read_next_batch()
    description = json.loads(batch.schema.metadata[KEY])
    if description["version"] > VERSION:
        message = "This table was stored by a later version of Synthgate. Upgrade to open it."
        raise SynthgateError("newer_format", message)
    columns = map(_column, batch.schema.names, batch.columns, description["columns"], strict=True)
    layout = description["layout"] | {"sheets": tuple(description["layout"]["sheets"])}
    return Table(tuple(columns), tuple(description["notices"]), Layout(**layout))


def _array(column: Column) -> pa.Array:
    if column.ordered:
        return pa.array(column.values)
    codes = pa.array(column.values, pa.int32(), mask=column.missing)
    return pa.DictionaryArray.from_arrays(codes, column.levels.cast(TEXT))


def _column(name: str, array: pa.Array, entry: dict[str, Any]) -> Column:
    style = _load_style(entry["style"])
    if entry["type"] in ORDERED_TYPES:
        return Column(name, entry["type"], np.array(array), style=style)
    return Column(
        name, entry["type"], np.array(array.indices.fill_null(-1)), array.dictionary, style
    )


def _dump_style(style: Style) -> dict[str, Any]:
    fields = vars(style) | {"label": None}
    if style.stored_as is not None:
        fields["stored_as"] = bytes(pa.schema({"": style.stored_as}).serialize()).hex()
    if style.dtype is not None:
        fields["dtype"] = str(style.dtype)  # the name alone: a categorical's values stay out
    return fields


def _load_style(fields: dict[str, Any]) -> Style:
    if fields["stored_as"]:
        schema = pa.ipc.read_schema(pa.py_buffer(bytes.fromhex(fields["stored_as"])))
        fields["stored_as"] = schema.types[0]
    return Style(**fields)
