"""Prometheus metrics. Those of the queue come from the database, so they cover every worker."""

from dataclasses import dataclass

from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.process_collector import ProcessCollector
from prometheus_client.registry import Collector
from sqlalchemy import Select, func, select

from synthgate.service.auth.caller import visible
from synthgate.service.auth.dependencies import Reader
from synthgate.service.auth.models import FIRST_PROJECT, Project
from synthgate.service.context import AppContext, Transaction
from synthgate.service.db import now
from synthgate.service.jobs.models import Job
from synthgate.service.problems import documented
from synthgate.service.tasks.models import Task

router = APIRouter(tags=["operations"])


class Metrics:
    """Those of this API process."""

    def __init__(self) -> None:
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        self.durations = Histogram(
            "synthgate_request_seconds",
            "Time to answer a request.",
            ["method", "route", "status"],
            registry=self.registry,
        )


@dataclass
class _Gathered(Collector):
    metrics: list[Metric]

    def collect(self) -> list[Metric]:
        return self.metrics


@router.get(
    "/metrics",
    response_class=Response,
    responses={200: {"content": {"text/plain": {}}}, **documented(401)},
)
def read_metrics(context: AppContext, request: Request, caller: Reader) -> Response:
    """For Prometheus. The project `default` sees the installation; any other, its own jobs."""
    with context.transaction() as tx:
        if tx.get_one(Project, caller.project_id).name == FIRST_PROJECT:
            process = request.app.state.metrics.registry.collect()
            metrics = [_jobs(tx, select(Job)), *_tasks(tx), *process]
        else:
            metrics = [_jobs(tx, visible(caller, Job))]
    return Response(generate_latest(_Gathered(metrics)), media_type=CONTENT_TYPE_LATEST)


def _jobs(tx: Transaction, query: Select[Job]) -> Metric:
    jobs = GaugeMetricFamily("synthgate_jobs", "Stored jobs.", labels=["status", "verdict"])
    by = Job.status, Job.verdict
    counts = query.with_only_columns(*by, func.count()).group_by(*by)
    for status, verdict, count in tx.execute(counts):
        jobs.add_metric([status, verdict or "none"], count)
    return jobs


def _tasks(tx: Transaction) -> tuple[Metric, Metric]:
    tasks = GaugeMetricFamily("synthgate_tasks", "Unfinished work.", labels=["lane", "state"])
    ages = GaugeMetricFamily(
        "synthgate_oldest_task_seconds", "Age of the oldest task.", labels=["lane", "state"]
    )
    by = Task.lane, Task.token.is_not(None)
    counts = select(*by, func.count(), func.min(Task.created_at)).group_by(*by)
    for lane, held, count, oldest in tx.execute(counts):
        labels = [lane, "running" if held else "queued"]
        tasks.add_metric(labels, count)
        ages.add_metric(labels, (now() - oldest).total_seconds())
    return tasks, ages
