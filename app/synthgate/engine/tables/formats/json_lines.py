"""JSON Lines, and a table as one JSON value."""

import io
import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

import numpy as np

from synthgate.engine.tables.cells import Sheet, gather
from synthgate.engine.tables.source import Limits
from synthgate.engine.tables.table import Layout
from synthgate.engine.tables.unread import doubted
from synthgate.errors import InputError


def read(data: bytes, encoding: str, limits: Limits) -> Sheet:
    """Read twice, first for the keys, so that lines are never all held as objects."""
    document, rest = _document(data)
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
    others = (json.dumps(part, ensure_ascii=False) for part in rest)
    unread = doubted("the JSON's other keys", others, names)
    return Sheet(columns, Layout("jsonl", encoding), np.array(lines, np.int64), unread=unread)


def _lines(data: bytes) -> Iterator[tuple[int, Any]]:
    for line, text in enumerate(io.TextIOWrapper(io.BytesIO(data), "utf-8"), 1):
        try:
            if text.strip():
                yield line, json.loads(text)
        except json.JSONDecodeError:
            raise _not_a_record(line) from None


def _document(data: bytes) -> tuple[list[Any] | None, list[Any]]:
    """As `_records`, for a file that is one JSON value. None if it has one on each line."""
    if re.match(rb"\s*(\{[^\r\n]*\}[ \t]*[\r\n]\s*\{|\Z)", data):
        return None, []
    try:
        value = json.loads(data)
    except json.JSONDecodeError as error:
        raise _not_a_record(error.lineno) from None
    if isinstance(value, dict):
        return _records(value)
    return value if type(value) is list else [value], []


def _records(value: dict[str, Any]) -> tuple[list[Any], list[Any]]:
    """The records in an object, as pandas, R and web services hold them, and the rest of it."""

    def besides(*keys: str) -> list[Any]:
        return [{key: part} for key, part in value.items() if key not in keys]

    parts = list(value.values())
    if isinstance(value.get("columns"), list) and isinstance(value.get("data"), list):
        rows = [dict(zip(map(str, value["columns"]), row, strict=True)) for row in value["data"]]
        return _indexed(rows, value.get("index")), besides("columns", "data", "index")
    tables = {k: v for k, v in value.items() if type(v) is list and v and type(v[0]) is dict}
    if len(tables) > 1:
        listed = ", ".join(repr(key[:80]) for key in list(tables)[:10])
        raise InputError("not_one_table", f"The JSON holds several tables ({listed}). Send one.")
    if tables:
        return next(iter(tables.values())), besides(*tables)
    kinds = set(map(type, parts))
    if kinds == {list} and len(set(map(len, parts))) == 1:
        return [dict(zip(value, row, strict=True)) for row in zip(*parts, strict=True)], []
    if kinds == {dict} and all(key.isdigit() for key in value):
        return _indexed(parts, value), []
    if kinds == {dict} and all(key.isdigit() for key in parts[0]):
        keys = dict.fromkeys(chain.from_iterable(parts))
        rows = [{name: column.get(key) for name, column in value.items()} for key in keys]
        return _indexed(rows, keys), []
    inner = {
        k: found for k, v in value.items() if type(v) is dict and (found := _records(v))[0][1:]
    }
    if len(inner) == 1:
        rows, rest = next(iter(inner.values()))
        return rows, rest + besides(*inner)
    if kinds == {dict} and len(parts) > 1:
        raise InputError(
            "not_one_table",
            "The JSON is an object of objects, which could be rows or columns. Send an array of "
            "records, or one record on each line.",
        )
    return [value], []


def _indexed(records: list[Any], index: Iterable[Any] | None) -> list[Any]:
    """Labels that do more than count the rows could be people's ids, and so are a column."""
    labels = list(map(str, index or ()))
    if not labels or any(
        labels == [str(n + start) for n in range(len(records))] for start in (0, 1)
    ):
        return records
    return [{"": label} | record for label, record in zip(labels, records, strict=True)]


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
