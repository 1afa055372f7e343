"""The task of hashing a release in every format. See `tasks.service.Work`.

A large workbook takes minutes and gigabytes to write. So a worker does it, and only once a
certificate is wanted: neither the job nor the API process pays for it.
"""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from synthgate.engine.frozen import Frozen
from synthgate.engine.progress import Progress
from synthgate.errors import LimitError
from synthgate.service.audit.service import record
from synthgate.service.certificates.models import ReleaseHashes
from synthgate.service.context import Transaction
from synthgate.service.jobs.models import Job
from synthgate.service.jobs.releases import Release
from synthgate.service.problems import Failure
from synthgate.service.storage import Storage
from synthgate.service.tasks.service import Claim, enqueue, unfinished

PREFIX = "hashes_"
SMALL_ROWS = 50_000


class Hashes(Frozen):
    sha256: dict[str, str]


def hashes_of(tx: Transaction, job: Job) -> Hashes | None:
    """If there are none yet, a worker is asked for them."""
    key, subject_id = job.key(tx), PREFIX + job.id
    going = unfinished(tx, [subject_id])  # first, as the task ends by storing them
    if stored := tx.get(ReleaseHashes, job.id):
        return key.unseal(f"{job.id}/hashes", stored.sealed, Hashes)
    if not going:
        small = job.result(tx).sizes.release_rows <= SMALL_ROWS
        enqueue(tx, subject_id, "small_reads" if small else "large_reads")
    return None


def begin(tx: Transaction, claim: Claim) -> Callable[..., Any]:
    job = _job(tx, claim)
    return partial(_hash_files, Release.of(tx, job), job.formats)


def _hash_files(
    release: Release, formats: list[str], storage: Storage, progress: Progress
) -> Hashes:
    found = {}
    for format in formats:
        with suppress(LimitError):  # nobody can download it in a format that it is too large for
            digest = hashlib.sha256()
            for chunk in release.file(storage, format):
                digest.update(chunk)
            found[format] = digest.hexdigest()
    return Hashes(sha256=found)


def succeed(tx: Transaction, claim: Claim, output: Hashes) -> None:
    job = _job(tx, claim)
    tx.add(ReleaseHashes(job_id=job.id, sealed=job.key(tx).seal(f"{job.id}/hashes", output)))


def fail(tx: Transaction, claim: Claim, failure: Failure) -> None:
    record(tx, None, "certificate.failed", _job(tx, claim), code=failure.code)


def requeue(tx: Transaction, claim: Claim) -> None:
    """Nothing shows whether a worker holds it."""


def _job(tx: Transaction, claim: Claim) -> Job:
    return tx.get_one(Job, claim.subject_id.removeprefix(PREFIX))
