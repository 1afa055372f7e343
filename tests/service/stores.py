"""Filling a store through the service's own functions, with this process as the worker."""

import asyncio
from typing import get_args

from fastapi import Request

from synthgate.engine.progress import silent
from synthgate.engine.tables.source import ReadOptions
from synthgate.errors import SynthgateError
from synthgate.service.datasets.upload import upload_dataset
from synthgate.service.jobs.request import JobRequest
from synthgate.service.jobs.service import submit_job
from synthgate.service.problems import Failure
from synthgate.service.tasks import service as tasks
from synthgate.service.tasks.models import Lane
from synthgate_workers.attempt import WORK
from tests.service.deployment import cohort_csv

LANES = get_args(Lane)


def claim(store, lanes=LANES, take_over=False):
    with store.transaction() as tx:
        return tasks.claim_next(tx, lanes, take_over=take_over)


def do_next(store, lanes=LANES):
    """The output of the next task, or None if there is none."""
    if (held := claim(store, lanes)) is None:
        return None
    work = WORK[held.kind]
    try:
        with store.transaction() as tx:
            perform = work.begin(tx, held)
        output, end = perform(store.storage, silent), work.succeed
    except SynthgateError as error:
        output, end = Failure.of(error), work.fail
    with store.transaction() as tx:
        assert tasks.finish(tx, held)
        end(tx, held, output)
    return output


def do_all(store, lanes=LANES):
    while do_next(store, lanes):
        pass


def add_dataset(store, caller, content=None):
    """The id of a dataset that has been read."""

    async def receive():
        return {"type": "http.request", "body": content or cohort_csv(60)}

    request = Request({"type": "http", "headers": []}, receive)
    dataset = asyncio.run(upload_dataset(store, caller, request, "data.csv", ReadOptions()))
    do_next(store, ["small_reads"])
    return dataset.id


def add_job(store, caller, dataset_id, **settings):
    """The id of a queued job."""
    with store.transaction() as tx:
        return submit_job(tx, caller, JobRequest(dataset_id=dataset_id, **settings)).id
