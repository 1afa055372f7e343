from datetime import datetime
from typing import Literal

from sqlalchemy import BigInteger, ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from synthgate.service.db import Record, now

FIRST_PROJECT = "default"
"""Its admins operate the installation: they make the other projects and set quotas."""

IdentityStatus = Literal["active", "expired", "revoked"]


class Project(Record):
    """A team. Its data is hidden from every other."""

    __tablename__ = "projects"

    name: Mapped[str] = mapped_column(unique=True)
    job_quota: Mapped[int] = mapped_column(BigInteger, server_default="10000")
    storage_quota: Mapped[int] = mapped_column(BigInteger, server_default=str(10**12))


class Owned(Record):
    """A row that belongs to a project."""

    __abstract__ = True

    project_id: Mapped[str] = mapped_column(ForeignKey("projects.id"))


class Identity(Owned):
    """A way of being a caller. It is never deleted, as the audit trail names it."""

    __abstract__ = True

    name: Mapped[str]
    """Who holds it. Identities with one name count as one person."""
    role: Mapped[str]
    created_by: Mapped[str | None]
    expires_at: Mapped[datetime | None]
    revoked_at: Mapped[datetime | None]

    @property
    def status(self) -> IdentityStatus:
        if self.revoked_at:
            return "revoked"
        return "expired" if self.expires_at and self.expires_at <= now() else "active"


class ApiKey(Identity):
    __tablename__ = "api_keys"

    sha256: Mapped[str] = mapped_column(unique=True)


class Member(Identity):
    """A person who signs in with the OIDC provider."""

    __tablename__ = "members"

    issuer: Mapped[str]
    email: Mapped[str | None] = mapped_column(index=True)
    subject: Mapped[str | None] = mapped_column(index=True)
    """The provider's id for them. The first sign-in fixes it, as an address can change hands."""
