"""JSON Lines, and a JSON array of records."""

import io
import json
from collections.abc import Iterator
from typing import Any

import numpy as np

from synthgate.engine.tables.cells import Sheet, gather
from synthgate.engine.tables.source import Limits
from synthgate.engine.tables.table import Layout
from synthgate.errors import InputError


def read(data: bytes, encoding: str, limits: Limits) -> Sheet:
    """Read twice, first for the keys, so that the records are never all held as objects."""
    limits.check(rows=data.count(b"}\n") + data.count(b"}\r"))
    names: dict[str, None] = {}
    lines = []
    for line, record in _records(data):
        names.update(dict.fromkeys(record))
        lines.append(line)
        if len(lines) % 1000 == 1:
            limits.check_shape(len(lines), len(names))
    limits.check_shape(len(lines), len(names))
    rows = ([record.get(name) for name in names] for _, record in _records(data))
    columns = gather(rows, list(names), limits) if names else []
    return Sheet(columns, Layout("jsonl", encoding), np.array(lines, np.int64))


def _records(data: bytes) -> Iterator[tuple[int, dict[str, Any]]]:
    whole = data[:1000].lstrip().startswith(b"[")
    texts = [data.decode()] if whole else io.TextIOWrapper(io.BytesIO(data), "utf-8")
    for line, text in enumerate(texts, 1):
        if not text.strip():
            continue
        try:
            parsed = json.loads(text)
        except json.JSONDecodeError as error:
            raise _not_a_record(error.lineno if whole else line) from None
        for number, record in enumerate(parsed, 1) if whole else [(line, parsed)]:
            if not isinstance(record, dict):
                raise _not_a_record(number)
            yield number, _flat(record)


def _flat(record: dict[str, Any]) -> dict[str, Any]:
    """Nested objects become columns such as `address.city`, and lists become text."""
    if not {dict, list, bool} & set(map(type, record.values())):
        return record
    flat: dict[str, Any] = {}
    for key, value in record.items():
        if isinstance(value, dict):
            flat |= {f"{key}.{inner}": leaf for inner, leaf in _flat(value).items()}
        elif isinstance(value, list | bool):
            flat[key] = json.dumps(value, ensure_ascii=False)
        else:
            flat[key] = value
    return flat


def _not_a_record(line: int) -> InputError:
    message = f"Line {line:,} is not a JSON object. JSON Lines has one whole object on each line."
    return InputError("invalid_json", message, line=line)
