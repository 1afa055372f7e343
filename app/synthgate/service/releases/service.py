"""Handing out a release's files, and their hashes."""

from functools import partial

from fastapi import Request
from fastapi.responses import StreamingResponse

from synthgate.engine.datasets import MEDIA_TYPES
from synthgate.errors import InputError, LimitError, SynthgateError
from synthgate.service.approvals.delivery import clear_download
from synthgate.service.audit.service import record
from synthgate.service.auth.caller import Caller
from synthgate.service.context import Context, Transaction
from synthgate.service.jobs.models import Job
from synthgate.service.problems import Failure
from synthgate.service.releases.stored import Release
from synthgate.service.releases.work import TOO_LARGE, subject_id, written
from synthgate.service.tasks.waiting import FILE_WAIT, Pending, once_ready


async def download(
    request: Request,
    caller: Caller,
    id: str,
    format: str | None,
    override: str | None,
    wait: float = FILE_WAIT,
) -> StreamingResponse:
    override = (override or "").strip() or None
    attempt = partial(_download, request.app.state.context, caller, id, format, override)
    return await once_ready(request, attempt, wait, "release_not_ready")


def _download(
    context: Context, caller: Caller, id: str, format: str | None, override: str | None
) -> StreamingResponse | Pending:
    """The event is committed before the first byte leaves."""
    with context.transaction() as tx:
        job, approval = clear_download(tx, caller, id, override)
        release = Release.of(tx, job)
    format = format or job.formats[0]
    if format not in job.formats:
        raise InputError("unknown_format", f"`format` must be one of {', '.join(job.formats)}.")
    if not context.storage.exists(release.path(format)):
        with context.transaction() as tx:
            file = written(tx, tx.get_one(Job, id), format)
        if file is None:
            return Pending([subject_id(job, format)])
        if file.failure:
            raise _error(file.failure)
    content = context.storage.open(release.path(format), release.key)
    with context.transaction() as tx:
        details = {"format": format, "verdict": job.verdict, "override": override}
        record(
            tx, caller, "release.downloaded", job, **details, approval_id=approval and approval.id
        )
    headers = {
        "Content-Disposition": f'attachment; filename="synthetic-{job.id}.{format}"',
        # Over HTTP/1.0, which proxies often speak, only this shows that a file was cut short.
        "Content-Length": str(content.size),
    }
    return StreamingResponse(content.chunks, headers=headers, media_type=MEDIA_TYPES[format])


def hashes_of(tx: Transaction, job: Job) -> dict[str, str] | Pending:
    """The release's SHA-256 in each format, but for any that it is too large to be written in."""
    hashes, waiting = {}, []
    for format in job.formats:
        optional = format != job.formats[0]
        if (file := written(tx, job, format, optional=optional)) is None:
            waiting.append(subject_id(job, format))
        elif file.sha256:
            hashes[format] = file.sha256
        elif file.failure and not (optional and file.failure.code in TOO_LARGE):
            raise _error(file.failure)
    return Pending(waiting) if waiting else hashes


def _error(failure: Failure) -> SynthgateError:
    kind = LimitError if failure.code in TOO_LARGE else SynthgateError
    return kind(failure.code, failure.detail)
