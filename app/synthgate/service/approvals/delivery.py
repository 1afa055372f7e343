"""Who may have a job's table and certificate."""

import re

from synthgate.service.approvals.models import Approval
from synthgate.service.approvals.service import approvals_of, refuse_real_table
from synthgate.service.auth.caller import Caller, find
from synthgate.service.auth.people import folded
from synthgate.service.auth.service import identity_by_id
from synthgate.service.context import Transaction
from synthgate.service.datasets.models import Dataset
from synthgate.service.jobs.models import Job
from synthgate.service.paging import ID_PATTERN
from synthgate.service.problems import Conflict, Forbidden, NotFound


def job_and_approval(tx: Transaction, caller: Caller, id: str) -> tuple[Job, Approval | None]:
    """A job with its latest standing approval. To a recipient, a job without one does not exist."""
    query = approvals_of(caller).where(Approval.job_id == id, Approval.having("approved"))
    latest = query.order_by(Approval.id.desc()).limit(1)
    if re.fullmatch(ID_PATTERN, id) and (approval := tx.scalar(latest)):
        return approval.job, approval
    if caller.role == "recipient":
        message = "No job with that id stands approved for a recipient of your name."
        raise NotFound("job_not_found", message)
    return find(tx, caller, Job, id), None


def clear_download(
    tx: Transaction, caller: Caller, id: str, override: str | None
) -> tuple[Job, Approval | None]:
    """The job whose table the caller may have, and the approval if they are its recipient."""
    job, approval = job_and_approval(tx, caller, id)
    if caller.role == "recipient":
        return job, approval
    if job.erased_at or job.status != "succeeded":
        return job, None  # reading the release will say why there is none
    if job.verdict == "fail" and not override:
        raise Conflict(
            "verdict_failed",
            "The verdict is fail, so this table may hold real rows. To take it anyway, give "
            "`override` with your reason, which is recorded.",
        )
    refuse_real_table(job)
    if not approval and _borrowed(tx, job):
        raise Forbidden(
            "approval_needed",
            "This job's release is a file that someone else uploaded, and it may be real data. "
            "It can be downloaded once it is approved.",
        )
    return job, None


def _borrowed(tx: Transaction, job: Job) -> bool:
    """Any dataset can be named as a release, which must not be a way to read a colleague's."""
    if job.synthetic_dataset_id is None:
        return False
    ids = (job.created_by, tx.get_one(Dataset, job.synthetic_dataset_id).created_by)
    people = (identity_by_id(tx, id) for id in ids)
    return len({person and folded(person.name) for person in people}) > 1
