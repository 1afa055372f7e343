"""What workers do besides jobs: deadlines, retention and tidying."""

import os
from datetime import timedelta
from threading import Event
from types import SimpleNamespace

from synthgate.engine.tables.source import ReadOptions
from synthgate.service.datasets.deletion import apply_retention, delete_dataset, remove_strays
from synthgate.service.datasets.models import Dataset
from synthgate.service.datasets.service import correct_dataset
from synthgate.service.jobs.models import Job
from synthgate_workers.attempt import Attempt
from synthgate_workers.processes import Processes
from synthgate_workers.worker import Worker
from tests.service.stores import add_dataset, add_job, claim, do_next


def test_a_job_past_its_deadline_is_stopped(store, admin, monkeypatch):
    id = add_job(store, admin, add_dataset(store, admin))
    store.settings = store.settings.model_copy(update={"job_seconds": 0.001})
    monkeypatch.setattr(os, "environ", dict(os.environ))
    Attempt(store, Processes(store.settings), Event(), claim(store)).run()
    with store.transaction() as tx:
        job = tx.get_one(Job, id)
        assert (job.status, job.error(tx).code) == ("failed", "deadline_exceeded")


def test_while_kernels_compile_files_are_read_and_jobs_wait(store, admin):
    dataset = add_dataset(store, admin)
    add_job(store, admin, dataset)
    with store.transaction() as tx:
        correct_dataset(tx, admin, dataset, ReadOptions())
    processes = SimpleNamespace(warm=Event(), compiling=False)
    worker = Worker(store, processes)
    assert worker._claim() is None
    processes.compiling = True
    assert (worker._claim().kind, worker._claim()) == ("ds", None)
    processes.warm.set()
    assert worker._claim().kind == "job"


def test_retention_destroys_old_datasets_and_their_keys(store, admin):
    old, young = add_dataset(store, admin), add_dataset(store, admin)
    with store.transaction() as tx:
        dataset = tx.get_one(Dataset, old)
        dataset.created_at -= timedelta(31)
        wrapped_key = dataset.wrapped_key
    apply_retention(store)
    assert store.storage.exists(f"datasets/{old}/upload")

    store.settings = store.settings.model_copy(update={"retention_days": 30})
    apply_retention(store)
    assert list(store.storage.files("datasets")) == [f"datasets/{young}/upload"]
    with store.transaction() as tx:
        assert tx.get_one(Dataset, old).wrapped_key is None
    assert not [f for f in store.settings.data_dir.glob("*.db*") if wrapped_key in f.read_bytes()]


def test_only_files_that_the_records_disown_are_removed(store, admin):
    dataset, deleted = add_dataset(store, admin), add_dataset(store, admin)
    ended, running = add_job(store, admin, dataset), add_job(store, admin, dataset)
    do_next(store)
    with store.transaction() as tx:
        delete_dataset(tx, admin, deleted)
    for path in (f"{dataset}/{running}-now/release", "ds_of_another_database/upload"):
        store.storage.put_encrypted(f"datasets/{path}", b".")
    kept = set(store.storage.files())
    for stray in (f"{dataset}/{ended}-lost/release", f"{deleted}/upload"):
        store.storage.put_encrypted(f"datasets/{stray}", b".")
    files = store.settings.data_dir / "files"
    (files / f"datasets/{deleted}/upload#1").write_bytes(b"half a file")
    for file in files.rglob("*"):
        os.utime(file, (0, 0))
    (arriving := files / f"datasets/{dataset}/upload#1").write_bytes(b"half a file")
    remove_strays(store)
    assert set(store.storage.files()) == kept
    assert arriving.exists()
    assert not (files / "datasets" / deleted).exists()
