"""The task of writing a release in one format, and hashing it. See `tasks.service.Work`.

That takes the whole table into memory. So a worker does it, under its cap, and only once a download
or a certificate wants it: neither the job nor the API process pays for it.
"""

import hashlib
from collections.abc import Callable
from datetime import timedelta
from functools import partial
from typing import Any

from synthgate.engine.progress import Progress
from synthgate.service.context import Transaction
from synthgate.service.db import now
from synthgate.service.jobs.models import Job
from synthgate.service.problems import Failure
from synthgate.service.releases.models import ReleaseFile, Written
from synthgate.service.releases.stored import Release
from synthgate.service.storage import Storage
from synthgate.service.tasks.service import SMALL_CELLS, Claim, enqueue, unfinished

FAILURE_STANDS = timedelta(minutes=1)
"""Long enough for callers who poll to learn of it. The next to ask causes another try."""
TOO_LARGE = ("limit_xlsx", "out_of_memory", "deadline_exceeded", "crashed")


def subject_id(job: Job, format: str) -> str:
    return f"file_{job.id}.{format}"


def written(tx: Transaction, job: Job, format: str, *, optional: bool = False) -> Written | None:
    """None while a worker has yet to write it, which this asks for.

    An `optional` file that was too large is not tried again. Two of them would take turns for
    ever, each failure lapsing while the other file was tried.
    """
    key, subject = job.key(tx), subject_id(job, format)
    tx.lock(subject)
    if unfinished(tx, [subject]):  # asked first, as the task ends by storing the row
        return None
    if row := tx.get(ReleaseFile, (job.id, format)):
        last = key.unseal(subject, row.sealed, Written)
        given_up = optional and last.failure and last.failure.code in TOO_LARGE
        if last.sha256 or given_up or now() - last.at < FAILURE_STANDS:
            return last
    profile = job.dataset.reading(tx).profile
    cells = job.result(tx).sizes.release_rows * len(profile.columns if profile else ())
    enqueue(tx, subject, "small_reads" if 0 < cells <= SMALL_CELLS else "large_reads")
    return None


def begin(tx: Transaction, claim: Claim) -> Callable[..., Any]:
    job, format = _wanted(tx, claim)
    return partial(_write, Release.of(tx, job), format)


def _write(release: Release, format: str, storage: Storage, progress: Progress) -> Written:
    """A file is written once and kept, so that its hash outlasts any change of library."""
    if not storage.exists(release.path(format)):
        release.write(storage, release.table(storage), format)
    digest = hashlib.sha256()
    for chunk in storage.open(release.path(format), release.key).chunks:
        digest.update(chunk)
    return Written(at=now(), sha256=digest.hexdigest())


def succeed(tx: Transaction, claim: Claim, output: Written) -> None:
    job, format = _wanted(tx, claim)
    if job.erased_at:  # the file may have landed after the deletion had cleared its folder
        tx.afterwards.append(partial(_remove_files, tx.context.storage, job))
    else:
        sealed = job.key(tx).seal(claim.subject_id, output)
        tx.merge(ReleaseFile(job_id=job.id, format=format, sealed=sealed))


def fail(tx: Transaction, claim: Claim, failure: Failure) -> None:
    succeed(tx, claim, Written(at=now(), failure=failure))


def requeue(tx: Transaction, claim: Claim) -> None:
    """Nothing shows whether a worker holds it."""


def _remove_files(storage: Storage, job: Job) -> None:
    for path in list(storage.files(f"datasets/{job.dataset_id}")):
        if f"/{job.id}-" in path:
            storage.delete(path)


def _wanted(tx: Transaction, claim: Claim) -> tuple[Job, str]:
    job_id, _, format = claim.subject_id.removeprefix("file_").partition(".")
    return tx.get_one(Job, job_id), format
