from datetime import datetime
from typing import Self

from pydantic import ConfigDict

from synthgate.engine.frozen import Frozen
from synthgate.engine.tables.profile import CohortProfile, ColumnProfile, Guesses
from synthgate.engine.tables.source import ReadOptions
from synthgate.service.context import Transaction
from synthgate.service.datasets.models import Dataset, DatasetStatus
from synthgate.service.problems import Failure


class DatasetSummary(Frozen):
    """A dataset in a list."""

    model_config = ConfigDict(from_attributes=True)

    id: str
    status: DatasetStatus
    filename: str
    size: int
    """In bytes, as uploaded."""
    sha256: str
    rows: int | None
    created_at: datetime
    created_by: str


class DatasetView(DatasetSummary):
    """A dataset with its columns, and every guess that was made in reading it."""

    columns: tuple[ColumnProfile, ...] = ()
    person_id: str | None = None
    """The column that seems to say whose row it is."""
    person_id_reason: str | None = None
    people: int | None = None
    guesses: Guesses | None = None
    notices: tuple[str, ...] = ()
    cohort: CohortProfile | None = None
    """For genomes, which have variants in place of columns."""
    options: ReadOptions
    """The corrections in force."""
    error: Failure | None
    """Why the file, or the last correction, could not be read."""

    @classmethod
    def of(cls, tx: Transaction, dataset: Dataset) -> Self:
        reading = dataset.reading(tx)
        fields = dict(DatasetSummary.model_validate(dataset)) | dict(reading.profile or ())
        return cls(**fields, options=reading.options, error=reading.error)
