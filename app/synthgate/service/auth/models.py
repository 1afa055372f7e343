from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from synthgate.service.db import Record


class Project(Record):
    """A team. Its data is hidden from every other."""

    __tablename__ = "projects"

    name: Mapped[str] = mapped_column(unique=True)


class Owned(Record):
    """A row that belongs to a project."""

    __abstract__ = True

    project_id: Mapped[str] = mapped_column(ForeignKey("projects.id"))


class ApiKey(Owned):
    __tablename__ = "api_keys"

    name: Mapped[str]
    role: Mapped[str]
    sha256: Mapped[str] = mapped_column(unique=True)
