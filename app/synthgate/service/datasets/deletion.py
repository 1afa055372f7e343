"""Destroying a dataset: its key, its files and what jobs made from it. The records stay."""

from datetime import timedelta
from functools import partial

from sqlalchemy import or_, select, update

from synthgate.service.audit.service import record
from synthgate.service.auth.caller import Caller
from synthgate.service.context import Context, Transaction
from synthgate.service.datasets.models import Dataset
from synthgate.service.datasets.service import hold_dataset
from synthgate.service.db import now
from synthgate.service.jobs.models import UNFINISHED, Job
from synthgate.service.jobs.service import end_job
from synthgate.service.tasks.service import withdraw

SCRAP_AGE = timedelta(days=1)
"""A half-written file that is younger may still be growing."""


def delete_dataset(tx: Transaction, caller: Caller, id: str) -> None:
    _destroy(tx, caller, hold_dataset(tx, caller, id), "requested")


def _destroy(tx: Transaction, caller: Caller | None, dataset: Dataset, reason: str) -> None:
    id, delete_folder = dataset.id, tx.context.storage.delete_folder
    holding = or_(Job.dataset_id == id, Job.synthetic_dataset_id == id)
    using = or_(holding, Job.holdout_dataset_id == id, Job.population_dataset_id == id)
    withdraw(tx, id)
    going = tx.scalars(select(Job).where(using, Job.status.in_(UNFINISHED)).order_by(Job.id))
    stopped = [job for job in going.all() if withdraw(tx, job.id)]
    erased = {"sealed_order": None, "sealed_result": None, "sealed_error": None, "folder": None}
    # These lie in another dataset's folder, but hold this one's rows.
    for folder in tx.scalars(select(Job.folder).where(Job.synthetic_dataset_id == id)):
        tx.afterwards += [partial(delete_folder, folder)] if folder else []
    tx.execute(update(Job).where(holding).values(erased_at=now(), **erased))
    dataset.status, dataset.deleted_at = "deleted", now()
    dataset.wrapped_key = dataset.sealed_reading = None
    tx.flush()
    for job in stopped:
        end_job(tx, caller, job, "cancelled", cause="dataset_deleted")
    record(tx, caller, "dataset.deleted", dataset, reason=reason, sha256=dataset.sha256)
    tx.afterwards += [partial(delete_folder, f"datasets/{id}"), tx.context.forget_old_pages]


def apply_retention(context: Context) -> None:
    """Destroy the datasets that are older than the operator allows."""
    if (days := context.settings.retention_days) is None:
        return
    due = select(Dataset).where(
        Dataset.status != "deleted", Dataset.created_at < now() - timedelta(days)
    )
    with context.transaction() as tx:
        ids = tx.scalars(due.with_only_columns(Dataset.id)).all()
    for id in ids:
        with context.transaction() as tx:
            tx.lock(id)
            if dataset := tx.scalar(due.where(Dataset.id == id)):
                _destroy(tx, None, dataset, "retention")


def remove_strays(context: Context) -> None:
    """Delete what a lost attempt, a killed writer or an interrupted deletion left behind.

    A file that this database knows nothing of stays: it may be another database's, as when a
    process is started with the wrong one.
    """
    with context.transaction() as tx:
        deleted = set(tx.scalars(select(Dataset.id).where(Dataset.status == "deleted")))
        ended = select(Job.id, Job.folder).where(Job.status.not_in(UNFINISHED))
        folders = dict(tx.execute(ended).all())
    context.storage.remove_scraps(now() - SCRAP_AGE)
    for path in list(context.storage.files("datasets")):
        folder = path.rpartition("/")[0]
        job_id = folder.rpartition("/")[2].partition("-")[0]
        if path.split("/")[1] in deleted or folders.get(job_id, folder) != folder:
            context.storage.delete(path)
