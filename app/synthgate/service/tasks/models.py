from typing import Literal

from sqlalchemy import Index
from sqlalchemy.orm import Mapped, mapped_column

from synthgate.service.db import Record

Lane = Literal["small_reads", "large_reads", "small_jobs", "large_jobs"]
"""Each lane has worker slots of its own, so that nothing small waits behind anything large."""


class Task(Record):
    """Unfinished work. The transaction that stores its outcome deletes it, so it ends once."""

    __tablename__ = "tasks"
    __table_args__ = (Index(None, "lane", "id"),)

    subject_id: Mapped[str] = mapped_column(unique=True)
    """The dataset, the job or the file of a release."""
    lane: Mapped[str]
    attempts: Mapped[int] = mapped_column(default=0)
    token: Mapped[str | None]
    """Names the attempt that holds the task. No other may write."""
    lease_ends: Mapped[float | None]
    """When, by the database's clock, another worker may take over."""
    progress: Mapped[float] = mapped_column(default=0.0)
    stage: Mapped[str | None]
