"""Deployments that tests may break, with servers of their own and short leases."""

import signal
from contextlib import ExitStack

import psutil
import pytest

from tests.service.deployment import Deployment, cohort_csv
from tests.service.servers import Postgres, Redis, until

ENDINGS = ["job.succeeded", "job.failed", "job.cancelled"]


class Breakable(Deployment):
    def __enter__(self):
        super().__enter__()
        self.small = self.api.upload(cohort_csv(100))
        self.larger = self.api.upload(cohort_csv(4000))
        return self

    def child(self, job, attempt=1):
        """The process of one attempt at a job, frozen; or None if it had already ended."""
        labels = {"job_id": job["id"], "attempt": attempt}
        # Look often: a child that is frozen late may have stored its release already.
        line = until(
            lambda: self.events("task started", **labels), "the attempt", longest_pause=0.03
        )[-1]
        try:
            child = psutil.Process(line["pid"])
            child.send_signal(signal.SIGSTOP)
            until(lambda: child.status() in ("stopped", "zombie"), "the child to stop")
            still_running = self.api.get(f"/v1/jobs/{job['id']}").json()["status"] == "running"
            return child if still_running and child.status() == "stopped" else None
        except psutil.NoSuchProcess:
            return None

    def held_job(self):
        """A running job, its child (frozen, so that it outlasts the fault) and its worker."""
        for _ in range(5):
            job = self.api.submit(self.larger)
            if child := self.child(job):
                return job, child, child.parent().parent()
        raise AssertionError("no job lasted long enough to be caught")

    def ended_once(self, job, status="succeeded"):
        job = self.api.ended(job)
        assert job["status"] == status, job["error"]
        assert [action for action in self.actions(job) if action in ENDINGS] == [f"job.{status}"]
        if status == "succeeded":
            rows = job["result"]["sizes"]["release_rows"]
            assert self.api.download(job).count(b"\n") == rows + 1
        return job


def breakable(folders, stack, **settings):
    folder = folders.mktemp("faults")
    return stack.enter_context(Breakable(folder, lease_seconds=3, job_memory_mb=800, **settings))


@pytest.fixture(scope="session")
def alone(tmp_path_factory):
    with ExitStack() as stack:
        yield breakable(tmp_path_factory, stack)


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    with ExitStack() as stack:
        postgres, redis = stack.enter_context(Postgres()), stack.enter_context(Redis())
        deployment = breakable(
            tmp_path_factory, stack, database_url=postgres.url(), broker_url=redis.url
        )
        deployment.postgres, deployment.redis = postgres, redis
        yield deployment


@pytest.fixture(params=["alone", "cluster"])
def either(request):
    return request.getfixturevalue(request.param)
