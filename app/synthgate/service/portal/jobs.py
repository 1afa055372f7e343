"""Following a job, reading its result, comparing it with others and taking its files."""

from collections.abc import Iterable
from string import ascii_uppercase
from typing import Annotated, Any, Literal

from anyio import to_thread
from fastapi import Query, Response
from sqlalchemy import select

from synthgate.errors import InputError
from synthgate.reports.advice import advised_transforms
from synthgate.reports.comparison import compare
from synthgate.service.approvals.service import list_approvals
from synthgate.service.context import Transaction
from synthgate.service.datasets.models import Dataset
from synthgate.service.jobs import service
from synthgate.service.jobs.models import UNFINISHED, JobStatus
from synthgate.service.jobs.reports import report_file, report_of
from synthgate.service.jobs.schemas import JobSummary
from synthgate.service.paging import Id, Paging, Window
from synthgate.service.portal.pages import (
    Analyst,
    Downloader,
    Reader,
    Visit,
    page_router,
    redirect,
)
from synthgate.service.releases.service import download
from synthgate.service.tasks.waiting import until_ended

router = page_router("/jobs")

MOST_COMPARED = 6


@router.get("")
def jobs_page(
    visit: Reader, window: Paging, dataset_id: Id | None = None, status: JobStatus | None = None
) -> Response:
    with visit.context.transaction() as tx:
        jobs = service.list_jobs(tx, visit.caller, window, dataset_id, status)
        files = filenames(tx, (job.dataset_id for job in jobs.items))
    return visit.show("jobs.html", jobs=jobs, files=files, dataset_id=dataset_id, chosen=status)


@router.get("/compare")
def comparison_page(visit: Reader, job: Annotated[list[Id] | None, Query()] = None) -> Response:
    ids = sorted(set(job or ()))
    if not 2 <= len(ids) <= MOST_COMPARED:
        raise InputError("choose_jobs", f"Go back and tick from 2 to {MOST_COMPARED} assessments.")
    with visit.context.transaction() as tx:
        found = (service.get_job(tx, visit.caller, id) for id in ids)
        jobs = dict(zip(ascii_uppercase, found, strict=False))
        if len({job.dataset_id for job in jobs.values()}) > 1:
            raise InputError("choose_jobs", "Only assessments of one dataset can be compared.")
        sections = compare({letter: job.result(tx) for letter, job in jobs.items()})
        dataset = jobs["A"].dataset
    return visit.show("comparison.html", dataset=dataset, jobs=jobs, sections=sections)


@router.get("/{job_id}")
def job_page(visit: Reader, job_id: str) -> Response:
    with visit.context.transaction() as tx:
        job = service.get_job(tx, visit.caller, job_id)
        shown: dict[str, Any] = {"job": JobSummary.of(tx, job), "dataset": job.dataset}
        if job.status != "succeeded" or job.erased_at:
            return visit.show("job.html", **shown)
        result, report = job.result(tx), report_of(tx, job)
        approvals = list_approvals(tx, visit.caller, Window(), job_id=job.id).items
    curable = bool(advised_transforms(result))
    return visit.show("result.html", report=report, curable=curable, approvals=approvals, **shown)


@router.get("/{job_id}/progress")
async def job_progress(visit: Reader, job_id: str) -> dict[str, Any]:
    job = await to_thread.run_sync(_summary, visit, job_id)
    await until_ended(visit.request, job_id, 0.5)
    stage = job.stage or ("Waiting for a worker" if job.status == "queued" else "Starting")
    return {"ended": job.status not in UNFINISHED, "progress": job.progress, "stage": stage}


@router.post("/{job_id}/cancel")
def cancel(visit: Analyst, job_id: str) -> Response:
    with visit.context.transaction() as tx:
        service.cancel_job(tx, visit.caller, job_id)
    return redirect(f"/jobs/{job_id}")


@router.get("/{job_id}/report.{format}")
def report(visit: Reader, job_id: str, format: Literal["html", "pdf"]) -> Response:
    return report_file(visit.context, visit.caller, job_id, format)


@router.post("/{job_id}/synthetic")
async def table(visit: Downloader, job_id: str) -> Response:
    """A POST, so that no link from elsewhere can put a download on a person's record."""
    format, override = visit.form.get("format"), visit.form.get("override", "")[:1000]
    return await download(visit.request, visit.caller, job_id, format, override)


def filenames(tx: Transaction, dataset_ids: Iterable[str]) -> dict[str, str]:
    """For datasets that the caller is already known to be allowed to see."""
    rows = tx.execute(select(Dataset.id, Dataset.filename).where(Dataset.id.in_(set(dataset_ids))))
    return {row.id: row.filename for row in rows}


def _summary(visit: Visit, job_id: str) -> JobSummary:
    with visit.context.transaction() as tx:
        return JobSummary.of(tx, service.get_job(tx, visit.caller, job_id))
