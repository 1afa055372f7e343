"""The whole job: read, split, synthesise, measure and judge."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from synthgate.engine.inputs import Inputs, Outcome
from synthgate.engine.making import Making, make, repeats, split
from synthgate.engine.plan import plan_job
from synthgate.engine.policy import Policy
from synthgate.engine.progress import Progress, portion, silent
from synthgate.engine.provenance import Stopwatch
from synthgate.engine.result import Result, Sizes
from synthgate.engine.risk.gain.measure import privacy_gain
from synthgate.engine.risk.measures import assess_risk
from synthgate.engine.risk.report import Risk
from synthgate.engine.spec import JobSpec
from synthgate.engine.study import Study
from synthgate.engine.synthesis.neural.findings import logan_attacks, mode_collapse, predictability
from synthgate.engine.tables.profile import profile
from synthgate.engine.tables.reading import read_tables
from synthgate.engine.tables.source import DEFAULT_LIMITS, Limits
from synthgate.engine.tables.table import Column, Table
from synthgate.engine.tables.transforms import fit_transforms
from synthgate.engine.threads import at_once
from synthgate.engine.utility.measures import Utility, assess_utility
from synthgate.engine.verdict import judge

UNLINKED = "The release has one row for each synthetic person: visits are not linked."
SPLIT_NOT_PRIVATE = (
    "To assess earlier releases with this one, the holdout is theirs and not a secret one, "
    "so epsilon holds for the training rows rather than for the whole dataset."
)


@dataclass(frozen=True, eq=False)
class Job:
    """A job once it is read and planned. Its study has no release yet if one is to be made."""

    study: Study
    earlier: list[Table]
    assumptions: list[str]


def run_assessment(
    inputs: Inputs,
    spec: JobSpec,
    policy: Policy,
    limits: Limits = DEFAULT_LIMITS,
    progress: Progress = silent,
) -> Outcome:
    """Judge the release in `inputs`, or make one and judge that."""
    # Work is spread by our own threads. A library's would compete, and change the rounding.
    with threadpool_limits(1):
        watch = Stopwatch()
        progress(0, "Reading the data")
        with watch.stage("reading"):
            job = _read(inputs, spec, limits)
        study, assumptions, making = job.study, job.assumptions, None

        rows, private = study.training.rows, spec.synthesis.epsilon is not None
        if inputs.synthetic is None and study.holdout is None:
            study = split(study, private and not job.earlier)
            assumptions += [SPLIT_NOT_PRIVATE] if private and job.earlier else []
        job = replace(job, study=study)  # lets go of the unsplit table
        transforms = sorted(spec.transforms, key=lambda transform: transform.stage == "after")
        coarsen = fit_transforms(transforms, study.training, study.roles.person_id)
        if inputs.synthetic is None:
            with watch.stage("synthesis"):
                making = make(study, spec, policy, rows, portion(progress, 0.05, 0.55))
            study = replace(study, release=making.synthesis.table)
            assumptions += making.synthesis.record.notes
            assumptions += [UNLINKED] if study.roles.person_id else []
        study = replace(study, release=coarsen(study.release), coarsen=coarsen)

        measuring = portion(progress, 0.55 if making else 0.1, 0.98)
        risk, utility = _measure(study, job.earlier, making, spec, policy, watch, measuring)
        judgement = judge(risk, utility.score, policy)
        return Outcome(
            Result(
                verdict=judgement.verdict,
                threshold=policy.threshold,
                reasons=judgement.reasons,
                assumptions=(*assumptions, *judgement.assumptions),
                risk=risk,
                utility=utility,
                policy=policy,
                roles=study.roles,
                sizes=Sizes(
                    training_rows=study.training.rows,
                    holdout_rows=study.holdout.rows if study.holdout else 0,
                    release_rows=study.release.rows,
                    population=study.people_in_population,
                    earlier_releases=len(job.earlier),
                ),
                **(_about_the_method(study, making, policy) if making else {}),
                provenance=inputs.provenance(
                    spec, making.synthesis.record.method if making else None, watch
                ),
            ),
            study.release,
        )


def _read(inputs: Inputs, spec: JobSpec, limits: Limits) -> Job:
    sources = inputs.by_part
    tables = dict(zip(sources, read_tables(*sources.values(), limits=limits), strict=True))
    real = tables["real"]
    others = (tables.get(part) for part in ("synthetic", "holdout", "population"))
    plan = plan_job(spec, profile(real, inputs.real.options), *others)
    study = Study(
        training=real,
        release=tables.get("synthetic", Table(())),
        holdout=tables.get("holdout"),
        roles=plan.roles,
        population=tables.get("population"),
        population_size=spec.population_size,
        seed=spec.seed,
    )
    notices = [f"In the {part} file: {n}" for part, table in tables.items() for n in table.notices]
    earlier = [table for part, table in tables.items() if part.startswith("earlier")]
    return Job(study, earlier, [*plan.assumptions, *notices])


def _measure(
    study: Study,
    earlier: list[Table],
    making: Making | None,
    spec: JobSpec,
    policy: Policy,
    watch: Stopwatch,
    progress: Progress,
) -> tuple[Risk, Utility]:
    def risk() -> Risk:
        attacked = _with_earlier(study, earlier) if earlier else study
        attacks = logan_attacks(making.synthesis.model, study) if making else ()
        gain = None
        if making and spec.privacy_gain:
            late = portion(progress, 0.5, 1)
            gain = partial(privacy_gain, study, policy, spec.privacy_gain, making.again, late)
        early = portion(progress, 0, 0.5 if gain else 1)
        with watch.stage("risk"):
            return assess_risk(attacked, policy, early, extra_attacks=attacks, privacy_gain=gain)

    def utility() -> Utility:
        with watch.stage("utility"):
            return assess_utility(study)

    return tuple(at_once(risk, utility))


def _with_earlier(study: Study, earlier: list[Table]) -> Study:
    """The releases as one table, with gaps where one lacks a column."""
    releases = [study.release, *earlier]
    columns = {column.name: column for release in reversed(releases) for column in release}

    def gaps(column: Column, rows: int) -> np.ndarray:
        return np.full(rows, np.nan if column.ordered else -1)

    def widened(release: Table) -> Table:
        return release.holding(
            release[name] if name in release else column.holding(gaps(column, release.rows))
            for name, column in columns.items()
        )

    first, *others = map(widened, releases)
    # An earlier release may be finer than this one, and may have been trained on the holdout.
    return replace(study, release=first.stacked(*others), coarsen=lambda t: t, own_split=False)


def _about_the_method(study: Study, making: Making, policy: Policy) -> dict[str, Any]:
    return {
        "synthesis": making.synthesis.record,
        "repeats": tuple(repeats(study, making, policy)),
        "mode_collapse": mode_collapse(making.synthesis.model, study),
        "predictability": predictability(making.synthesis.model),
    }
