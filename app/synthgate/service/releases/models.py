from datetime import datetime

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from synthgate.engine.frozen import Frozen
from synthgate.service.db import Base
from synthgate.service.problems import Failure


class Written(Frozen):
    """How the last try at writing a release in one format ended."""

    at: datetime
    sha256: str | None = None
    failure: Failure | None = None


class ReleaseFile(Base):
    __tablename__ = "release_files"

    job_id: Mapped[str] = mapped_column(ForeignKey("jobs.id"), primary_key=True)
    format: Mapped[str] = mapped_column(primary_key=True)
    sealed: Mapped[bytes]
    """A `Written`, under the dataset's key so that the database cannot choose what gets signed."""
