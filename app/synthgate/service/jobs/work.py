"""The task of running a job. See `tasks.service.Work`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from synthgate.engine.datasets import as_source, formats, run
from synthgate.engine.inputs import Inputs
from synthgate.engine.progress import Progress
from synthgate.engine.result import Result
from synthgate.engine.tables.source import Limits
from synthgate.service.context import Transaction
from synthgate.service.datasets.models import Dataset
from synthgate.service.datasets.work import Upload
from synthgate.service.db import now
from synthgate.service.jobs.models import Job, Order
from synthgate.service.jobs.service import end_job
from synthgate.service.problems import Failure
from synthgate.service.releases.stored import Release
from synthgate.service.storage import Storage
from synthgate.service.tasks.service import Claim


@dataclass(frozen=True)
class Assessment:
    """The part that runs in the child process, which never touches the database."""

    order: Order
    uploads: dict[str, Upload]
    earlier: list[Release]
    release: Release
    limits: Limits

    def __call__(self, storage: Storage, progress: Progress) -> Result:
        sources = {part: upload.source(storage) for part, upload in self.uploads.items()}
        earlier = tuple(as_source(r.table(storage)) for r in self.earlier)
        inputs, order = Inputs(**sources, earlier=earlier), self.order
        outcome = run(inputs, order.request.spec, order.policy, self.limits, progress)
        del sources, inputs  # the release, once written, can be as large as they are
        progress(0.99, "Storing the release")
        self.release.store(storage, outcome.release, formats(outcome.result)[0])
        return outcome.result


def begin(tx: Transaction, claim: Claim) -> Callable[..., Any]:
    job = tx.get_one(Job, claim.subject_id)
    job.status, job.started_at, job.attempts = "running", now(), job.attempts + 1
    order = job.order(tx)
    uploads = {
        part: Upload.of(tx, tx.get_one(Dataset, id), order.options[part])
        for part, id in order.request.dataset_ids.items()
    }
    earlier_ids = dict.fromkeys(order.request.earlier_job_ids)
    earlier = [Release.of(tx, tx.get_one(Job, id)) for id in earlier_ids]
    release = Release(_folder(job, claim), job.key(tx))
    return Assessment(order, uploads, earlier, release, tx.context.settings.limits)


def succeed(tx: Transaction, claim: Claim, output: Result) -> None:
    job = tx.get_one(Job, claim.subject_id)
    job.sealed_result = job.key(tx).seal(f"{job.id}/result", output)
    job.folder, job.formats = _folder(job, claim), list(formats(output))
    job.verdict, job.method = output.verdict, output.provenance.method
    job.unified_risk, job.utility_score = output.risk.unified.value, output.utility.score
    end_job(tx, None, job, "succeeded", verdict=job.verdict, unified_risk=job.unified_risk)


def fail(tx: Transaction, claim: Claim, failure: Failure) -> None:
    job = tx.get_one(Job, claim.subject_id)
    job.sealed_error = job.key(tx).seal(f"{job.id}/error", failure)
    end_job(tx, None, job, "failed", code=failure.code)


def requeue(tx: Transaction, claim: Claim) -> None:
    tx.get_one(Job, claim.subject_id).status = "queued"


def _folder(job: Job, claim: Claim) -> str:
    """Each attempt has its own, so that a late one cannot overwrite the one that was judged."""
    return f"datasets/{job.dataset_id}/{job.id}-{claim.token}"
