from datetime import datetime
from typing import Literal, Self

from synthgate.engine.frozen import Frozen
from synthgate.engine.result import Result
from synthgate.service.context import Transaction
from synthgate.service.jobs.models import Job, JobStatus
from synthgate.service.jobs.request import JobRequest
from synthgate.service.problems import Failure


class JobSummary(Frozen):
    """A job in a list: its state and its headline figures."""

    id: str
    status: JobStatus
    progress: float
    """The share done, from 0 to 1."""
    stage: str | None
    error: Failure | None
    verdict: Literal["pass", "fail", "inconclusive"] | None
    unified_risk: float | None
    utility_score: float | None
    method: str | None
    """None where the release was made elsewhere."""
    policy: str
    policy_version: int
    formats: list[str]
    """What the release can be downloaded as, the default first."""
    dataset_id: str
    synthetic_dataset_id: str | None
    holdout_dataset_id: str | None
    population_dataset_id: str | None
    attempts: int
    created_by: str
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None
    erased_at: datetime | None
    """When its request, result and release were destroyed with a dataset."""

    @classmethod
    def of(cls, tx: Transaction, job: Job, **more: object) -> Self:
        task = None if job.finished_at else job.task
        fields = {
            "progress": task.progress if task else float(job.status == "succeeded"),
            "stage": task.stage if task else None,
            "error": job.error(tx),
        }
        stored = {n: getattr(job, n) for n in JobSummary.model_fields if n not in fields}
        return cls.model_validate(stored | fields | more)


class JobView(JobSummary):
    """A job. `succeeded` means that the assessment ran; the decision is `result.verdict`."""

    request: JobRequest | None
    result: Result | None


def job_view(tx: Transaction, job: Job) -> JobView:
    kept = job.erased_at is None
    return JobView.of(
        tx,
        job,
        request=job.order(tx).request if kept else None,
        result=job.result(tx) if kept and job.status == "succeeded" else None,
    )
