"""Losing a process loses no job."""

import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil
import pytest

from tests.service.deployment import expect
from tests.service.servers import PATIENCE, until

pytestmark = pytest.mark.slow


def gone(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == "zombie"
    return True


def test_a_killed_job_is_run_again(either):
    job, child, _ = either.held_job()
    child.kill()
    assert either.ended_once(job)["attempts"] == 2


def test_a_job_that_is_killed_three_times_fails_clearly(either):
    job = either.api.submit(either.larger, synthesis={"rows": 100_000})
    for attempt in (1, 2, 3):
        either.child(job, attempt).kill()
    job = either.ended_once(job, "failed")
    assert (job["error"]["code"], job["attempts"]) == ("crashed", 3)


def test_cancelling_stops_the_process(either):
    job, child, _ = either.held_job()
    expect(200, either.api.post(f"/v1/jobs/{job['id']}/cancel"))
    until(lambda: gone(child), "the child to be killed")
    either.ended_once(job, "cancelled")


def test_a_job_that_exhausts_memory_fails_alone(either):
    job = either.api.submit(either.larger, synthesis={"method": "trees", "rows": 10_000_000})
    job = either.ended_once(job, "failed")
    assert (job["error"]["code"], job["attempts"]) == ("out_of_memory", 1)
    either.ended_once(either.api.submit(either.small))


def test_a_small_job_does_not_wait_behind_a_long_one(either):
    long = either.api.submit(either.larger, synthesis={"rows": 100_000})
    assert either.child(long)
    either.ended_once(either.api.submit(either.small))
    assert expect(200, either.api.get(f"/v1/jobs/{long['id']}"))["status"] == "running"
    expect(200, either.api.post(f"/v1/jobs/{long['id']}/cancel"))


def test_a_killed_worker_leaves_no_orphan_and_its_job_is_taken_over(either):
    job, child, worker = either.held_job()
    worker.kill()
    child.resume()
    until(lambda: gone(child), "the orphan to stop itself")
    if either.workers:  # the embedded server starts its own
        either.start_worker()
    assert either.ended_once(job)["attempts"] == 2


def test_a_frozen_worker_is_replaced_and_cannot_write_when_it_thaws(cluster):
    job, child, worker = cluster.held_job()
    worker.suspend()
    child.resume()
    second = cluster.start_worker()
    try:
        judged = cluster.ended_once(job)
    finally:
        worker.resume()
    until(lambda: cluster.events("task ended", job_id=job["id"], stored=False), "the late attempt")
    assert cluster.ended_once(job) == judged
    second.terminate()
    assert second.wait(PATIENCE) == 0


def test_a_frozen_embedded_worker_blocks_no_request(alone):
    job, child, worker = alone.held_job()
    worker.suspend()
    try:
        assert expect(200, alone.api.get(f"/v1/jobs/{job['id']}?wait=4"))["status"] == "running"
    finally:
        worker.resume()
        child.resume()
    alone.ended_once(job)


def test_a_stopped_worker_hands_its_job_back(cluster):
    job, child, worker = cluster.held_job()
    worker.terminate()
    until(lambda: gone(worker) and gone(child), "the worker to stop")
    assert cluster.events("task ended", job_id=job["id"], outcome="shutdown", stored=True)
    assert expect(200, cluster.api.get(f"/v1/jobs/{job['id']}"))["status"] == "queued"
    cluster.start_worker()
    cluster.ended_once(job)


def test_jobs_survive_a_killed_api(either):
    job, child, _ = either.held_job()
    queued = either.api.submit(either.small)
    either.server.kill()
    either.server.wait()
    with suppress(psutil.NoSuchProcess):
        child.resume()
    either.start_server()
    either.ended_once(job)
    either.ended_once(queued)


def test_a_stopped_service_answers_its_waiting_callers_and_resumes(alone):
    job, child, worker = alone.held_job()
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(alone.api.get, f"/v1/jobs/{job['id']}?wait=600")
        assert expect(200, alone.api.get(f"/v1/jobs/{job['id']}?wait=2"))["status"] == "running"
        alone.server.send_signal(signal.SIGTERM)
        assert expect(200, waiting.result())["status"] == "running"
    assert alone.server.wait(PATIENCE) == 0
    assert gone(worker)
    assert gone(child)
    alone.start_server()
    alone.ended_once(job)
