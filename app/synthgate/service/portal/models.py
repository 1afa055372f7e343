from datetime import datetime

from sqlalchemy.orm import Mapped, mapped_column

from synthgate.service.db import Base


class PortalSession(Base):
    __tablename__ = "portal_sessions"

    sha256: Mapped[str] = mapped_column(primary_key=True)
    """Of the cookie, so that a copy of the database signs nobody in."""
    caller_id: Mapped[str]
    expires_at: Mapped[datetime] = mapped_column(index=True)
