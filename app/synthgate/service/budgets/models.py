from sqlalchemy import ForeignKey, Index, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from synthgate.service.auth.models import Owned


class Budget(Owned):
    """It belongs to a file's hash, so deleting the dataset or uploading it again resets nothing."""

    __tablename__ = "budgets"
    __table_args__ = (UniqueConstraint("project_id", "sha256"),)

    sha256: Mapped[str]
    epsilon: Mapped[float]
    delta: Mapped[float]


class Charge(Owned):
    __tablename__ = "charges"
    __table_args__ = (Index(None, "project_id", "sha256"),)

    sha256: Mapped[str]
    job_id: Mapped[str] = mapped_column(ForeignKey("jobs.id"), unique=True)
    epsilon: Mapped[float]
    delta: Mapped[float]
