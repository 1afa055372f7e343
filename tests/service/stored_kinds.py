"""The kinds of thing that the service can store, read from its source, and those in one store."""

import re
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import get_args
from unittest.mock import patch

from pydantic import BaseModel
from sqlalchemy import select

import synthgate.service
import synthgate_workers
from synthgate.engine.datasets import MEDIA_TYPES
from synthgate.engine.result import Result
from synthgate.engine.synthesis.protocol import Kind
from synthgate.engine.synthesis.registry import METHODS
from synthgate.service.approvals.models import Approval, Decision
from synthgate.service.auth.caller import Role
from synthgate.service.auth.models import ApiKey
from synthgate.service.datasets.models import Dataset, DatasetStatus, Reading
from synthgate.service.encryption import DataKey
from synthgate.service.jobs.models import Job, JobStatus, Order
from synthgate.service.jobs.request import JobRequest
from synthgate.service.releases.models import ReleaseFile, Written
from synthgate.service.releases.work import subject_id
from synthgate.service.storage import Storage
from synthgate.service.tasks.models import Task
from synthgate.service.webhooks.models import Delivery
from synthgate.service.webhooks.schemas import DeliveryView
from synthgate_workers.attempt import WORK

STATES = {
    Dataset.status: get_args(DatasetStatus),
    Job.status: get_args(JobStatus),
    Job.verdict: get_args(Result.model_fields["verdict"].annotation),
    Approval.state: ("pending", *get_args(Decision)),
    Delivery.status: get_args(DeliveryView.model_fields["status"].annotation),
    ApiKey.role: get_args(Role),
    ReleaseFile.format: tuple(MEDIA_TYPES),
}
# Each field of these must have a value somewhere. Of the models within them, one of each will do.
WHOLE = (Reading, Order, JobRequest, Result, Written)
WRITERS = {Storage: ("write", "write_stream", "put_encrypted"), DataKey: ("seal",)}
WRITING = re.compile(r"storage\.(write|write_stream|put_encrypted)\(|\.seal\(")


def possible_rows():
    states = {f"{column} {state}" for column, states in STATES.items() for state in states}
    return states | {f"task {kind}" for kind in WORK} | {f"{k} method" for k in get_args(Kind)}


def rows_in(tx):
    states = {f"{column} {state}" for column in STATES for state in tx.scalars(select(column))}
    tasks = {f"task {id.partition('_')[0]}" for id in tx.scalars(select(Task.subject_id))}
    made = select(Job.method).where(Job.status == "succeeded", Job.method.is_not(None))
    return states | tasks | {f"{METHODS[name].kind} method" for name in tx.scalars(made)}


def possible_shapes(annotations=WHOLE):
    """Every model that a sealed document can hold."""
    shapes = set()
    for annotation in annotations:
        if isinstance(annotation, type) and issubclass(annotation, BaseModel):
            fields = annotation.model_fields
            shapes |= {annotation} | possible_shapes(field.annotation for field in fields.values())
            shapes |= {(annotation, name) for name in fields if annotation in WHOLE}
        shapes |= possible_shapes(get_args(annotation))
    return shapes


def shapes_in(value):
    if isinstance(value, BaseModel):
        fields = {(type(value), name) for name, held in value if held not in (None, (), {})}
        return {type(value)} | fields | shapes_in(dict(value))
    if isinstance(value, dict):
        return shapes_in(list(value.values()))
    return set().union(*map(shapes_in, value)) if isinstance(value, list | tuple) else set()


def documents_in(tx):
    for dataset in tx.scalars(select(Dataset).filter_by(deleted_at=None)):
        yield dataset.reading(tx)
    for job in tx.scalars(select(Job).filter_by(erased_at=None)):
        yield from (job.order(tx), job.error(tx), job.verdict and job.result(tx))
        for file in tx.scalars(select(ReleaseFile).filter_by(job_id=job.id)):
            yield job.key(tx).unseal(subject_id(job, file.format), file.sealed, Written)


def is_private(document):
    return isinstance(document, Result) and document.synthesis and document.synthesis.epsilon


def possible_writes():
    """Every line that writes a file or seals a document."""
    return {
        (str(path), number)
        for package in (synthgate.service, synthgate_workers)
        for path in Path(package.__file__).parent.rglob("*.py")
        for number, line in enumerate(path.read_text().splitlines(), 1)
        if WRITING.search(line)
    }


@contextmanager
def watching_writes():
    """The set of those lines that have run within the block."""
    lines = set()

    def watched(writer):
        def write(*arguments):
            caller = sys._getframe(1)
            lines.add((caller.f_code.co_filename, caller.f_lineno))
            return writer(*arguments)

        return write

    with ExitStack() as stack:
        for owner, names in WRITERS.items():
            for name in names:
                stack.enter_context(patch.object(owner, name, watched(getattr(owner, name))))
        yield lines
