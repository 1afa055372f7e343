from typing import Annotated, Any

from fastapi import APIRouter, Body, Header, Request, Response

from synthgate.service.auth.dependencies import Analyst, Reader
from synthgate.service.context import AppContext, Transaction
from synthgate.service.jobs import service
from synthgate.service.jobs.models import UNFINISHED, JobStatus
from synthgate.service.jobs.request import JobRequest
from synthgate.service.jobs.schemas import JobSummary, JobView, job_view
from synthgate.service.paging import Id, Page, Paging
from synthgate.service.problems import documented
from synthgate.service.tasks.waiting import Wait, until_ended

router = APIRouter(prefix="/jobs", tags=["jobs"])

REAL = {"dataset_id": "ds_0666a1f2c3d4e59b1c07d2aa41"}
ROLES = {"quasi_identifiers": ["age", "sex"], "sensitive": ["diagnosis"], "population_size": 10**6}
EXAMPLES: dict[str, Any] = {
    "defaults": {"summary": "Make a release and judge it", "value": REAL},
    "roles": {"summary": "Name the roles and the population", "value": REAL | ROLES},
    "supplied": {
        "summary": "Judge a release made elsewhere",
        "value": REAL | {"synthetic_dataset_id": "ds_0666a1f2c41d7a52e8f0b3c977"},
    },
}
FINISHED: dict[int | str, Any] = {201: {"model": JobView, "description": "Ended within the wait"}}


@router.post("", status_code=202, responses=FINISHED | documented(404, 409, 410))
async def create_job(
    context: AppContext,
    caller: Analyst,
    request: Request,
    response: Response,
    job: Annotated[JobRequest, Body(openapi_examples=EXAMPLES)],
    idempotency_key: Annotated[
        str | None,
        Header(min_length=1, max_length=255, description="A repeat returns the first job."),
    ] = None,
    wait: Wait = 0,
) -> JobView:
    """Make a synthetic table and judge it, or judge one made elsewhere."""
    view = await context.run(
        lambda tx: job_view(tx, service.submit_job(tx, caller, job, idempotency_key))
    )
    view = await read_job(context, caller, request, view.id, wait) if wait else view
    response.status_code = 202 if view.status in UNFINISHED else 201
    return view


@router.get("")
def list_jobs(
    context: AppContext,
    caller: Reader,
    window: Paging,
    dataset_id: Id | None = None,
    status: JobStatus | None = None,
) -> Page[JobSummary]:
    """The project's jobs, newest first, with their verdicts but not their full results."""
    with context.transaction() as tx:
        return service.list_jobs(tx, caller, window, dataset_id, status)


@router.get("/{job_id}", responses=documented(404))
async def read_job(
    context: AppContext, caller: Reader, request: Request, job_id: str, wait: Wait = 0
) -> JobView:
    """A job's progress, and its result or error once it has ended."""

    def current(tx: Transaction) -> JobView:
        return job_view(tx, service.get_job(tx, caller, job_id))

    view = await context.run(current)
    if view.status not in UNFINISHED or not wait:
        return view
    await until_ended(request, job_id, wait)
    return await context.run(current)


@router.post("/{job_id}/cancel", responses=documented(404, 409))
def cancel_job(context: AppContext, caller: Analyst, job_id: str) -> JobView:
    """Stop a job that is queued or running."""
    with context.transaction() as tx:
        return job_view(tx, service.cancel_job(tx, caller, job_id))
