from typing import Any

from sqlalchemy import JSON, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from synthgate.service.auth.models import Owned


class StoredPolicy(Owned):
    """One version of a policy. Nothing changes or deletes it."""

    __tablename__ = "policies"
    __table_args__ = (UniqueConstraint("project_id", "name", "version"),)

    name: Mapped[str]
    version: Mapped[int]
    document: Mapped[dict[str, Any]] = mapped_column(JSON)
