"""Every call that the service makes into the engine."""

from synthgate.engine.assessment import run_assessment as run
from synthgate.engine.plan import plan_job as plan
from synthgate.engine.result import Result
from synthgate.engine.tables.archive import dump_table as archive
from synthgate.engine.tables.archive import load_table as load
from synthgate.engine.tables.profile import Profile, profile
from synthgate.engine.tables.reading import read_table
from synthgate.engine.tables.source import Limits, Source
from synthgate.engine.tables.table import Table
from synthgate.engine.tables.writing import write_table as write

__all__ = [
    "MEDIA_TYPES",
    "archive",
    "as_source",
    "describe",
    "formats",
    "load",
    "plan",
    "run",
    "write",
]

MEDIA_TYPES = {
    "csv": "text/csv",
    "parquet": "application/vnd.apache.parquet",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}


def describe(source: Source, limits: Limits) -> Profile:
    return profile(read_table(source, limits), source.options)


def as_source(release: Table) -> Source:
    return Source(write(release, "parquet"), "earlier.parquet")


def formats(result: Result) -> tuple[str, ...]:
    """The formats that this result's release can be written in, the default first."""
    return tuple(MEDIA_TYPES)
