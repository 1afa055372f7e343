"""One way in for a table and for a genomic cohort, so that no caller need know which it has."""

from pandas import DataFrame
from threadpoolctl import threadpool_limits

from synthgate.engine.assessment import run_table
from synthgate.engine.genomics.cohort import Cohort
from synthgate.engine.genomics.formats import writing as cohorts
from synthgate.engine.genomics.formats.files import holds_cohort
from synthgate.engine.genomics.formats.reading import profile_cohort, read_cohort
from synthgate.engine.genomics.plan import MIXED, plan_cohort
from synthgate.engine.inputs import Dataset, Inputs, Outcome
from synthgate.engine.job import Job
from synthgate.engine.plan import Plan, plan_job
from synthgate.engine.policy import Policy
from synthgate.engine.progress import Progress, silent
from synthgate.engine.result import Result
from synthgate.engine.roles import Roles
from synthgate.engine.spec import JobSpec
from synthgate.engine.tables import writing as tables
from synthgate.engine.tables.archive import dump_table, load_table
from synthgate.engine.tables.profile import Profile, profile
from synthgate.engine.tables.reading import read_table
from synthgate.engine.tables.source import DEFAULT_LIMITS, Limits, Source
from synthgate.errors import InputError

# The default comes first.
TABLE_FORMATS = {
    "csv": "text/csv",
    "parquet": "application/vnd.apache.parquet",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}
COHORT_FORMATS = {"vcf": "text/plain", "vcf.gz": "application/gzip"}
MEDIA_TYPES = TABLE_FORMATS | COHORT_FORMATS


def describe(source: Source, limits: Limits = DEFAULT_LIMITS) -> Profile:
    if holds_cohort(source):
        return profile_cohort(read_cohort(source, limits))
    return profile(read_table(source, limits), source.options)


def plan(
    spec: JobSpec,
    real: Profile,
    synthetic: Profile | None = None,
    holdout: Profile | None = None,
    population: Profile | None = None,
) -> Plan:
    """Raises `InputError` for a job that could not run."""
    _require_alike([p.cohort is not None for p in (real, synthetic, holdout, population) if p])
    if real.cohort is None:
        return plan_job(spec, real, synthetic, holdout, population)
    plan_cohort(spec, real, synthetic is None, population is not None)
    return Plan(Roles(), ())


def run(
    inputs: Inputs,
    spec: JobSpec,
    policy: Policy,
    limits: Limits = DEFAULT_LIMITS,
    progress: Progress = silent,
) -> Outcome:
    job = Job(inputs, spec, policy, limits, progress)
    progress(0, "Reading the data")
    run_job = run_table
    if holds_cohort(inputs.real):
        # Imported here, so that a job on a table does not wait for it to load.
        from synthgate.engine.genomics.assessment import run_cohort as run_job
    elif not inputs.real.options.kind:
        _require_alike([holds_cohort(source) for source in inputs.by_part.values()])
    # Work is spread by our own threads. A library's would compete, and change the rounding.
    with threadpool_limits(1):
        return run_job(job)


def _require_alike(genomic: list[bool]) -> None:
    if any(genomic) and not all(genomic):
        raise InputError("mixed_datasets", MIXED)


def formats(result: Result) -> tuple[str, ...]:
    """The formats that this result's release can be written in, the default first."""
    return tuple(COHORT_FORMATS if result.genomic else TABLE_FORMATS)


def write(release: Dataset, format: str | None = None) -> bytes:
    suitable = COHORT_FORMATS if isinstance(release, Cohort) else TABLE_FORMATS
    if (format := format or next(iter(suitable))) not in suitable:
        raise InputError("unknown_format", f"The format must be one of {', '.join(suitable)}.")
    if isinstance(release, Cohort):
        return cohorts.write_vcf(release, compressed=format.endswith(".gz"))
    return tables.write_table(release, format)


def to_frame(release: Dataset) -> DataFrame:
    return (
        cohorts.dosage_frame(release) if isinstance(release, Cohort) else tables.to_frame(release)
    )


def as_source(release: Dataset) -> Source:
    """A release as the input of a later job."""
    format = "vcf.gz" if isinstance(release, Cohort) else "parquet"
    return Source(write(release, format), f"earlier.{format}")


def archive(release: Dataset) -> bytes:
    return cohorts.dump_cohort(release) if isinstance(release, Cohort) else dump_table(release)


def load(data: bytes) -> Dataset:
    return cohorts.load_cohort(data) if data.startswith(cohorts.ARCHIVE) else load_table(data)
