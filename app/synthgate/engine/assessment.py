"""The whole job on a table: read, split, synthesise, measure and judge."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from synthgate.engine.combined import ALONE, TOGETHER, titled
from synthgate.engine.estimate import Estimate, Reason
from synthgate.engine.guard import guarded
from synthgate.engine.inputs import Outcome
from synthgate.engine.job import Job
from synthgate.engine.making import Making, make, repeats, split
from synthgate.engine.plan import Plan, plan_job
from synthgate.engine.progress import Progress, portion, portions
from synthgate.engine.result import Sizes
from synthgate.engine.revisits import revisits
from synthgate.engine.risk import wording
from synthgate.engine.risk.gain.measure import privacy_gain
from synthgate.engine.risk.measures import assess_risk
from synthgate.engine.risk.report import Risk
from synthgate.engine.study import Study, unchanged
from synthgate.engine.synthesis.neural.findings import logan_attacks, mode_collapse, predictability
from synthgate.engine.synthesis.record import SynthesisRecord
from synthgate.engine.synthesis.registry import AUTO
from synthgate.engine.tables.profile import profile
from synthgate.engine.tables.reading import read_tables
from synthgate.engine.tables.table import Column, Table
from synthgate.engine.tables.transforms import fit_transforms
from synthgate.engine.threads import at_once
from synthgate.engine.utility.measures import Utility, assess_utility

UNLINKED = "The release has one row for each synthetic person: visits are not linked."
TRANSFORMED = (
    "The verdict is on the release after the job's transforms. Share the table that this job "
    "writes, and not the file that was supplied."
)
SPLIT_NOT_PRIVATE = (
    "To assess earlier releases with this one, the holdout is theirs and not a secret one, "
    "so epsilon holds for the training rows rather than for the whole dataset."
)


def run_table(job: Job) -> Outcome:
    """Judge the release among the job's inputs, or make one and judge that."""
    spec, brought = job.spec, job.inputs.synthetic is not None
    with job.watch.stage("reading"):
        study, earlier, plan = _read(job)
    assumptions, making = list(plan.assumptions), None

    rows, private = study.training.rows, spec.synthesis.epsilon is not None
    if not brought and study.holdout is None:
        study = split(study, private and not earlier)
        assumptions += [SPLIT_NOT_PRIVATE] if private and earlier else []
    transforms = sorted(spec.transforms, key=lambda transform: transform.stage == "after")
    coarsen = fit_transforms(transforms, study.training, study.roles.person_id)
    if not brought:
        with job.watch.stage("synthesis"):
            making = make(study, spec, job.policy, rows, portion(job.progress, 0.05, 0.55))
        study = replace(study, release=making.synthesis.table)
        assumptions += making.synthesis.record.notes
        assumptions += [UNLINKED] if study.roles.person_id else []
    elif transforms:
        assumptions.append(TRANSFORMED)
    study = replace(study, release=coarsen(study.release), coarsen=coarsen)

    measuring = portion(job.progress, 0.55 if making else 0.1, 0.98)
    risks, utility, doubts = at_once(
        partial(_risks, job, study, earlier, making, measuring),
        partial(_utility, job, study),
        partial(_revisits, job, study),
    )
    if risks[ALONE].evidence.holdout == "overlapping":
        doubts = []  # That finding has named the cause.
    result = job.result(
        risks,
        utility,
        _advised(making.synthesis.record, risks[ALONE]) if making else None,
        assumptions,
        (*plan.doubts, *doubts),
        wording.after_auto if making and spec.synthesis.method == AUTO.name else None,
        roles=study.roles,
        sizes=Sizes(
            training_rows=study.training.rows,
            holdout_rows=study.holdout.rows if study.holdout else 0,
            release_rows=study.release.rows,
            population=study.people_in_population,
            earlier_releases=len(earlier),
        ),
        **(_about_the_method(job, study, making) if making else {}),
    )
    return Outcome(result, study.release)


def _read(job: Job) -> tuple[Study, list[Table], Plan]:
    """The study, with no release yet if one is to be made; the earlier releases; the plan."""
    sources = job.inputs.by_part
    tables = dict(zip(sources, read_tables(*sources.values(), limits=job.limits), strict=True))
    real = tables["real"]
    others = (tables.get(part) for part in ("synthetic", "holdout", "population"))
    plan = plan_job(job.spec, profile(real, job.inputs.real.options), *others)
    study = Study(
        training=real,
        release=tables.get("synthetic", Table(())),
        holdout=tables.get("holdout"),
        roles=plan.roles,
        population=tables.get("population"),
        population_size=job.spec.population_size,
        seed=job.spec.seed,
        possible=plan.possible,
    )
    notices = [f"In the {part} file: {n}" for part, table in tables.items() for n in table.notices]
    earlier = [table for part, table in tables.items() if part.startswith("earlier")]
    doubts = (*plan.doubts, *wording.unread_parts({part: t.unread for part, t in tables.items()}))
    return study, earlier, Plan(plan.roles, (*plan.assumptions, *notices), doubts)


def _risks(
    job: Job, study: Study, earlier: list[Table], making: Making | None, progress: Progress
) -> dict[str, Risk]:
    others, policy = _with_earlier(study, earlier), job.policy
    steps = portions(progress, 1 + len(others))
    first, gain = next(steps), None
    if making and (settings := job.spec.privacy_gain):
        gain = partial(privacy_gain, study, policy, settings, making.again, portion(first, 0.5, 1))
        first = portion(first, 0, 0.5)
    attacks = logan_attacks(making.synthesis.model, study) if making else ()
    with job.watch.stage("risk"):
        alone = assess_risk(study, policy, first, extra_attacks=attacks, privacy_gain=gain)
        return {ALONE: alone} | {
            title: assess_risk(other, policy, next(steps)) for title, other in others.items()
        }


def _utility(job: Job, study: Study) -> Utility:
    with job.watch.stage("utility"):
        return assess_utility(study)


def _revisits(job: Job, study: Study) -> list[Reason]:
    def failed(note: str) -> list[Reason]:
        return [wording.not_computed("person_id", Estimate.failed(note))]

    named = job.inputs.real.options.person_id if job.spec.person_id is None else job.spec.person_id
    return [] if named in (False, "") else guarded(partial(revisits, study), failed)


def _with_earlier(study: Study, earlier: list[Table]) -> dict[str, Study]:
    """What else there is to attack. Each is compared with real rows that are as coarse as it is."""
    if not earlier:
        return {}
    # An earlier release may have been trained on the holdout.
    coarse = replace(study, own_split=False)
    fine = replace(coarse, coarsen=unchanged)
    finer = [release for release in earlier if not _alike(release, study.coarsen(release))]
    studies = {
        title: replace(fine if release in finer else coarse, release=release)
        for title, release in titled(earlier).items()
    }
    studies[TOGETHER] = replace(coarse, release=study.coarsen(_stacked(study.release, *earlier)))
    if len(finer) > 1:
        studies["the finer releases taken together"] = replace(fine, release=_stacked(*finer))
    return studies


def _alike(first: Table, second: Table) -> bool:
    return first.names == second.names and all(
        np.array_equal(column.values, second[column.name].values, equal_nan=True)
        for column in first
    )


def _stacked(*releases: Table) -> Table:
    """The releases as one table, with gaps where one lacks a column."""
    columns = {column.name: column for release in reversed(releases) for column in release}

    def gaps(column: Column, rows: int) -> Column:
        return column.holding(np.full(rows, np.nan if column.ordered else -1))

    first, *others = (
        release.holding(
            release[name] if name in release else gaps(column, release.rows)
            for name, column in columns.items()
        )
        for release in releases
    )
    return first.stacked(*others)


def _advised(record: SynthesisRecord, risk: Risk) -> SynthesisRecord:
    """Where no candidate passed, what to coarsen is best read from the release itself."""
    advice = risk.attribution.causes and risk.attribution.causes.advice
    if not (advice and record.candidates) or any(each.passed for each in record.candidates):
        return record
    return record.model_copy(update={"advice": (advice.message, *record.advice)})


def _about_the_method(job: Job, study: Study, making: Making) -> dict[str, Any]:
    return {
        "repeats": repeats(study, making, job.policy),
        "mode_collapse": mode_collapse(making.synthesis.model, study),
        "predictability": predictability(making.synthesis.model),
    }
