"""A job's synthetic table, and handing it out."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Self

from fastapi.responses import StreamingResponse

from synthgate.engine.datasets import MEDIA_TYPES, archive, load, write
from synthgate.engine.inputs import Dataset
from synthgate.errors import InputError
from synthgate.service.approvals.delivery import clear_download
from synthgate.service.audit.service import record
from synthgate.service.auth.caller import Caller
from synthgate.service.context import Context, Transaction
from synthgate.service.datasets.models import kept
from synthgate.service.encryption import DataKey
from synthgate.service.jobs.models import Job
from synthgate.service.storage import Storage


@dataclass(frozen=True)
class Release:
    """A stored release. Its methods can be slow, so call them outside a transaction."""

    folder: str
    key: DataKey

    @classmethod
    def of(cls, tx: Transaction, job: Job) -> Self:
        job.require_success()
        return cls(kept(job.folder), job.key(tx))

    def store(self, storage: Storage, table: Dataset, default_format: str) -> None:
        storage.write(f"{self.folder}/release", self.key, archive(table))
        self._write(storage, table, default_format)

    def table(self, storage: Storage) -> Dataset:
        return load(storage.read(f"{self.folder}/release", self.key))

    def file(self, storage: Storage, format: str) -> Iterator[bytes]:
        """A file is written once and kept, so that its hash outlasts any change of library."""
        path = f"{self.folder}/release.{format}"
        if not storage.exists(path):
            self._write(storage, self.table(storage), format)
        chunks = storage.stream(path, self.key)
        return chain([next(chunks)], chunks)  # a failure shows before the answer has begun

    def _write(self, storage: Storage, table: Dataset, format: str) -> None:
        content = write(table, format)
        storage.write(f"{self.folder}/release.{format}", self.key, content)


def download(
    context: Context, caller: Caller, id: str, format: str | None, override: str | None
) -> StreamingResponse:
    """The event is committed before the first byte leaves."""
    override = (override or "").strip() or None
    with context.transaction() as tx:
        job, approval = clear_download(tx, caller, id, override)
        release = Release.of(tx, job)
    format = format or job.formats[0]
    if format not in job.formats:
        raise InputError("unknown_format", f"`format` must be one of {', '.join(job.formats)}.")
    content = release.file(context.storage, format)
    with context.transaction() as tx:
        details = {"format": format, "verdict": job.verdict, "override": override}
        record(
            tx, caller, "release.downloaded", job, **details, approval_id=approval and approval.id
        )
    return StreamingResponse(
        content,
        media_type=MEDIA_TYPES[format],
        headers={"Content-Disposition": f'attachment; filename="synthetic-{job.id}.{format}"'},
    )
