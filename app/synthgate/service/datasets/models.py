from datetime import datetime
from typing import Literal

from sqlalchemy import BigInteger, Index
from sqlalchemy.orm import Mapped, mapped_column

from synthgate.engine.frozen import Frozen
from synthgate.engine.tables.profile import Profile
from synthgate.engine.tables.source import ReadOptions
from synthgate.service.auth.models import Owned
from synthgate.service.context import Transaction
from synthgate.service.db import Wrapped
from synthgate.service.encryption import DataKey
from synthgate.service.problems import Failure, Gone

DatasetStatus = Literal["processing", "ready", "failed", "deleted"]


class Reading(Frozen):
    """How a file is read and what it holds. Stored encrypted, as any part may quote a cell."""

    options: ReadOptions
    profile: Profile | None = None
    """What `options` gave."""
    trying: ReadOptions | None = None
    """Corrections that replace `options` if the file can be read by them."""
    error: Failure | None = None
    """Why the last reading failed."""


def upload_path(dataset_id: str) -> str:
    """All that is encrypted under a dataset's key lies in one folder with its upload."""
    return f"datasets/{dataset_id}/upload"


def kept[Stored](stored: Stored | None) -> Stored:
    """What a deletion, perhaps a moment ago, has not taken away."""
    if stored is None:
        raise Gone("data_destroyed", "This data was destroyed when a dataset was deleted.")
    return stored


class Dataset(Owned):
    __tablename__ = "datasets"
    __table_args__ = (Index(None, "project_id", "id"),)

    created_by: Mapped[str]
    filename: Mapped[str]
    size: Mapped[int] = mapped_column(BigInteger)
    sha256: Mapped[str]
    status: Mapped[str]
    rows: Mapped[int | None] = mapped_column(BigInteger)
    wrapped_key: Mapped[bytes | None] = mapped_column(Wrapped)
    sealed_reading: Mapped[bytes | None] = mapped_column(deferred=True)
    deleted_at: Mapped[datetime | None]

    def key(self, tx: Transaction) -> DataKey:
        return DataKey(tx.unwrap(kept(self.wrapped_key)))

    def reading(self, tx: Transaction) -> Reading:
        return self.key(tx).unseal(f"{self.id}/reading", kept(self.sealed_reading), Reading)

    def keep(self, tx: Transaction, reading: Reading) -> None:
        self.sealed_reading = self.key(tx).seal(f"{self.id}/reading", reading)
        self.rows = reading.profile.rows if reading.profile else None
        settled = "ready" if reading.profile else "failed"
        self.status = "processing" if reading.trying else settled
