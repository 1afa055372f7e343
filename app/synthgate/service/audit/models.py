from typing import Any

from sqlalchemy import JSON
from sqlalchemy.orm import Mapped, mapped_column

from synthgate.service.db import Record


class AuditEvent(Record):
    __tablename__ = "audit_events"

    project_id: Mapped[str | None]
    """None for an event of the whole installation."""
    actor_id: Mapped[str | None]
    """None where the service acted by itself."""
    action: Mapped[str]
    subject_id: Mapped[str | None] = mapped_column(index=True)
    details: Mapped[dict[str, Any]] = mapped_column(JSON)
