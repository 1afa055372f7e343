"""Issuing and revoking certificates. Each is issued when first asked for, and then kept."""

import hashlib
from datetime import timedelta

from fastapi import Request

from synthgate.errors import InputError
from synthgate.service.approvals.delivery import job_and_approval
from synthgate.service.approvals.models import Approval
from synthgate.service.approvals.service import decide, get_approval
from synthgate.service.audit.service import record
from synthgate.service.audit.signer import Signer, public_keys
from synthgate.service.auth.caller import Caller, find, visible
from synthgate.service.certificates.models import Issued
from synthgate.service.context import Transaction
from synthgate.service.db import new_id, now
from synthgate.service.jobs.models import Job
from synthgate.service.problems import Conflict, Gone
from synthgate.service.releases.service import hashes_of
from synthgate.service.tasks.waiting import FILE_WAIT, Pending, once_ready
from synthgate.verification.certificate import Approved, Certificate, PolicyVersion, Revocations
from synthgate.verification.signed import Signed, opened


async def certificate_for(
    request: Request,
    caller: Caller,
    *,
    job_id: str = "",
    approval_id: str = "",
    wait: float = FILE_WAIT,
) -> Signed[Certificate]:
    """An approval's certificate, or a job's: that of its latest standing approval, if any."""

    def attempt() -> Signed[Certificate] | Pending:
        with request.app.state.context.transaction() as tx:
            if not approval_id:
                return _hand_out(tx, caller, *job_and_approval(tx, caller, job_id))
            approval = get_approval(tx, caller, approval_id)
            return _hand_out(tx, caller, approval.job, approval)

    return await once_ready(request, attempt, wait, "certificate_not_ready")


def _hand_out(
    tx: Transaction, caller: Caller, job: Job, approval: Approval | None
) -> Signed[Certificate] | Pending:
    job.require_success()
    tx.lock(f"approvals {job.id}")
    if approval:
        tx.refresh(approval)
        if approval.status != "approved":
            raise Conflict("not_approved", f"There is no certificate: this is {approval.status}.")
    own = visible(caller, Issued).filter_by(job_id=job.id, approval_id=approval and approval.id)
    if (issued := tx.scalar(own)) is None:
        if isinstance(hashes := hashes_of(tx, job), Pending):
            return hashes
        issued = _issue(tx, caller, job, approval, hashes)
    if issued.revoked_at:
        raise Gone("certificate_revoked", "This job's certificate has been revoked.")
    record(tx, caller, "certificate.downloaded", job, certificate_id=issued.id)
    # Signed afresh, which gives the same bytes until the signing key is replaced.
    signers = Signer.every(tx)
    return signers[-1].sign(opened(issued.document, Certificate, public_keys(signers)))


def _issue(
    tx: Transaction, caller: Caller, job: Job, approval: Approval | None, hashes: dict[str, str]
) -> Issued:
    result = job.result(tx)  # sealed, unlike the job's own columns
    assert job.finished_at
    term = timedelta(tx.context.settings.certificate_days)
    certificate = Certificate(
        id=new_id("cert"),
        project_id=job.project_id,
        job_id=job.id,
        sha256=hashes,
        verdict=result.verdict,
        policy=PolicyVersion(
            **result.policy.model_dump(include={"name", "version", "threshold"}),
            sha256=hashlib.sha256(result.policy.model_dump_json().encode()).hexdigest(),
        ),
        approval=Approved.model_validate(approval, from_attributes=True) if approval else None,
        issued_at=now(),
        expires_at=approval.expires_at if approval else job.finished_at + term,
    )
    issued = Issued(
        id=certificate.id,
        project_id=job.project_id,
        job_id=job.id,
        approval_id=approval and approval.id,
        document=Signer.of(tx).sign(certificate).model_dump_json(),
    )
    tx.add(issued)
    details = {"job_id": job.id, "approval_id": issued.approval_id, "sha256": hashes}
    record(tx, caller, "certificate.issued", issued, **details)
    return issued


def revoke_certificate(tx: Transaction, caller: Caller, id: str, reason: str | None) -> None:
    """An approval and its certificate stand and fall together."""
    issued = find(tx, caller, Issued, id, "certificate")
    if issued.approval_id:
        decide(tx, caller, issued.approval_id, "revoked", reason)
    elif not reason:
        raise InputError("reason_needed", "This is recorded, so give a `reason`.")
    elif not issued.revoked_at:
        issued.revoked_at = now()
        record(tx, caller, "certificate.revoked", issued, job_id=issued.job_id, reason=reason)


def revocations(tx: Transaction, caller: Caller) -> Signed[Revocations]:
    issued_at = now()
    revoked = Issued.revoked_at.is_not(None) | (Approval.state == "revoked")
    query = visible(caller, Issued).outerjoin(Approval).where(revoked).order_by(Issued.id)
    ids = tuple(issued.id for issued in tx.scalars(query))
    listed = Revocations(project_id=caller.project_id, issued_at=issued_at, certificate_ids=ids)
    return Signer.of(tx).sign(listed)
