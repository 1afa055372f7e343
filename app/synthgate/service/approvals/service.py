"""Asking for approval, and deciding."""

from sqlalchemy import Select

from synthgate.errors import InputError
from synthgate.service.approvals.models import Approval, ApprovalStatus, Decision
from synthgate.service.approvals.schemas import ApprovalRequest, ApprovalView, Grounds
from synthgate.service.audit.service import record
from synthgate.service.auth.caller import Caller, find, visible
from synthgate.service.auth.models import Member
from synthgate.service.auth.people import common_maker, folded, may_be_one_person
from synthgate.service.auth.schemas import after
from synthgate.service.context import Transaction
from synthgate.service.db import new_id, now
from synthgate.service.jobs.models import Job
from synthgate.service.paging import Page, Window, page
from synthgate.service.problems import Conflict, Forbidden, NotFound


def approvals_of(caller: Caller) -> Select[Approval]:
    """A recipient sees only what stands approved for them."""
    query = visible(caller, Approval)
    if caller.role != "recipient":
        return query
    theirs = Approval.folded_recipient == folded(caller.name)
    return query.where(theirs, Approval.having("approved"))


def get_approval(tx: Transaction, caller: Caller, id: str) -> Approval:
    find(tx, caller, Approval, id)
    if approval := tx.scalar(approvals_of(caller).where(Approval.id == id)):
        return approval
    raise NotFound("approval_not_found", "This project has no approval with that id.")


def list_approvals(
    tx: Transaction,
    caller: Caller,
    window: Window,
    status: ApprovalStatus | None = None,
    job_id: str | None = None,
) -> Page[ApprovalView]:
    query = approvals_of(caller)
    if status:
        query = query.where(Approval.having(status))
    if job_id:
        query = query.where(Approval.job_id == job_id)
    return page(tx, query, window, ApprovalView.model_validate)


def request_approval(tx: Transaction, caller: Caller, request: ApprovalRequest) -> Approval:
    job = find(tx, caller, Job, request.job_id)
    job.result(tx)  # there must be evidence to decide on
    refuse_real_table(job)
    terms = request.model_dump(exclude={"expires_in_days"})
    approval = Approval(
        id=new_id("apr"),
        project_id=caller.project_id,
        folded_recipient=folded(request.recipient),
        expires_at=after(request.expires_in_days or tx.context.settings.certificate_days),
        requested_by=caller.id,
        requester=caller.name,
        **terms,
    )
    tx.add(approval)
    tx.flush()
    terms["expires_at"] = approval.expires_at.isoformat()
    record(tx, caller, "approval.requested", approval, **terms)
    return approval


def refuse_real_table(job: Job) -> None:
    real = (job.dataset_id, job.holdout_dataset_id, job.population_dataset_id)
    if job.synthetic_dataset_id and job.synthetic_dataset_id in real:
        message = "This job's release is one of its real tables, which nobody may download."
        raise Conflict("real_table", message)


def decide(
    tx: Transaction, caller: Caller, id: str, decision: Decision, reason: str | None
) -> Approval:
    """Approve or reject a request, or revoke an approval along with its certificate."""
    approval, reason = get_approval(tx, caller, id), Grounds(reason=reason or None).reason
    job = approval.job
    tx.lock(f"approvals {job.id}")
    tx.refresh(approval)
    needed = "approved" if decision == "revoked" else "pending"
    if approval.status != needed:
        message = f"Only what is {needed} can be {decision}, and this is {approval.status}."
        raise Conflict("wrong_status", message)
    if decision == "approved":
        job.result(tx)
        approval.common_maker = _check_second_person(tx, caller, approval)
    if not reason and (decision != "approved" or job.verdict != "pass"):
        why = f"The verdict is {job.verdict}" if decision == "approved" else "This is recorded"
        raise InputError("reason_needed", f"{why}, so give a `reason`.")
    approval.state = decision
    if decision == "revoked":
        approval.revocation = reason
    else:
        approval.decided_by, approval.decider = caller.id, caller.name
        approval.decided_at, approval.reason = now(), reason
    evidence = {name: getattr(job, name) for name in ("verdict", "policy", "policy_version")}
    details = {"job_id": job.id, "recipient": approval.recipient, "reason": reason}
    details["common_maker"] = approval.common_maker
    record(tx, caller, f"approval.{decision}", approval, **details, **evidence)
    return approval


def _check_second_person(tx: Transaction, caller: Caller, approval: Approval) -> str | None:
    """Refuse the first person. Name any third who could have acted as both."""
    if tx.context.settings.approvers_sign_in and not tx.get(Member, caller.id):
        raise Forbidden("sign_in_needed", "Here only a member who signs in may approve, not a key.")
    submitters = (approval.requested_by, approval.job.created_by)
    if any(may_be_one_person(tx, caller.id, submitter) for submitter in submitters):
        raise Forbidden(
            "same_person",
            "Someone else must approve: not whoever ran the job or asked, a key that they made, "
            "or the maker of their key.",
        )
    return next(filter(None, (common_maker(tx, caller.id, id) for id in submitters)), None)
