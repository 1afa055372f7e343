"""What a reviewer must weigh besides one verdict: other attempts, and what is already out."""

from collections import Counter
from datetime import datetime

from sqlalchemy import select

from synthgate.engine.frozen import Frozen
from synthgate.service.approvals.models import Approval
from synthgate.service.approvals.schemas import ApprovalView
from synthgate.service.approvals.service import get_approval
from synthgate.service.audit.models import AuditEvent
from synthgate.service.auth.caller import Caller, visible
from synthgate.service.context import Transaction
from synthgate.service.datasets.models import Dataset
from synthgate.service.jobs.models import Job, JobStatus

SHOWN = ("created_at", "status", "verdict", "unified_risk", "method", "policy", "policy_version")


class Attempt(Frozen):
    job_id: str
    created_at: datetime
    status: JobStatus
    verdict: str | None
    unified_risk: float | None
    method: str | None
    policy: str
    policy_version: int
    seed: str | None
    downloaded: bool
    """Its table has left the service, with or without an approval."""
    assessed_together: bool
    """The job under review was judged as if an attacker held this release too."""


class History(Frozen):
    """It covers every upload of the same file to this project, deleted ones included."""

    attempts: int
    verdicts: dict[str, int]
    """Attempts by verdict, or by status where there is none. A pass among fails may be luck."""
    jobs: tuple[Attempt, ...]
    """Newest first."""
    approvals: tuple[ApprovalView, ...]
    """Every other request for a release of this file, and how it ended."""


def history(tx: Transaction, caller: Caller, id: str) -> History:
    reviewed = get_approval(tx, caller, id).job
    # Scoped through the datasets: asked for the project's jobs, SQLite would read them all.
    same_file = visible(caller, Dataset).where(Dataset.sha256 == reviewed.dataset.sha256)
    query = select(Job).where(Job.dataset_id.in_(same_file.with_only_columns(Dataset.id)))
    jobs = tx.scalars(query.order_by(Job.id.desc())).all()
    job_ids = query.with_only_columns(Job.id)

    def events(action: str) -> dict[str | None, dict]:
        about = select(AuditEvent.subject_id, AuditEvent.details).filter_by(action=action)
        return dict(tx.execute(about.where(AuditEvent.subject_id.in_(job_ids))).all())

    # The trail outlasts the jobs' own settings, which are destroyed with their dataset.
    submitted, downloaded = events("job.submitted"), events("release.downloaded")
    together = submitted.get(reviewed.id, {}).get("earlier_job_ids", ())
    others = visible(caller, Approval).where(Approval.job_id.in_(job_ids), Approval.id != id)
    approvals = tx.scalars(others.order_by(Approval.id.desc()))
    return History(
        attempts=len(jobs),
        verdicts=Counter(job.verdict or job.status for job in jobs),
        jobs=tuple(
            Attempt(
                job_id=job.id,
                seed=submitted.get(job.id, {}).get("seed"),
                downloaded=job.id in downloaded,
                assessed_together=job.id in together,
                **{name: getattr(job, name) for name in SHOWN},
            )
            for job in jobs
        ),
        approvals=tuple(map(ApprovalView.model_validate, approvals)),
    )
