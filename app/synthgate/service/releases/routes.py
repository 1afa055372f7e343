from typing import Annotated, Any

from fastapi import APIRouter, Query, Request
from fastapi.responses import StreamingResponse

from synthgate.engine.datasets import MEDIA_TYPES
from synthgate.service.auth.dependencies import Downloader
from synthgate.service.problems import documented
from synthgate.service.releases.service import download
from synthgate.service.tasks.waiting import FILE_WAIT, Wait

router = APIRouter(prefix="/jobs", tags=["jobs"])

FILES: dict[int | str, Any] = {200: {"content": {kind: {} for kind in MEDIA_TYPES.values()}}}


@router.get(
    "/{job_id}/synthetic",
    response_class=StreamingResponse,
    responses=FILES | documented(404, 409, 410),
)
async def download_release(
    request: Request,
    caller: Downloader,
    job_id: str,
    format: Annotated[str | None, Query(description="One of the job's `formats`.")] = None,
    override: Annotated[
        str | None,
        Query(
            pattern=r"^[^\x00]*$",
            max_length=1000,
            description="Why the table is needed despite a fail verdict. It is audited.",
        ),
    ] = None,
    wait: Wait = FILE_WAIT,
) -> StreamingResponse:
    """The very table that was judged. A worker writes each format when it is first asked for."""
    return await download(request, caller, job_id, format, override, wait)
