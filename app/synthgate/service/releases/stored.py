"""A release in the file store: the table as it was judged, and a file for each format."""

from dataclasses import dataclass
from typing import Self

from synthgate.engine.datasets import archive, load, write
from synthgate.engine.inputs import Dataset
from synthgate.service.context import Transaction
from synthgate.service.datasets.models import kept
from synthgate.service.encryption import DataKey
from synthgate.service.jobs.models import Job
from synthgate.service.storage import Storage


@dataclass(frozen=True)
class Release:
    """Whatever holds the table takes much time and memory, so is for a worker's child alone."""

    folder: str
    key: DataKey

    @classmethod
    def of(cls, tx: Transaction, job: Job) -> Self:
        job.require_success()
        return cls(kept(job.folder), job.key(tx))

    def path(self, format: str) -> str:
        return f"{self.folder}/release.{format}"

    def store(self, storage: Storage, table: Dataset, default_format: str) -> None:
        storage.write(f"{self.folder}/release", self.key, archive(table))
        self.write(storage, table, default_format)

    def table(self, storage: Storage) -> Dataset:
        return load(storage.read(f"{self.folder}/release", self.key))

    def write(self, storage: Storage, table: Dataset, format: str) -> None:
        storage.write(self.path(format), self.key, write(table, format))
