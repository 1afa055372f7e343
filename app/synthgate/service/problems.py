"""Every error leaves the API as an RFC 9457 problem document."""

from collections.abc import Mapping
from http import HTTPStatus
from typing import Any, Self

import structlog
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from synthgate.engine.frozen import Frozen
from synthgate.errors import InputError, LimitError, SynthgateError, explain
from synthgate.service.db import OUTAGE

MEDIA_TYPE = "application/problem+json"

log = structlog.get_logger()


class Refusal(SynthgateError):
    """A request that the service turns down. Subclasses give the HTTP status."""

    status = 400
    headers: Mapping[str, str] = {}


class Unauthenticated(Refusal):
    status = 401
    headers: Mapping[str, str] = {"WWW-Authenticate": "Bearer"}


class Forbidden(Refusal):
    status = 403


class NotFound(Refusal):
    status = 404


class Conflict(Refusal):
    status = 409


class Gone(Refusal):
    status = 410


class Failure(Frozen):
    """Why reading a file or running a job failed."""

    code: str
    """Stable, so that programs can act on it."""
    detail: str
    """The cause and the remedy."""
    column: str | None = None
    line: int | None = None

    @classmethod
    def of(cls, error: SynthgateError) -> Self:
        return cls(code=error.code, detail=error.message, column=error.column, line=error.line)


class Problem(BaseModel):
    """An error, as RFC 9457 lays it out."""

    type: str = "about:blank"
    title: str
    status: int
    code: str
    detail: str
    column: str | None = None
    line: int | None = None
    dataset_id: str | None = None


def problem(
    status: int, failure: Failure, headers: Mapping[str, str] | None = None, **more: Any
) -> JSONResponse:
    body = Problem(title=HTTPStatus(status).phrase, status=status, **dict(failure), **more)
    return JSONResponse(body.model_dump(exclude_none=True), status, headers, MEDIA_TYPE)


def describe(error: Exception) -> tuple[int, Failure]:
    """The status and words for any error. One that was not foreseen may quote a cell."""
    match error:
        case Refusal():
            return error.status, Failure.of(error)
        case LimitError():
            return 413, Failure.of(error)
        case InputError():
            return 422, Failure.of(error)
        case RequestValidationError():
            return 422, Failure(code="invalid_request", detail=explain(error.errors()))
        case HTTPException():
            code = HTTPStatus(error.status_code).name.lower()
            return error.status_code, Failure(code=code, detail=error.detail)
        case ClientDisconnect():
            return 400, Failure(code="disconnected", detail="The request ended too early.")
    log.error("request failed", exc_info=error)
    if isinstance(error, SynthgateError):
        return 503, Failure.of(error)
    if isinstance(error, OUTAGE):
        detail = "The database is full, busy or out of reach. Try again shortly."
        return 503, Failure(code="database_failed", detail=detail)
    detail = "Synthgate met a fault of its own. Give its operator the X-Request-ID of this answer."
    return 500, Failure(code="internal_error", detail=detail)


async def respond(request: Request, error: Exception) -> JSONResponse:
    status, failure = describe(error)
    return problem(status, failure, getattr(error, "headers", None))


def answer_errors_with_problems(app: FastAPI) -> None:
    """Errors of other kinds reach `RequestMiddleware`, which answers them the same way."""
    for kind in (SynthgateError, RequestValidationError, HTTPException):
        app.add_exception_handler(kind, respond)


def documented(*statuses: int) -> dict[int | str, dict[str, Any]]:
    """The `responses` of a route that can give these errors."""
    content = {MEDIA_TYPE: {"schema": Problem.model_json_schema()}}
    return {s: {"description": HTTPStatus(s).phrase, "content": content} for s in statuses}
