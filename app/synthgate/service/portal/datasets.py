"""Dropping a file, checking how it was read, and deleting it."""

from typing import Any, get_args

from anyio import to_thread
from fastapi import Response

from synthgate.engine.tables.source import ColumnType, ReadOptions
from synthgate.service.datasets import service
from synthgate.service.datasets.deletion import delete_dataset
from synthgate.service.datasets.schemas import DatasetView
from synthgate.service.datasets.upload import upload_dataset
from synthgate.service.jobs.service import list_jobs
from synthgate.service.paging import Paging, Window
from synthgate.service.portal import corrections
from synthgate.service.portal.pages import (
    MISTAKES,
    Analyst,
    Reader,
    Start,
    Visit,
    page_router,
    redirect,
)
from synthgate.service.tasks.waiting import until_ended

router = page_router("/datasets")

COLUMNS_SHOWN, JOBS_SHOWN = 250, 10
PATIENCE_SECONDS = 3
"""Most files are read by then, and their visitor never sees the page that waits."""
ROLES = {
    "identifier": "Names or numbers a person. The release gets made-up values in its place.",
    "quasi_identifier": "Something an outsider could know, such as age, sex or postcode.",
    "sensitive": "Something an outsider must not learn, such as a diagnosis.",
    "other": "None of these. It is still checked for copies.",
}


@router.get("")
def datasets_page(visit: Reader, window: Paging) -> Response:
    with visit.context.transaction() as tx:
        datasets = service.list_datasets(tx, visit.caller, window)
    return visit.show("datasets.html", datasets=datasets, limits=visit.context.settings.limits)


@router.post("")
async def upload(visit: Analyst, filename: str) -> dict[str, str]:
    stored = await upload_dataset(
        visit.context, visit.caller, visit.request, filename, ReadOptions()
    )
    await until_ended(visit.request, stored.id, PATIENCE_SECONDS)
    return {"location": f"/datasets/{stored.id}"}


@router.get("/{dataset_id}")
def dataset_page(visit: Reader, dataset_id: str, start: Start = 0) -> Response:
    return _page(visit, dataset_id, start)


@router.get("/{dataset_id}/progress")
async def reading_progress(visit: Reader, dataset_id: str) -> dict[str, Any]:
    ended = (await to_thread.run_sync(view_of, visit, dataset_id)).status != "processing"
    await until_ended(visit.request, dataset_id, 1)
    return {"ended": ended, "stage": "Working out each column's type and role"}


@router.post("/{dataset_id}")
async def correct(visit: Analyst, dataset_id: str, start: Start = 0) -> Response:
    def save() -> bool:
        changes = corrections.corrections(view_of(visit, dataset_id), visit.form)
        if changes.model_fields_set:
            with visit.context.transaction() as tx:
                service.correct_dataset(tx, visit.caller, dataset_id, changes)
        return bool(changes.model_fields_set)

    try:
        saved = await to_thread.run_sync(save)
    except MISTAKES as mistake:
        return await to_thread.run_sync(_page, visit, dataset_id, start, mistake)
    await until_ended(visit.request, dataset_id, PATIENCE_SECONDS)
    dataset = await to_thread.run_sync(view_of, visit, dataset_id)
    refused = saved and dataset.error
    if "assess" in visit.form and dataset.status == "ready" and not refused:
        return redirect(f"/datasets/{dataset_id}/assess")
    return redirect(f"/datasets/{dataset_id}", start=str(start), saved="yes")


@router.post("/{dataset_id}/delete")
def delete(visit: Analyst, dataset_id: str) -> Response:
    with visit.context.transaction() as tx:
        delete_dataset(tx, visit.caller, dataset_id)
    return redirect("/datasets")


def view_of(visit: Visit, dataset_id: str) -> DatasetView:
    with visit.context.transaction() as tx:
        return DatasetView.of(tx, service.get_dataset(tx, visit.caller, dataset_id))


def _page(visit: Visit, dataset_id: str, start: int, mistake: Exception | None = None) -> Response:
    dataset = view_of(visit, dataset_id)
    with visit.context.transaction() as tx:
        jobs = list_jobs(tx, visit.caller, Window(limit=JOBS_SHOWN), dataset_id)
    return visit.show(
        "dataset.html",
        dataset=dataset,
        jobs=jobs,
        start=start,
        step=COLUMNS_SHOWN,
        roles=ROLES,
        types=get_args(ColumnType),
        corrections=corrections,
        **visit.complaint(mistake),
    )
