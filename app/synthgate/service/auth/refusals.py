"""Putting refusals in the audit trail, without letting anyone flood it."""

import re

import structlog
from anyio import to_thread
from fastapi import FastAPI, Request, Response
from sqlalchemy.exc import SQLAlchemyError

from synthgate.errors import SynthgateError
from synthgate.service.audit.service import record_in
from synthgate.service.auth.service import Lapsed
from synthgate.service.auth.throttle import Throttle
from synthgate.service.problems import Refusal, respond

OUR_ID = re.compile(r"[a-z]{2,5}_[0-9a-f]{26}")
"""Whatever else is in a path was typed by the caller, and could be anything."""

log = structlog.get_logger()


def guard_access(app: FastAPI) -> None:
    allowed = app.state.context.settings.requests_per_minute
    app.state.requests = Throttle(per_minute=allowed, burst=allowed)
    app.state.wrong_keys = Throttle(per_minute=60, burst=600)
    app.state.refusals = Throttle(per_minute=1, burst=60)
    app.add_exception_handler(Refusal, _refuse)


async def _refuse(request: Request, error: Exception) -> Response:
    await to_thread.run_sync(note_refusal, request, error)
    return await respond(request, error)


def note_refusal(request: Request, error: Exception) -> None:
    """An unknown caller leaves only a log line. A known one's repeats are thinned and counted."""
    caller = error.caller if isinstance(error, Lapsed) else getattr(request.state, "caller", None)
    if caller is None or not isinstance(error, Refusal) or error.status >= 500:
        return
    route = f"{request.method} {request.scope['route'].path}"
    # By route and code, so that a flood of one refusal cannot hide another.
    if (unrecorded := request.app.state.refusals.take((caller.id, route, error.code))) is None:
        return
    subject_id = next(filter(OUR_ID.fullmatch, map(str, request.path_params.values())), None)
    details = {"route": route, "status": error.status, "code": error.code}
    details |= {"unrecorded_before": unrecorded} if unrecorded else {}
    try:
        with request.app.state.context.transaction() as tx:
            record_in(tx, caller.project_id, caller, "request.refused", subject_id, details)
    except SQLAlchemyError, SynthgateError:  # the caller is refused all the same
        log.exception("a refusal could not be audited", caller_id=caller.id, **details)
