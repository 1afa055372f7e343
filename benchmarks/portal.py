"""Report time against job time on a wide table, and page times as the store fills with jobs.

python -m benchmarks.portal [JOBS]
"""

import statistics
import sys
import tempfile

import numpy as np
import pandas as pd
from sqlalchemy import insert, select

import synthgate
from benchmarks.speed import timed
from synthgate.engine.warmup import warm_up
from synthgate.reports.rendering import to_html, to_pdf
from synthgate.reports.report import build_report
from synthgate.service.auth.service import bootstrap
from synthgate.service.context import Context
from synthgate.service.db import new_id
from synthgate.service.installation import migrate
from synthgate.service.jobs.models import Job
from synthgate.service.logs import configure_logs
from synthgate.service.settings import Settings
from tests.access.office import Office, people_csv
from tests.portal.browsing import Visitor
from tests.service.deployment import ADMIN_KEY

COLUMNS, ROWS, VISITS = 120, 2000, 7


def wide_table():
    """Simulated: numbers and categories that share a few hidden factors."""
    rng = np.random.default_rng(0)
    values = rng.normal(size=(ROWS, 6)) @ rng.normal(size=(6, COLUMNS))
    values += rng.normal(size=values.shape)
    levels = np.array(["low", "middle", "high"])
    return pd.DataFrame(
        {
            f"measure_{n}": levels[np.digitize(column, [-1, 1])] if n % 2 else column.round(1)
            for n, column in enumerate(values.T)
        }
    )


def reports():
    warm_up()
    table = wide_table()
    release, job = timed(lambda: synthgate.synthesize(table, method="trees"))
    print(f"| {COLUMNS} columns, {ROWS:,} rows | Seconds | Share of the job |\n| --- | --- | --- |")
    print(f"| Job | {job:.2f} | |")
    for name, render in (("HTML", to_html), ("PDF", to_pdf)):
        _, seconds = timed(lambda render=render: render(build_report(release.result, "wide.csv")))
        print(f"| {name} report | {seconds:.2f} | {seconds / job:.1%} |")


def pages(stored_jobs, folder):
    """On SQLite, in this process. The added jobs are copies of one job's row."""
    context = Context(Settings(data_dir=folder, bootstrap_key=ADMIN_KEY))
    migrate(context)
    with context.transaction() as tx:
        bootstrap(tx)
    office = Office(context)
    crowded, other = office.upload(), office.upload(people_csv(shift=1))
    crowded_job, job = office.job(dataset_id=crowded), office.job(dataset_id=other)
    paths = {
        "Data": "/datasets",
        "A dataset that has all the jobs": f"/datasets/{crowded}",
        "Assessments": "/jobs",
        "Assessments, last page": f"/jobs?cursor={job}",
        "Assessments that stopped": "/jobs?status=failed",
        "A result": f"/jobs/{crowded_job}",
        "Releases": "/releases",
        "A release of another dataset": f"/releases/{office.analyst.ask(job)}",
        "Audit trail": "/audit",
    }
    visitor = Visitor(office.app, ADMIN_KEY)

    def milliseconds(path):
        visits = [timed(lambda: visitor.get(path).raise_for_status()) for _ in range(VISITS)]
        return 1000 * statistics.median(seconds for _, seconds in visits)

    def add_jobs(count):
        with context.transaction() as tx:
            row = tx.execute(select(Job.__table__).where(Job.id == crowded_job)).one()._asdict()
            row |= {"sealed_result": None, "sealed_order": None}
            tx.execute(insert(Job), [row | {"id": new_id("job")} for _ in range(count)])

    add_jobs(98)
    few = {name: milliseconds(path) for name, path in paths.items()}
    add_jobs(stored_jobs - 100)
    print(
        f"\n| Page | 100 jobs, ms | {stored_jobs:,} jobs, ms | Ratio |\n| --- | --- | --- | --- |"
    )
    for name, path in paths.items():
        many = milliseconds(path)
        print(f"| {name} | {few[name]:.0f} | {many:.0f} | {many / few[name]:.1f} |")


if __name__ == "__main__":
    configure_logs("error")
    reports()
    with tempfile.TemporaryDirectory() as scratch:
        pages(int(sys.argv[1]) if sys.argv[1:] else 100_000, scratch)
