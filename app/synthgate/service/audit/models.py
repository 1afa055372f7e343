from typing import Any

from sqlalchemy import JSON, BigInteger, Index
from sqlalchemy.orm import Mapped, mapped_column

from synthgate.service.db import Base, Record, Wrapped


class SigningKey(Record):
    """A key for certificates, checkpoints and seals. Replaced ones stay, to check their work."""

    __tablename__ = "signing_key"

    secret: Mapped[bytes] = mapped_column(Wrapped)
    generation: Mapped[int] = mapped_column(server_default="1")
    """The highest is in use."""


class AuditEvent(Record):
    """A stored `verification.trail.Event`."""

    __tablename__ = "audit_events"
    __table_args__ = (Index(None, "project_id", "id"),)

    project_id: Mapped[str]
    sequence: Mapped[int] = mapped_column(BigInteger)
    actor_id: Mapped[str | None]
    actor_name: Mapped[str | None]
    action: Mapped[str]
    subject_id: Mapped[str | None] = mapped_column(index=True)
    details: Mapped[dict[str, Any]] = mapped_column(JSON)
    previous: Mapped[str]
    hash: Mapped[str]
    seal: Mapped[str]
    """Anyone can work out a hash. This takes the signing key."""


class Head(Base):
    """Where a project's trail ends.

    Its seal is kept nowhere else, so whoever cuts the trail cannot make a head to fit. The next
    event's seal is made over it, so a forged head stays evident however much is added.
    """

    __tablename__ = "audit_heads"

    project_id: Mapped[str] = mapped_column(primary_key=True)
    sequence: Mapped[int] = mapped_column(BigInteger)
    hash: Mapped[str]
    seal: Mapped[str]


class StoredCheckpoint(Record):
    __tablename__ = "audit_checkpoints"
    __table_args__ = (Index(None, "project_id", "id"),)

    project_id: Mapped[str]
    sequence: Mapped[int] = mapped_column(BigInteger)
    document: Mapped[str]


def event_id(project_id: str, sequence: int) -> str:
    """Sorts by the trail's order whatever the clocks say, and refuses a fork."""
    return f"{project_id}-{sequence:012}"
