"""Asking for approval, deciding with the whole history in view, and a recipient's downloads."""

from typing import Any, Literal

from fastapi import Response

from synthgate.reports.comparison import choices
from synthgate.reports.summary import summarise
from synthgate.service.approvals import service
from synthgate.service.approvals.history import history
from synthgate.service.approvals.models import ApprovalStatus
from synthgate.service.approvals.schemas import ApprovalRequest, ApprovalView
from synthgate.service.auth.service import recipient_names
from synthgate.service.certificates.service import certificate_for
from synthgate.service.jobs.service import get_job
from synthgate.service.paging import Paging
from synthgate.service.portal.pages import (
    MISTAKES,
    Analyst,
    Anyone,
    Reviewer,
    Start,
    Visit,
    page_router,
    redirect,
)

router = page_router()

ATTEMPTS_SHOWN = 25


@router.get("/releases")
def releases_page(visit: Anyone, window: Paging, status: ApprovalStatus | None = None) -> Response:
    with visit.context.transaction() as tx:
        approvals = service.list_approvals(tx, visit.caller, window, status)
    return visit.show("releases.html", approvals=approvals, chosen=status)


@router.get("/releases/new")
def request_form(visit: Analyst, job_id: str) -> Response:
    return _form(visit, job_id)


@router.post("/releases/new")
def ask(visit: Analyst, job_id: str) -> Response:
    try:
        request = ApprovalRequest.model_validate(visit.filled | {"job_id": job_id})
        with visit.context.transaction() as tx:
            return redirect(f"/releases/{service.request_approval(tx, visit.caller, request).id}")
    except MISTAKES as mistake:
        return _form(visit, job_id, mistake)


@router.get("/releases/{approval_id}")
def release_page(visit: Anyone, approval_id: str, start: Start = 0) -> Response:
    return _page(visit, approval_id, start)


@router.post("/releases/{approval_id}/{decision}")
def decide(
    visit: Reviewer, approval_id: str, decision: Literal["approved", "rejected", "revoked"]
) -> Response:
    try:
        with visit.context.transaction() as tx:
            service.decide(tx, visit.caller, approval_id, decision, visit.form.get("reason"))
    except MISTAKES as mistake:
        return _page(visit, approval_id, 0, mistake)
    return redirect(f"/releases/{approval_id}")


@router.get("/releases/{approval_id}/certificate")
async def approval_certificate(visit: Anyone, approval_id: str) -> Response:
    return await _certificate(visit, approval_id=approval_id)


@router.get("/jobs/{job_id}/certificate")
async def job_certificate(visit: Anyone, job_id: str) -> Response:
    return await _certificate(visit, job_id=job_id)


async def _certificate(visit: Visit, job_id: str = "", approval_id: str = "") -> Response:
    signed = await certificate_for(
        visit.request, visit.caller, job_id=job_id, approval_id=approval_id
    )
    saved = {
        "Content-Disposition": f'attachment; filename="certificate-{job_id}{approval_id}.json"'
    }
    return Response(signed.model_dump_json(indent=2), headers=saved, media_type="application/json")


def _form(visit: Visit, job_id: str, mistake: Exception | None = None) -> Response:
    with visit.context.transaction() as tx:
        job = get_job(tx, visit.caller, job_id)
        job.require_success()
        dataset, names = job.dataset, recipient_names(tx, visit.caller)
    return visit.show("ask.html", job=job, dataset=dataset, names=names, **visit.complaint(mistake))


def _page(visit: Visit, approval_id: str, start: int, mistake: Exception | None = None) -> Response:
    with visit.context.transaction() as tx:
        found = service.get_approval(tx, visit.caller, approval_id)
        approval, job = ApprovalView.model_validate(found), found.job
        shown: dict[str, Any] = {"approval": approval, "erased": job.erased_at, "history": None}
        if visit.caller.role != "recipient":  # who learns nothing of the real data
            shown["dataset"], shown["history"] = job.dataset, history(tx, visit.caller, approval_id)
            if not job.erased_at:
                result = job.result(tx)
                shown["summary"], shown["choices"] = summarise(result), list(choices(result))
    return visit.show(
        "release.html", start=start, step=ATTEMPTS_SHOWN, **shown | visit.complaint(mistake)
    )
