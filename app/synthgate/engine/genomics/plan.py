"""Checks a job on a cohort against its datasets' profiles, before any work."""

from synthgate.engine.genomics.models import METHODS, RECOMB
from synthgate.engine.plan import check_people
from synthgate.engine.spec import JobSpec
from synthgate.engine.synthesis.protocol import Method
from synthgate.engine.synthesis.registry import AUTO
from synthgate.engine.tables.profile import Profile
from synthgate.engine.tables.source import DEFAULT_LIMITS
from synthgate.errors import InputError, LimitError

MOST_NETWORK_VARIANTS = 20_000
FOR_TABLES = ("quasi_identifiers", "sensitive", "identifiers", "person_id", "target", "transforms")
MIXED = (
    "A job's datasets must be all tables or all genomic cohorts. If a matrix of genotypes was read "
    "as a table, or the other way round, correct its `kind`."
)


def plan_cohort(spec: JobSpec, real: Profile, making: bool, population: bool) -> Method | None:
    """The method that will make the release, if one is to be made."""
    assert real.cohort is not None
    given = {name: getattr(spec, name) for name in FOR_TABLES}
    given |= {"rules": spec.synthesis.rules, "epsilon": spec.synthesis.epsilon}
    for name, value in (given | {"population_dataset_id": population}).items():
        if value:
            message = f"`{name}` is for tables, and this dataset is a genomic cohort. Leave it out."
            raise InputError("not_for_cohorts", message)
    check_people(spec, real.people, making)
    if not making:
        return None
    methods = {AUTO.name: RECOMB} | {method.name: method for method in METHODS}
    if (method := methods.get(spec.synthesis.method)) is None:
        message = f"{spec.synthesis.method} makes tables. For a cohort, use {', '.join(methods)}."
        raise InputError("not_for_cohorts", message)
    method.require()
    if method is not RECOMB and real.cohort.variants > MOST_NETWORK_VARIANTS:
        raise LimitError(
            "limit_variants",
            f"{method.name} takes at most {MOST_NETWORK_VARIANTS:,} variants, and the cohort has "
            f"{real.cohort.variants:,}. Send one region, or use auto.",
        )
    if (spec.synthesis.rows or 0) * real.cohort.variants > DEFAULT_LIMITS.cells:
        message = (
            f"A release holds at most {DEFAULT_LIMITS.cells:,} genotypes. Ask for fewer `rows`."
        )
        raise LimitError("limit_cells", message)
    return method
