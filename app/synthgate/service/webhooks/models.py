from typing import Any

from sqlalchemy import JSON, ForeignKey, Index
from sqlalchemy.orm import Mapped, mapped_column

from synthgate.service.auth.models import Owned
from synthgate.service.db import Wrapped


class Webhook(Owned):
    __tablename__ = "webhooks"

    url: Mapped[str]
    secret: Mapped[bytes] = mapped_column(Wrapped)


class Delivery(Owned):
    """One event for one webhook: a row of the outbox while it is due, and of the log ever after."""

    __tablename__ = "webhook_deliveries"
    __table_args__ = (Index(None, "webhook_id", "id"),)

    webhook_id: Mapped[str] = mapped_column(ForeignKey("webhooks.id", ondelete="CASCADE"))
    event: Mapped[dict[str, Any]] = mapped_column(JSON)
    status: Mapped[str] = mapped_column(default="pending")
    due: Mapped[float | None] = mapped_column(index=True)
    """When, by the database's clock, to send it next. None once it is delivered or given up."""
    failures: Mapped[int] = mapped_column(default=0)
    """Since it was last queued."""
    attempts: Mapped[list[dict[str, Any]]] = mapped_column(JSON, default=list)
