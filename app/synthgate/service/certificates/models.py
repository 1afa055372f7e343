from datetime import datetime

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from synthgate.service.auth.models import Owned


class Issued(Owned):
    """A certificate. A job has one without an approval, and one for each approval."""

    __tablename__ = "certificates"

    job_id: Mapped[str] = mapped_column(ForeignKey("jobs.id"), index=True)
    approval_id: Mapped[str | None] = mapped_column(ForeignKey("approvals.id"), unique=True)
    document: Mapped[str]
    revoked_at: Mapped[datetime | None]
