"""Submitting, finding and ending jobs."""

import hashlib
from functools import partial
from typing import Any

from sqlalchemy.orm import selectinload

from synthgate.engine.datasets import plan
from synthgate.engine.synthesis.registry import METHODS
from synthgate.engine.tables.profile import Profile
from synthgate.errors import InputError
from synthgate.service.audit.service import record
from synthgate.service.auth.caller import Caller, find, visible
from synthgate.service.budgets.service import charge
from synthgate.service.context import Transaction
from synthgate.service.datasets.models import Dataset, Reading
from synthgate.service.datasets.service import get_dataset
from synthgate.service.db import new_id, now
from synthgate.service.jobs.models import Job, JobStatus, Order
from synthgate.service.jobs.request import JobRequest
from synthgate.service.jobs.schemas import JobSummary
from synthgate.service.paging import Page, Window, page
from synthgate.service.policies.service import policy_for
from synthgate.service.problems import Conflict
from synthgate.service.quotas import check_job_quota
from synthgate.service.tasks.models import Lane
from synthgate.service.tasks.service import SMALL_CELLS, enqueue, withdraw
from synthgate.service.webhooks.service import announce


def get_job(tx: Transaction, caller: Caller, id: str) -> Job:
    return find(tx, caller, Job, id)


def list_jobs(
    tx: Transaction,
    caller: Caller,
    window: Window,
    dataset_id: str | None = None,
    status: JobStatus | None = None,
) -> Page[JobSummary]:
    query = visible(caller, Job).options(selectinload(Job.dataset))  # its key opens an error
    if dataset_id:
        query = query.where(Job.dataset_id == dataset_id)
    if status:
        query = query.where(Job.status == status)
    return page(tx, query, window, partial(JobSummary.of, tx))


def submit_job(
    tx: Transaction, caller: Caller, request: JobRequest, idempotency_key: str | None = None
) -> Job:
    """Check a job against its datasets and queue it, or return the job that this one repeats."""
    key_hash = idempotency_key and hashlib.sha256(idempotency_key.encode()).hexdigest()
    if key_hash and (first := _repeated(tx, caller, request, key_hash)):
        return first
    for id in sorted(request.dataset_ids.values()):
        tx.lock(id, shared=True)  # against its correction or deletion
    datasets = {part: get_dataset(tx, caller, id) for part, id in request.dataset_ids.items()}
    readings = {part: _settled(tx, dataset) for part, dataset in datasets.items()}
    profiles = {part: r.profile for part, r in readings.items() if r.profile}
    roles = plan(request.spec, **profiles).roles
    order = Order(
        request=request,
        policy=policy_for(tx, caller, request.policy),
        options={part: reading.options for part, reading in readings.items()},
        person_id=roles.person_id,
    )
    for id in request.earlier_job_ids:
        _check_earlier(tx, get_job(tx, caller, id), order)
    check_job_quota(tx, caller)
    job = Job(
        id=new_id("job"),
        project_id=caller.project_id,
        created_by=caller.id,
        dataset=datasets["real"],
        synthetic_dataset_id=request.synthetic_dataset_id,
        holdout_dataset_id=request.holdout_dataset_id,
        population_dataset_id=request.population_dataset_id,
        idempotency_hash=key_hash,
        method=None if request.synthetic_dataset_id else request.synthesis.method,
        policy=order.policy.name,
        policy_version=order.policy.version,
    )
    job.sealed_order = job.key(tx).seal(f"{job.id}/order", order)
    tx.add(job)
    enqueue(tx, job.id, _lane(request, profiles, sum(d.size for d in datasets.values())))
    tx.flush()
    record(
        tx,
        caller,
        "job.submitted",
        job,
        datasets=request.dataset_ids,
        earlier_job_ids=list(request.earlier_job_ids),
        method=job.method,
        epsilon=request.synthesis.epsilon,
        seed=str(request.seed),
        policy=job.policy,
        policy_version=job.policy_version,
    )
    charge(tx, caller, job, request.synthesis)
    return job


def cancel_job(tx: Transaction, caller: Caller, id: str) -> Job:
    """Cancelling twice is harmless, so that a caller may retry."""
    job = get_job(tx, caller, id)
    if withdraw(tx, id):
        end_job(tx, caller, job, "cancelled")
        return job
    tx.refresh(job)
    if job.status != "cancelled":
        raise Conflict("job_finished", f"The job has already {job.status}.")
    return job


def end_job(
    tx: Transaction, caller: Caller | None, job: Job, status: JobStatus, **details: Any
) -> None:
    """The one way that a job ends. Call it in the transaction that deletes the job's task."""
    job.status, job.finished_at = status, now()
    about = {"job_id": job.id, "dataset_id": job.dataset_id, "verdict": job.verdict}
    announce(tx, job.project_id, f"job.{status}", **about)
    record(tx, caller, f"job.{status}", job, **details)


def _repeated(tx: Transaction, caller: Caller, request: JobRequest, key_hash: str) -> Job | None:
    tx.lock(key_hash)
    first = tx.scalar(visible(caller, Job).where(Job.idempotency_hash == key_hash))
    if first and first.order(tx).request.model_dump(mode="json") != request.model_dump(mode="json"):
        raise InputError(
            "idempotency_key_reused",
            "This Idempotency-Key was sent before with another request. Use a new key.",
        )
    return first


def _settled(tx: Transaction, dataset: Dataset) -> Reading:
    if dataset.status == "processing":
        raise Conflict("dataset_processing", f"Dataset {dataset.id} is being read. Wait for it.")
    if dataset.status == "failed":
        raise InputError(
            "dataset_unreadable",
            f"Dataset {dataset.id} could not be read. Correct it, or upload another file.",
        )
    return dataset.reading(tx)


def _check_earlier(tx: Transaction, earlier: Job, order: Order) -> None:
    """Releases can be attacked together only if they held out the same people."""

    def split(of: Order) -> tuple[object, ...]:
        rows = of.options["real"].model_dump(include={"sheet", "header_row", "footer_rows"})
        return of.request.dataset_id, of.request.holdout_dataset_id, of.person_id, rows

    if (
        earlier.status != "succeeded"
        or earlier.erased_at
        or split(earlier.order(tx)) != split(order)
    ):
        raise InputError(
            "unsuitable_earlier_job",
            f"Job {earlier.id} cannot be assessed with this one. An earlier job must have "
            "succeeded on the same rows, with the same `holdout_dataset_id` and `person_id`.",
        )


def _lane(request: JobRequest, profiles: dict[str, Profile], size: int) -> Lane:
    synthesis, width = request.synthesis, len(profiles["real"].columns)
    rows = sum(profile.rows for profile in profiles.values()) + (synthesis.rows or 0)
    quick_method = METHODS[synthesis.method].kind == "statistical" and synthesis.epsilon is None
    small = 0 < rows * width <= SMALL_CELLS and size <= SMALL_CELLS * 20
    return "small_jobs" if small and quick_method and not request.privacy_gain else "large_jobs"
