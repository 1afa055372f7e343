"""The task of reading a dataset. See `tasks.service.Work`."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from synthgate.engine.datasets import describe
from synthgate.engine.progress import Progress
from synthgate.engine.tables.profile import Profile
from synthgate.engine.tables.source import Limits, ReadOptions, Source
from synthgate.service.audit.service import record
from synthgate.service.context import Transaction
from synthgate.service.datasets.models import Dataset, Reading, upload_path
from synthgate.service.encryption import DataKey
from synthgate.service.problems import Failure
from synthgate.service.storage import Storage
from synthgate.service.tasks.service import Claim


@dataclass(frozen=True)
class Upload:
    """All that a child process needs to read a dataset."""

    path: str
    key: DataKey
    filename: str
    options: ReadOptions

    @classmethod
    def of(cls, tx: Transaction, dataset: Dataset, options: ReadOptions) -> Upload:
        return cls(upload_path(dataset.id), dataset.key(tx), dataset.filename, options)

    def source(self, storage: Storage) -> Source:
        return Source(storage.read(self.path, self.key), self.filename, self.options)


def begin(tx: Transaction, claim: Claim) -> Callable[..., Any]:
    dataset = tx.get_one(Dataset, claim.subject_id)
    upload = Upload.of(tx, dataset, _tried(dataset.reading(tx)))
    return partial(_describe, upload, tx.context.settings.limits)


def _describe(upload: Upload, limits: Limits, storage: Storage, progress: Progress) -> Profile:
    return describe(upload.source(storage), limits)


def succeed(tx: Transaction, claim: Claim, output: Profile) -> None:
    dataset = tx.get_one(Dataset, claim.subject_id)
    dataset.keep(tx, Reading(options=_tried(dataset.reading(tx)), profile=output))
    record(tx, None, "dataset.read", dataset, rows=output.rows, columns=len(output.columns))


def fail(tx: Transaction, claim: Claim, failure: Failure) -> None:
    """A correction that does not work leaves the dataset as it was."""
    dataset = tx.get_one(Dataset, claim.subject_id)
    was = dataset.reading(tx)
    dataset.keep(tx, Reading(options=was.options, profile=was.profile, error=failure))
    record(tx, None, "dataset.unreadable", dataset, code=failure.code)


def requeue(tx: Transaction, claim: Claim) -> None:
    """A dataset is `processing` whether or not a worker holds it."""


def _tried(reading: Reading) -> ReadOptions:
    assert reading.trying
    return reading.trying
