"""A job's report. It is drawn from the stored result on request, so it is never stored itself."""

from typing import Any, Literal

from fastapi import APIRouter, Response

from synthgate.reports.rendering import CONTENT_POLICY, to_html, to_pdf
from synthgate.reports.report import build_report
from synthgate.reports.view import Report
from synthgate.service.audit.service import record
from synthgate.service.auth.caller import Caller
from synthgate.service.auth.dependencies import Reader
from synthgate.service.context import AppContext, Context, Transaction
from synthgate.service.jobs.models import Job
from synthgate.service.jobs.service import get_job
from synthgate.service.problems import documented

router = APIRouter(prefix="/jobs", tags=["jobs"])

MEDIA_TYPES = {"html": "text/html", "pdf": "application/pdf"}


def report_of(tx: Transaction, job: Job) -> Report:
    result = job.result(tx)
    return build_report(
        result, job.dataset.filename, f"{job.finished_at:%Y-%m-%d %H:%M} UTC", job.id
    )


def report_file(
    context: Context, caller: Caller, id: str, format: Literal["html", "pdf"]
) -> Response:
    with context.transaction() as tx:
        job = get_job(tx, caller, id)
        report = report_of(tx, job)
        record(tx, caller, "report.downloaded", job, format=format)
    headers = {"Content-Disposition": f'inline; filename="report-{job.id}.{format}"'}
    if format == "pdf":
        return Response(to_pdf(report), headers=headers, media_type=MEDIA_TYPES[format])
    headers["Content-Security-Policy"] = f"{CONTENT_POLICY}; frame-ancestors 'none'"
    return Response(to_html(report), headers=headers, media_type=MEDIA_TYPES[format])


def _gives(format: str) -> dict[str, Any]:
    file: dict[int | str, Any] = {200: {"content": {MEDIA_TYPES[format]: {}}}}
    return {"response_class": Response, "responses": file | documented(404, 409, 410)}


@router.get("/{job_id}/report.html", **_gives("html"))
def read_html_report(context: AppContext, caller: Reader, job_id: str) -> Response:
    """The report as one file that needs no other."""
    return report_file(context, caller, job_id, "html")


@router.get("/{job_id}/report.pdf", **_gives("pdf"))
def read_pdf_report(context: AppContext, caller: Reader, job_id: str) -> Response:
    """The same report, for print."""
    return report_file(context, caller, job_id, "pdf")
