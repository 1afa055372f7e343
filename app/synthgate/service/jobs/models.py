from datetime import datetime
from typing import Literal

from sqlalchemy import JSON, ForeignKey, Index, UniqueConstraint
from sqlalchemy.orm import Mapped, foreign, mapped_column, relationship

from synthgate.engine.frozen import Frozen
from synthgate.engine.policy import Policy
from synthgate.engine.result import Result
from synthgate.engine.tables.source import ReadOptions
from synthgate.service.auth.models import Owned
from synthgate.service.context import Transaction
from synthgate.service.datasets.models import Dataset, kept
from synthgate.service.encryption import DataKey
from synthgate.service.jobs.request import JobRequest
from synthgate.service.problems import Conflict, Failure
from synthgate.service.tasks.models import Task

JobStatus = Literal["queued", "running", "succeeded", "failed", "cancelled"]
UNFINISHED = ("queued", "running")


class Order(Frozen):
    """All that decides a job's result, fixed when it is submitted."""

    request: JobRequest
    policy: Policy
    options: dict[str, ReadOptions]
    """How each input is read, by its part in the job."""
    person_id: str | None
    """The column that the holdout is split by, whether given or suggested."""


class Job(Owned):
    """What may hold a cell's value is sealed under the real dataset's key. The rest is listed."""

    __tablename__ = "jobs"
    __table_args__ = (
        Index(None, "project_id", "id"),
        Index(None, "dataset_id", "id"),
        Index(None, "project_id", "status", "id"),
        Index(None, "status", "verdict"),
        UniqueConstraint("project_id", "idempotency_hash"),
    )

    created_by: Mapped[str]
    dataset_id: Mapped[str] = mapped_column(ForeignKey("datasets.id"))
    synthetic_dataset_id: Mapped[str | None] = mapped_column(ForeignKey("datasets.id"))
    holdout_dataset_id: Mapped[str | None] = mapped_column(ForeignKey("datasets.id"))
    population_dataset_id: Mapped[str | None] = mapped_column(ForeignKey("datasets.id"))
    idempotency_hash: Mapped[str | None]
    method: Mapped[str | None]
    policy: Mapped[str]
    policy_version: Mapped[int]

    status: Mapped[str] = mapped_column(default="queued")
    attempts: Mapped[int] = mapped_column(default=0)
    started_at: Mapped[datetime | None]
    finished_at: Mapped[datetime | None]
    erased_at: Mapped[datetime | None]
    verdict: Mapped[str | None]
    unified_risk: Mapped[float | None]
    utility_score: Mapped[float | None]
    formats: Mapped[list[str]] = mapped_column(JSON, default=list)
    folder: Mapped[str | None]
    """Where the attempt that succeeded stored the release."""

    sealed_order: Mapped[bytes | None] = mapped_column(deferred=True)
    sealed_error: Mapped[bytes | None]
    sealed_result: Mapped[bytes | None] = mapped_column(deferred=True)

    dataset: Mapped[Dataset] = relationship(foreign_keys=dataset_id)
    task: Mapped[Task | None] = relationship(
        primaryjoin=lambda: foreign(Task.subject_id) == Job.id, viewonly=True, lazy="joined"
    )

    def key(self, tx: Transaction) -> DataKey:
        return self.dataset.key(tx)

    def order(self, tx: Transaction) -> Order:
        return self.key(tx).unseal(f"{self.id}/order", kept(self.sealed_order), Order)

    def error(self, tx: Transaction) -> Failure | None:
        sealed = self.sealed_error
        return self.key(tx).unseal(f"{self.id}/error", sealed, Failure) if sealed else None

    def result(self, tx: Transaction) -> Result:
        self.require_success()
        return self.key(tx).unseal(f"{self.id}/result", kept(self.sealed_result), Result)

    def require_success(self) -> None:
        if self.status != "succeeded":
            raise Conflict("no_result", f"Job {self.id} has no result: it is {self.status}.")
