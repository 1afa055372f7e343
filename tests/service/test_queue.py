"""The queue's promises, on both databases."""

from concurrent.futures import ThreadPoolExecutor

from sqlalchemy import update

from synthgate.engine.tables.source import ReadOptions
from synthgate.service.datasets.deletion import delete_dataset
from synthgate.service.datasets.service import correct_dataset
from synthgate.service.jobs.models import Job
from synthgate.service.tasks import service as tasks
from synthgate.service.tasks.models import Task
from tests.service.stores import add_dataset, add_job, claim, do_next


def enqueue(store, *subjects, lane="small_jobs"):
    with store.transaction() as tx:
        for subject in subjects:
            tasks.enqueue(tx, subject, lane)


def test_racing_workers_never_claim_the_same_task(store):
    subjects = [f"job_{n}" for n in range(60)]
    enqueue(store, *subjects)
    with ThreadPoolExecutor(6) as pool:
        drained = pool.map(lambda _: list(iter(lambda: claim(store), None)), range(6))
    assert sorted(held.subject_id for claims in drained for held in claims) == sorted(subjects)


def test_an_attempt_whose_lease_was_taken_over_can_write_nothing(store):
    enqueue(store, "job_1")
    first = claim(store)
    assert claim(store, take_over=True) is None
    with store.transaction() as tx:
        tx.execute(update(Task).values(lease_ends=tx.clock - 1))
    assert claim(store, take_over=False) is None
    second = claim(store, take_over=True)
    assert (first.attempt, second.attempt) == (1, 2)
    with store.transaction() as tx:
        assert not tasks.renew(tx, first, 0.5, "late")
        assert not tasks.release(tx, first, charge=True)
        assert not tasks.finish(tx, first)
        assert tasks.finish(tx, second)
        assert not tasks.finish(tx, second)


def test_a_shutdown_is_not_counted_as_an_attempt(store):
    enqueue(store, "job_1")
    for charge, attempt in [(False, 1), (True, 1), (True, 2)]:
        held = claim(store)
        assert held.attempt == attempt
        with store.transaction() as tx:
            assert tasks.release(tx, held, charge=charge)


def test_small_and_large_jobs_have_separate_lanes(store, admin):
    dataset = add_dataset(store, admin)
    large = add_job(store, admin, dataset, synthesis={"rows": 1_000_000})
    small = add_job(store, admin, dataset)
    assert claim(store, ["small_jobs"]).subject_id == small
    assert claim(store, ["large_jobs"]).subject_id == large


def test_a_queued_job_keeps_the_reading_that_it_was_submitted_with(store, admin):
    dataset = add_dataset(store, admin)
    id = add_job(store, admin, dataset)
    with store.transaction() as tx:
        correct_dataset(tx, admin, dataset, ReadOptions(footer_rows=5))
    do_next(store, ["small_reads"])
    result = do_next(store)
    with store.transaction() as tx:
        job = tx.get_one(Job, id)
        assert job.result(tx).model_dump() == result.model_dump()
        assert (job.dataset.rows, job.result(tx).sizes.release_rows) == (55, 60)


def test_deleting_any_input_cancels_the_jobs_that_need_it(store, admin):
    real, holdout = add_dataset(store, admin), add_dataset(store, admin)
    id = add_job(store, admin, real, holdout_dataset_id=holdout)
    held = claim(store)
    with store.transaction() as tx:
        delete_dataset(tx, admin, holdout)
    with store.transaction() as tx:
        assert tx.get_one(Job, id).status == "cancelled"
        assert not tasks.finish(tx, held)
