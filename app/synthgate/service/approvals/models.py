from datetime import datetime
from typing import Literal

from sqlalchemy import ColumnElement, ForeignKey, Index
from sqlalchemy.orm import Mapped, mapped_column, relationship

from synthgate.service.auth.models import Owned
from synthgate.service.db import now
from synthgate.service.jobs.models import Job

Decision = Literal["approved", "rejected", "revoked"]
ApprovalStatus = Literal["pending", "approved", "rejected", "revoked", "expired"]


class Approval(Owned):
    __tablename__ = "approvals"
    __table_args__ = (Index(None, "project_id", "id"),)

    job_id: Mapped[str] = mapped_column(ForeignKey("jobs.id"), index=True)
    purpose: Mapped[str]
    legal_basis: Mapped[str]
    recipient: Mapped[str]
    folded_recipient: Mapped[str]
    expires_at: Mapped[datetime]
    requested_by: Mapped[str]
    requester: Mapped[str]

    state: Mapped[str] = mapped_column(default="pending")
    """`pending`, or the last `Decision`."""
    decided_by: Mapped[str | None]
    decider: Mapped[str | None]
    decided_at: Mapped[datetime | None]
    reason: Mapped[str | None]
    common_maker: Mapped[str | None]
    revocation: Mapped[str | None]

    job: Mapped[Job] = relationship(lazy="selectin")

    @property
    def status(self) -> str:
        lapsed = self.state in ("pending", "approved") and self.expires_at <= now()
        return "expired" if lapsed else self.state

    @classmethod
    def having(cls, status: ApprovalStatus) -> ColumnElement[bool]:
        """`status`, for a query."""
        lapsed = cls.state.in_(("pending", "approved")) & (cls.expires_at <= now())
        return lapsed if status == "expired" else (cls.state == status) & ~lapsed
