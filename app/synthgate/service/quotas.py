"""Keeping a project within its quotas of unfinished jobs and of stored bytes."""

from dataclasses import dataclass

from sqlalchemy import func

from synthgate.service.auth.caller import Caller, visible
from synthgate.service.auth.models import Project
from synthgate.service.auth.throttle import TooMany
from synthgate.service.context import Transaction
from synthgate.service.datasets.models import Dataset
from synthgate.service.jobs.models import UNFINISHED, Job
from synthgate.service.problems import Forbidden


def check_job_quota(tx: Transaction, caller: Caller) -> None:
    """Call it in the transaction that adds the job."""
    tx.lock(f"job quota {caller.project_id}")
    quota = tx.get_one(Project, caller.project_id).job_quota
    going = visible(caller, Job).where(Job.status.in_(UNFINISHED))
    if tx.scalars(going.with_only_columns(func.count(Job.id))).one() >= quota:
        message = f"This project may have {quota:,} unfinished jobs. Wait, or cancel some."
        raise TooMany("job_quota", message)


@dataclass(frozen=True)
class Room:
    """What is left of a project's storage quota."""

    bytes: int

    def check(self, size: int) -> None:
        if size > self.bytes:
            raise Forbidden(
                "storage_quota",
                f"This project has room for {max(self.bytes, 0):,} more bytes. Delete a dataset, "
                "or have the operator raise its `storage_quota`.",
            )


def room_left(tx: Transaction, caller: Caller) -> Room:
    kept = visible(caller, Dataset).where(Dataset.status != "deleted")
    used = tx.scalar(kept.with_only_columns(func.sum(Dataset.size))) or 0
    return Room(tx.get_one(Project, caller.project_id).storage_quota - int(used))


def check_storage_quota(tx: Transaction, caller: Caller, size: int) -> None:
    """Call it in the transaction that adds the dataset."""
    tx.lock(f"storage quota {caller.project_id}")
    room_left(tx, caller).check(size)
