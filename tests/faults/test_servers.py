"""Losing Redis, Postgres or the room on a disk loses no job."""

import signal
from contextlib import contextmanager

import kombu.pools
import psutil
import pytest

from synthgate.service.tasks.broker import TASK_NAME, celery_app
from tests.service.deployment import cohort_csv, expect
from tests.service.servers import until

pytestmark = pytest.mark.slow

OUTAGE = "the database is full, busy or out of reach; trying again"


@contextmanager
def no_room(process):
    """Every write to a file fails for this process, as it would on a full disk."""
    before = process.rlimit(psutil.RLIMIT_FSIZE)
    process.rlimit(psutil.RLIMIT_FSIZE, (0, before[1]))
    try:
        yield
    finally:
        process.rlimit(psutil.RLIMIT_FSIZE, before)


def deliveries(cluster):
    """How many messages the Celery workers have taken."""
    kombu.pools.reset()  # this process's connections may be from before a restart
    with celery_app(cluster.redis.url) as app:
        workers = app.control.inspect(timeout=2, limit=1).stats() or {}
    return sum(stats["total"].get(TASK_NAME, 0) for stats in workers.values())


def test_twelve_deliveries_run_a_job_once(cluster):
    before = until(lambda: deliveries(cluster), "the worker to answer")
    job, child, _ = cluster.held_job()
    with celery_app(cluster.redis.url) as app:
        for _ in range(12):
            app.send_task(TASK_NAME)
    until(lambda: deliveries(cluster) >= before + 12, "the deliveries")
    child.resume()
    assert cluster.ended_once(job)["attempts"] == 1


def test_redis_wiped(cluster):
    job, child, _ = cluster.held_job()
    queued = [cluster.api.submit(cluster.small, seed=seed) for seed in range(3)]
    cluster.redis.client.flushall()
    child.resume()
    for each in (job, *queued):
        assert cluster.ended_once(each)["attempts"] == 1


def test_redis_down_at_submission(cluster):
    cluster.redis.stop()
    try:
        cluster.ended_once(cluster.api.submit(cluster.small))
    finally:
        cluster.redis.start()
    before = until(lambda: deliveries(cluster), "the worker to come back to Redis")
    until(lambda: cluster.api.run(cluster.small) and deliveries(cluster) > before, "a message")


def test_redis_frozen_at_submission(cluster):
    cluster.redis.process.send_signal(signal.SIGSTOP)
    try:
        cluster.ended_once(cluster.api.submit(cluster.small))
    finally:
        cluster.redis.process.send_signal(signal.SIGCONT)


def test_postgres_restarts_while_a_job_runs(cluster):
    job, child, _ = cluster.held_job()
    queued = cluster.api.submit(cluster.small)
    cluster.postgres.stop()
    try:
        expect(503, cluster.api.get("/readyz"), "database_failed")
        expect(503, cluster.api.get("/v1/jobs"), "database_failed")
        expect(200, cluster.api.get("/healthz"))
        child.resume()
        until(lambda: len(cluster.events(OUTAGE, job_id=job["id"])) > 4, "the lease to pass")
    finally:
        cluster.postgres.start()
    assert cluster.ended_once(job)["attempts"] == 1
    cluster.ended_once(queued)


def test_an_upload_to_a_full_disk_is_refused_and_leaves_nothing(either):
    def files():
        return {path for path in (either.data_dir / "files").rglob("*") if path.is_file()}

    before = files()
    with no_room(psutil.Process(either.server.pid)):
        expect(503, either.api.post("/v1/datasets", content=cohort_csv()), "storage_failed")
    assert files() <= before
    either.api.upload(cohort_csv())


def test_a_job_that_cannot_store_its_release_fails_clearly(either):
    job, child, _ = either.held_job()
    child.rlimit(psutil.RLIMIT_FSIZE, (0, 0))
    child.resume()
    assert either.ended_once(job, "failed")["error"]["code"] == "storage_failed"


def test_a_full_database_accepts_no_job_and_keeps_a_result_until_there_is_room(alone):
    job, child, worker = alone.held_job()
    with no_room(psutil.Process(alone.server.pid)), no_room(worker):
        refused = alone.api.post("/v1/jobs", json={"dataset_id": alone.small["id"]})
        expect(503, refused, "database_failed")
        child.resume()
        until(lambda: not child.is_running(), "the work to end")
        assert expect(200, alone.api.get(f"/v1/jobs/{job['id']}?wait=2"))["status"] == "running"
    assert alone.ended_once(job)["attempts"] == 1
