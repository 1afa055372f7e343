"""From the form on a dataset's page to the corrections that it asks for."""

import hashlib
from collections.abc import Mapping
from typing import Any

from synthgate.engine.tables.source import ReadOptions
from synthgate.service.datasets.schemas import DatasetView

READING = {
    "date_format": ("Date format", "Such as %d/%m/%Y for 31/12/2025."),
    "decimal_mark": ("Decimal mark", "A full stop or a comma."),
    "missing": ("Missing values", "What stands for no value, separated by commas."),
    "delimiter": ("Delimiter", "One character, or the word tab."),
    "encoding": ("Encoding", "Such as utf-8 or windows-1252."),
    "sheet": ("Sheet", "For a workbook."),
    "kind": ("Kind", "For a matrix of 0, 1 and 2: table, dosages or haplotypes."),
    "header_row": ("Header row", "The line that holds the names, or 0 if none does."),
    "footer_rows": ("Footer rows", "How many rows at the end are totals or notes."),
}


def handle(column: str) -> str:
    """What a form calls a column, as a browser would not send every name back unchanged."""
    return hashlib.sha256(column.encode()).hexdigest()[:16]


def spelt(value: Any) -> str:
    """A reading option as its field shows it."""
    if isinstance(value, tuple):
        return ", ".join(value)
    return {None: "", "\t": "tab"}.get(value, str(value))


def corrections(dataset: DatasetView, form: Mapping[str, str]) -> ReadOptions:
    """Only what differs from the page as it was shown. An emptied field restores the guess."""
    changes: dict[str, Any] = {
        name: _parsed(name, form[name])
        for name in READING
        if name in form and form[name] != spelt(getattr(dataset.options, name)).strip()
    }
    for column in dataset.columns:
        for field in ("type", "role"):
            chosen = form.get(f"{field}-{handle(column.name)}", getattr(column, field))
            if chosen != getattr(column, field):
                changes.setdefault("columns", {}).setdefault(column.name, {})[field] = chosen
    names = {"": ""} | {handle(column.name): column.name for column in dataset.columns}
    person = names.get(form.get("person_id", "unchanged"))
    if person not in (None, dataset.person_id or ""):
        changes["person_id"] = person
    return ReadOptions.model_validate(changes)


def _parsed(name: str, typed: str) -> Any:
    if not typed:
        return None
    if name == "missing":
        return [marker.strip() for marker in typed.split(",")]
    return "\t" if (name, typed) == ("delimiter", "tab") else typed
