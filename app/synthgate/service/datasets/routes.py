from typing import Annotated, Any

from fastapi import APIRouter, Body, Depends, Query, Request, Response
from pydantic import ValidationError

from synthgate.engine.tables.source import ReadOptions
from synthgate.errors import InputError, explain
from synthgate.service.auth.caller import Caller
from synthgate.service.auth.dependencies import Analyst, Reader
from synthgate.service.context import AppContext, Transaction
from synthgate.service.datasets import deletion, service
from synthgate.service.datasets.schemas import DatasetSummary, DatasetView
from synthgate.service.datasets.upload import upload_dataset
from synthgate.service.paging import Page, Paging
from synthgate.service.problems import documented, problem
from synthgate.service.tasks.waiting import Wait, until_ended

router = APIRouter(prefix="/datasets", tags=["datasets"])

STILL_READING: dict[int | str, Any] = {
    202: {"model": DatasetView, "description": "Still being read"}
}
BINARY = {"type": "string", "format": "binary"}
FORM = {"type": "object", "properties": {"file": BINARY}, "required": ["file"]}
FILE = {"application/octet-stream": {"schema": BINARY}, "multipart/form-data": {"schema": FORM}}
CORRECTION = {"date_format": "%d/%m/%Y", "columns": {"postcode": {"role": "quasi_identifier"}}}


async def _corrections(
    encoding: str | None = None,
    delimiter: str | None = None,
    header_row: int | None = None,
    footer_rows: int | None = None,
    sheet: str | None = None,
    decimal_mark: str | None = None,
    date_format: str | None = None,
    missing: Annotated[list[str] | None, Query()] = None,
    person_id: str | None = None,
    options: Annotated[
        str, Query(description="Any corrections as JSON, as in the body of a PATCH.")
    ] = "{}",
) -> ReadOptions:
    given = {name: v for name, v in locals().items() if v is not None and name != "options"}
    try:
        return ReadOptions.model_validate_json(options).corrected(ReadOptions(**given))
    except ValidationError as error:
        raise InputError("invalid_request", explain(error.errors())) from None


@router.post(
    "",
    status_code=201,
    response_model=DatasetView,
    responses=STILL_READING | documented(404),
    openapi_extra={"requestBody": {"required": True, "content": FILE}},
)
async def create_dataset(
    context: AppContext,
    caller: Analyst,
    request: Request,
    options: Annotated[ReadOptions, Depends(_corrections)],
    filename: Annotated[str | None, Query(examples=["patients.csv"])] = None,
    wait: Wait = 30,
) -> Response:
    """Upload a file. It is encrypted as it arrives, then read and profiled by a worker."""
    dataset = await upload_dataset(context, caller, request, filename, options)
    await until_ended(request, dataset.id, wait)
    return await context.run(_outcome, caller, dataset.id, 201)


@router.get("")
def list_datasets(context: AppContext, caller: Reader, window: Paging) -> Page[DatasetSummary]:
    """The project's datasets, newest first."""
    with context.transaction() as tx:
        return service.list_datasets(tx, caller, window)


@router.get("/{dataset_id}", responses=documented(404))
async def read_dataset(
    context: AppContext, caller: Reader, request: Request, dataset_id: str, wait: Wait = 0
) -> DatasetView:
    """A dataset's columns, suggested roles and guesses. No route returns its rows."""
    view = await context.run(_view, caller, dataset_id)
    if view.status != "processing" or not wait:
        return view
    await until_ended(request, dataset_id, wait)
    return await context.run(_view, caller, dataset_id)


@router.patch(
    "/{dataset_id}", response_model=DatasetView, responses=STILL_READING | documented(404, 409)
)
async def correct_dataset(
    context: AppContext,
    caller: Analyst,
    request: Request,
    dataset_id: str,
    changes: Annotated[ReadOptions, Body(examples=[CORRECTION])],
    wait: Wait = 30,
) -> Response:
    """Correct guesses; `null` restores one. Jobs already submitted keep the reading they had."""
    await context.run(service.correct_dataset, caller, dataset_id, changes)
    await until_ended(request, dataset_id, wait)
    return await context.run(_outcome, caller, dataset_id, 200)


@router.delete("/{dataset_id}", status_code=204, responses=documented(404))
def delete_dataset(context: AppContext, caller: Analyst, dataset_id: str) -> None:
    """Destroy the file and its jobs' results and tables. Verdicts and the audit trail stay."""
    with context.transaction() as tx:
        deletion.delete_dataset(tx, caller, dataset_id)


def _view(tx: Transaction, caller: Caller, id: str) -> DatasetView:
    return DatasetView.of(tx, service.get_dataset(tx, caller, id))


def _outcome(tx: Transaction, caller: Caller, id: str, status_if_ready: int) -> Response:
    view = _view(tx, caller, id)
    if view.error:
        return problem(422, view.error, dataset_id=id)
    status = 202 if view.status == "processing" else status_if_ready
    return Response(view.model_dump_json(), status, media_type="application/json")
