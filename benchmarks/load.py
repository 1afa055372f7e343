"""The service under load, on Postgres, Redis and Celery workers of one thread each.

python -m benchmarks.load [--jobs 1000] [--waiting 200] [--seconds 20]
"""

import argparse
import time
from concurrent.futures import ThreadPoolExecutor
from statistics import median, quantiles
from tempfile import TemporaryDirectory

from sqlalchemy import func, select

from synthgate.service.audit.models import AuditEvent
from tests.service.deployment import ADMIN_KEY, Api, Deployment, cohort_csv, expect
from tests.service.servers import Postgres, Redis, until

ROWS = 200


def timed(action, times, pause=0.0):
    seconds = []
    for _ in range(times):
        start = time.perf_counter()
        action()
        seconds.append(time.perf_counter() - start)
        time.sleep(pause)
    return seconds


def read_latencies(api, job, dataset):
    """By route: the median and the 95th percentile, in milliseconds."""
    paths = {
        "a job with its result": f"/v1/jobs/{job['id']}",
        "a dataset": f"/v1/datasets/{dataset['id']}",
        "a page of jobs": "/v1/jobs?limit=10",
    }
    samples = {
        name: timed(lambda path=path: api.get(path).raise_for_status(), 100, pause=0.01)
        for name, path in paths.items()
    }
    return {name: (1e3 * median(s), 1e3 * quantiles(s, n=20)[-1]) for name, s in samples.items()}


def successes(service):
    """How many were recorded, and for how many jobs."""
    counts = select(func.count(), func.count(AuditEvent.subject_id.distinct()))
    with service.context.transaction() as tx:
        return tuple(tx.execute(counts.where(AuditEvent.action == "job.succeeded")).one())


def jobs_a_second(service, seconds):
    before, _ = successes(service)
    time.sleep(seconds)
    after, _ = successes(service)
    assert service.api.get("/v1/jobs?status=queued").json()["items"], "too few jobs for --seconds"
    return (after - before) / seconds


def start_worker(service):
    ready = len(service.events("worker ready"))
    service.start_worker()
    until(lambda: len(service.events("worker ready")) > ready, "a worker")


def wait_for(url, job):
    with Api(url, ADMIN_KEY) as api:
        while job["status"] in ("queued", "running"):
            job = expect(200, api.get(f"/v1/jobs/{job['id']}?wait=300"))
    return job["status"]


def measure(service, jobs, waiting, seconds):
    api = service.api
    real, release = api.upload(cohort_csv(ROWS)), api.upload(cohort_csv(ROWS, seed=1))
    settings, warm = {"synthetic_dataset_id": release["id"]}, []
    walls = timed(lambda: warm.append(api.run(real, **settings)), 11)
    idle = read_latencies(api, warm[0], real)

    service.workers[0].terminate()
    service.workers[0].wait()
    queued = [api.submit(real, seed=seed, **settings) for seed in range(jobs)]
    with ThreadPoolExecutor(waiting) as pool:
        answers = [pool.submit(wait_for, service.url, job) for job in queued[-waiting:]]
        start_worker(service)
        loaded = read_latencies(api, warm[0], real)
        one = jobs_a_second(service, seconds)
        start_worker(service)
        two = jobs_a_second(service, seconds)
        answered = sum(answer.result() == "succeeded" for answer in answers)
    for job in queued[-waiting - 2 :]:
        api.ended(job)
    events, distinct = (count - len(warm) for count in successes(service))

    print("| Read | Idle, ms (median / 95%) | Under load, ms | Ratio of medians |")
    print("| --- | --- | --- | --- |")
    for name, (middle, high) in idle.items():
        busy, busy_high = loaded[name]
        cells = f"{middle:.1f} / {high:.1f} | {busy:.1f} / {busy_high:.1f} | {busy / middle:.1f}"
        print(f"| {name} | {cells} |")
    print("\n| Measure | Value |\n| --- | --- |")
    print(f"| Jobs accepted / succeeded / successes recorded | {jobs} / {distinct} / {events} |")
    print(f"| Waiting clients that got their result | {answered} of {waiting} |")
    print(f"| Jobs a second: one worker / two / ratio | {one:.2f} / {two:.2f} / {two / one:.2f} |")
    print(f"| One idle job of {ROWS} rows, request to result | {1e3 * median(walls):.0f} ms |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=1000)
    parser.add_argument("--waiting", type=int, default=200)
    parser.add_argument("--seconds", type=float, default=20, help="to count jobs for")
    arguments = parser.parse_args()
    with Postgres() as postgres, Redis() as redis, TemporaryDirectory() as folder:
        urls = {"database_url": postgres.url(), "broker_url": redis.url}
        with Deployment(folder, job_threads=1, **urls) as service:
            measure(service, **vars(arguments))


if __name__ == "__main__":
    main()
