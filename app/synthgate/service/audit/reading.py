"""Filtering and exporting a project's trail."""

import csv
import io
import json
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from itertools import chain, islice
from typing import Annotated, Literal

from fastapi.responses import StreamingResponse
from pydantic import AfterValidator, Field
from sqlalchemy import Select, select

from synthgate.engine.frozen import Frozen
from synthgate.service.audit.models import AuditEvent
from synthgate.service.audit.service import record
from synthgate.service.auth.caller import Caller
from synthgate.service.context import Context, Transaction
from synthgate.service.paging import Id, Page, Window, page
from synthgate.verification.trail import Event

BATCH = 1000
Format = Literal["csv", "jsonl"]
MEDIA_TYPES: dict[Format, str] = {"csv": "text/csv", "jsonl": "application/x-ndjson"}


def _in_utc(moment: datetime) -> datetime:
    """Kept within the years that both databases take in any time zone."""
    aware = moment if moment.tzinfo else moment.replace(tzinfo=UTC)
    return min(max(aware, datetime(2000, 1, 1, tzinfo=UTC)), datetime(9000, 1, 1, tzinfo=UTC))


Instant = Annotated[datetime, AfterValidator(_in_utc)]


class EventFilter(Frozen):
    action: Annotated[str, Field(pattern=r"^[a-z_.]{1,64}$")] | None = None
    """Such as `release.downloaded`, or `job` for all that begin with `job.`."""
    actor_id: Id | None = None
    subject_id: Id | None = None
    since: Instant | None = None
    until: Instant | None = None

    def query(self, caller: Caller) -> Select[AuditEvent]:
        query = select(AuditEvent).where(AuditEvent.project_id == caller.project_id)
        if self.action:
            family = AuditEvent.action.startswith(f"{self.action}.", autoescape=True)
            query = query.where(family | (AuditEvent.action == self.action))
        if self.since:
            query = query.where(AuditEvent.created_at >= self.since)
        if self.until:
            query = query.where(AuditEvent.created_at < self.until)
        ids = self.model_dump(include={"actor_id", "subject_id"}, exclude_none=True)
        return query.filter_by(**ids)


def list_events(tx: Transaction, caller: Caller, window: Window, only: EventFilter) -> Page[Event]:
    return page(tx, only.query(caller), window, Event.model_validate)


def stored_events(context: Context, query: Select[AuditEvent]) -> Iterator[AuditEvent]:
    """Oldest first, holding no connection between batches."""
    batch = query = query.order_by(AuditEvent.id).limit(BATCH)
    while True:
        with context.transaction() as tx:
            rows = tx.scalars(batch).all()
        yield from rows
        if len(rows) < BATCH:
            return
        batch = query.where(AuditEvent.id > rows[-1].id)


def export(
    context: Context, caller: Caller, only: EventFilter, format: Format
) -> StreamingResponse:
    with context.transaction() as tx:
        details = only.model_dump(mode="json", exclude_none=True)
        record(tx, caller, "audit.exported", format=format, **details)
    events = map(Event.model_validate, stored_events(context, only.query(caller)))
    lines = _csv(events) if format == "csv" else (f"{e.model_dump_json()}\n" for e in events)
    return StreamingResponse(
        iter(lambda: "".join(islice(lines, BATCH)), ""),
        media_type=MEDIA_TYPES[format],
        headers={"Content-Disposition": f'attachment; filename="audit.{format}"'},
    )


def _csv(events: Iterable[Event]) -> Iterator[str]:
    yield "\ufeff"  # or Excel reads names in the local code page
    rows = (event.model_dump(mode="json").values() for event in events)
    for row in chain([list(Event.model_fields)], rows):
        line = io.StringIO()
        csv.writer(line, quoting=csv.QUOTE_ALL).writerow(map(_as_text, row))
        yield line.getvalue()


def _as_text(value: object) -> str:
    """Only a letter, a digit or our own brace may begin a cell, so none can be a formula."""
    if isinstance(value, dict):
        return json.dumps(value, ensure_ascii=False)
    text = "" if value is None else str(value)
    return text if not text or text[0].isalnum() else f"'{text}"
