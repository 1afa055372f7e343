"""Prometheus metrics. Those of the queue come from the database, so they cover every worker."""

from collections.abc import Iterator

from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.process_collector import ProcessCollector
from prometheus_client.registry import Collector
from sqlalchemy import func, select

from synthgate.service.auth.dependencies import Reader
from synthgate.service.context import Context
from synthgate.service.db import now
from synthgate.service.jobs.models import Job
from synthgate.service.problems import documented
from synthgate.service.tasks.models import Task

router = APIRouter(tags=["operations"])


class Metrics(Collector):
    def __init__(self, context: Context) -> None:
        self.context = context
        self.registry = CollectorRegistry()
        self.registry.register(self)
        ProcessCollector(registry=self.registry)
        self.durations = Histogram(
            "synthgate_request_seconds",
            "Time to answer a request.",
            ["method", "route", "status"],
            registry=self.registry,
        )

    def collect(self) -> Iterator[GaugeMetricFamily]:
        jobs = GaugeMetricFamily("synthgate_jobs", "Stored jobs.", labels=["status", "verdict"])
        tasks = GaugeMetricFamily("synthgate_tasks", "Unfinished work.", labels=["lane", "state"])
        ages = GaugeMetricFamily(
            "synthgate_oldest_task_seconds", "Age of the oldest task.", labels=["lane", "state"]
        )
        by_job, by_task = (Job.status, Job.verdict), (Task.lane, Task.token.is_not(None))
        with self.context.transaction() as tx:
            for status, verdict, count in tx.execute(
                select(*by_job, func.count()).group_by(*by_job)
            ):
                jobs.add_metric([status, verdict or "none"], count)
            for lane, held, count, oldest in tx.execute(
                select(*by_task, func.count(), func.min(Task.created_at)).group_by(*by_task)
            ):
                labels = [lane, "running" if held else "queued"]
                tasks.add_metric(labels, count)
                ages.add_metric(labels, (now() - oldest).total_seconds())
        yield from (jobs, tasks, ages)


@router.get(
    "/metrics",
    response_class=Response,
    responses={200: {"content": {"text/plain": {}}}, **documented(401)},
)
def read_metrics(request: Request, _: Reader) -> Response:
    """Counts and timings for Prometheus. They cover every project, so recipients get none."""
    registry = request.app.state.metrics.registry
    return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)
