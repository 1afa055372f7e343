"""JSON Lines, and a table as one JSON value."""

import io
import json
import re
from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np

from synthgate.engine.tables.cells import Sheet, gather
from synthgate.engine.tables.source import Limits
from synthgate.engine.tables.table import Layout
from synthgate.errors import InputError


def read(data: bytes, encoding: str, limits: Limits) -> Sheet:
    """Read twice, first for the keys, so that lines are never all held as objects."""
    document = _document(data)
    if document is None:
        limits.check(rows=data.count(b"}\n") + data.count(b"}\r"))

    def records() -> Iterator[tuple[int, dict[str, Any]]]:
        for line, record in _lines(data) if document is None else enumerate(document, 1):
            if not isinstance(record, dict):
                raise _not_a_record(line)
            yield line, _flat(record)

    names: dict[str, None] = {}
    lines = []
    for line, record in records():
        names.update(dict.fromkeys(record))
        lines.append(line)
        if len(lines) % 1000 == 1:
            limits.check_shape(len(lines), len(names))
    limits.check_shape(len(lines), len(names))
    rows = (list(map(record.get, names)) for _, record in records())
    columns = gather(rows, list(names), limits) if names else []
    return Sheet(columns, Layout("jsonl", encoding), np.array(lines, np.int64))


def _lines(data: bytes) -> Iterator[tuple[int, Any]]:
    for line, text in enumerate(io.TextIOWrapper(io.BytesIO(data), "utf-8"), 1):
        try:
            if text.strip():
                yield line, json.loads(text)
        except json.JSONDecodeError:
            raise _not_a_record(line) from None


def _document(data: bytes) -> list[Any] | None:
    """The records of a file that is one JSON value, or None if it has one on each line."""
    if re.match(rb"\s*(\{[^\r\n]*\}[ \t]*[\r\n]\s*\{|\Z)", data):
        return None
    try:
        value = json.loads(data)
    except json.JSONDecodeError as error:
        raise _not_a_record(error.lineno) from None
    return _records(value) if isinstance(value, dict) else value if type(value) is list else [value]


def _records(value: dict[str, Any]) -> list[Any]:
    """The ways in which pandas, R and web services hold a table in one object."""
    parts = list(value.values())
    if isinstance(value.get("columns"), list) and isinstance(value.get("data"), list):
        return [dict(zip(map(str, value["columns"]), row, strict=True)) for row in value["data"]]
    tables = {k: v for k, v in value.items() if type(v) is list and v and type(v[0]) is dict}
    if len(tables) > 1:
        listed = ", ".join(repr(key[:80]) for key in list(tables)[:10])
        raise InputError("not_one_table", f"The JSON holds several tables ({listed}). Send one.")
    if tables:
        return next(iter(tables.values()))
    kinds = set(map(type, parts))
    if kinds == {list} and len(set(map(len, parts))) == 1:
        return [dict(zip(value, row, strict=True)) for row in zip(*parts, strict=True)]
    if kinds == {dict} and all(key.isdigit() for key in value):
        return parts
    if kinds == {dict} and all(key.isdigit() for key in parts[0]):
        keys = dict.fromkeys(chain.from_iterable(parts))
        return [{name: column.get(key) for name, column in value.items()} for key in keys]
    inner = [rows for part in parts if type(part) is dict and len(rows := _records(part)) > 1]
    if len(inner) == 1:
        return inner[0]
    if kinds == {dict} and len(parts) > 1:
        raise InputError(
            "not_one_table",
            "The JSON is an object of objects, which could be rows or columns. Send an array of "
            "records, or one record on each line.",
        )
    return [value]


def _flat(record: dict[str, Any]) -> dict[str, Any]:
    """Nested objects become columns such as `address.city`, and lists become text."""
    if {dict, list}.isdisjoint(map(type, record.values())):
        return record
    flat: dict[str, Any] = {}
    for key, value in record.items():
        if isinstance(value, dict):
            flat |= {f"{key}.{inner}": leaf for inner, leaf in _flat(value).items()}
        else:
            flat[key] = json.dumps(value, ensure_ascii=False) if isinstance(value, list) else value
    return flat


def _not_a_record(line: int) -> InputError:
    message = f"Line {line:,} is not a JSON object. JSON Lines has one whole object on each line."
    return InputError("invalid_json", message, line=line)
