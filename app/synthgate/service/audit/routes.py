import json
from typing import Annotated, Any

from fastapi import APIRouter, Depends
from fastapi.responses import StreamingResponse
from sqlalchemy import select

from synthgate.service.audit import checking, reading
from synthgate.service.audit.models import StoredCheckpoint
from synthgate.service.audit.reading import EventFilter
from synthgate.service.auth.dependencies import Reviewer
from synthgate.service.context import AppContext
from synthgate.service.paging import Page, Paging, page
from synthgate.service.problems import documented
from synthgate.verification.signed import Signed
from synthgate.verification.trail import Checkpoint, Event

router = APIRouter(prefix="/audit", tags=["audit"])

Filter = Annotated[EventFilter, Depends()]
FILES: dict[int | str, Any] = {200: {"content": {t: {} for t in reading.MEDIA_TYPES.values()}}}


@router.get("")
def list_events(context: AppContext, caller: Reviewer, window: Paging, only: Filter) -> Page[Event]:
    """The project's events, newest first. `action=job` matches every `job.` action."""
    with context.transaction() as tx:
        return reading.list_events(tx, caller, window, only)


@router.get("/export", response_class=StreamingResponse, responses=FILES)
def export_events(
    context: AppContext, caller: Reviewer, only: Filter, format: reading.Format = "csv"
) -> StreamingResponse:
    """Every matching event, oldest first. `synthgate verify-audit` checks a whole jsonl export."""
    return reading.export(context, caller, only, format)


@router.get("/verify")
def verify_trail(context: AppContext, caller: Reviewer) -> checking.Integrity:
    """Check every event's hash and seal, the stored checkpoints, and where the trail ends."""
    return checking.verify_trail(context, caller)


@router.post("/verify")
def verify_trail_against(
    context: AppContext, caller: Reviewer, checkpoint: Signed[Checkpoint]
) -> checking.Integrity:
    """The same, and against a checkpoint that you kept."""
    return checking.verify_trail(context, caller, checkpoint.model_dump_json())


@router.post("/checkpoints", status_code=201, responses=documented(409))
def create_checkpoint(context: AppContext, caller: Reviewer) -> Signed[Checkpoint]:
    """Sign the trail as it stands. Keep the answer away from the database."""
    with context.transaction() as tx:
        return checking.make_checkpoint(tx, caller.project_id)


@router.get("/checkpoints")
def list_checkpoints(
    context: AppContext, caller: Reviewer, window: Paging
) -> Page[Signed[Checkpoint]]:
    """Those that reviewers asked for, and those that workers sign each hour."""
    query = select(StoredCheckpoint).where(StoredCheckpoint.project_id == caller.project_id)
    with context.transaction() as tx:
        return page(tx, query, window, lambda row: json.loads(row.document))
