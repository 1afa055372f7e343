"""What can be done with a dataset, apart from uploading and deleting it."""

from sqlalchemy import Select

from synthgate.engine.tables.source import ReadOptions
from synthgate.service.audit.service import record
from synthgate.service.auth.caller import Caller, find, visible
from synthgate.service.context import Transaction
from synthgate.service.datasets.models import Dataset, Reading
from synthgate.service.datasets.schemas import DatasetSummary
from synthgate.service.paging import Page, Window, page
from synthgate.service.problems import Conflict, NotFound
from synthgate.service.tasks.service import enqueue

SMALL_BYTES = 20 << 20


def datasets_of(caller: Caller) -> Select[Dataset]:
    return visible(caller, Dataset).where(Dataset.status != "deleted")


def list_datasets(tx: Transaction, caller: Caller, window: Window) -> Page[DatasetSummary]:
    return page(tx, datasets_of(caller), window, DatasetSummary.model_validate)


def get_dataset(tx: Transaction, caller: Caller, id: str) -> Dataset:
    dataset = find(tx, caller, Dataset, id)
    if dataset.status == "deleted":
        raise NotFound("dataset_deleted", f"Dataset {id} has been deleted.")
    return dataset


def hold_dataset(tx: Transaction, caller: Caller, id: str, *, shared: bool = False) -> Dataset:
    """Get a dataset, and keep others from correcting or deleting it until the transaction ends."""
    tx.lock(id, shared=shared)
    return get_dataset(tx, caller, id)


def start_reading(tx: Transaction, dataset: Dataset, reading: Reading) -> None:
    dataset.keep(tx, reading)
    enqueue(tx, dataset.id, "small_reads" if dataset.size <= SMALL_BYTES else "large_reads")


def correct_dataset(tx: Transaction, caller: Caller, id: str, changes: ReadOptions) -> Dataset:
    """Read the file again. Jobs keep the corrections that they were submitted with."""
    dataset = hold_dataset(tx, caller, id)
    if dataset.status == "processing":
        raise Conflict("dataset_processing", "The dataset is being read. Wait, then correct it.")
    was = dataset.reading(tx)
    trying = was.options.corrected(changes)
    start_reading(tx, dataset, Reading(options=was.options, profile=was.profile, trying=trying))
    record(tx, caller, "dataset.corrected", dataset, fields=sorted(changes.model_fields_set))
    return dataset
