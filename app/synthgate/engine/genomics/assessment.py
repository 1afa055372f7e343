"""The whole job on a cohort: read, split, synthesise, measure and judge."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

from synthgate.engine.combined import ALONE, TOGETHER, titled
from synthgate.engine.estimate import Reason
from synthgate.engine.genomics.auto import Tuning, tune
from synthgate.engine.genomics.findings import AdversarialAccuracy, CohortFindings
from synthgate.engine.genomics.formats.reading import profile_cohort, read_cohort
from synthgate.engine.genomics.models.strands import Lesson
from synthgate.engine.genomics.plan import plan_cohort
from synthgate.engine.genomics.preparing import listed, prepare
from synthgate.engine.genomics.privacy.adversarial import adversarial_accuracy
from synthgate.engine.genomics.privacy.gain import Fit, privacy_gain
from synthgate.engine.genomics.privacy.lineup import Lineup
from synthgate.engine.genomics.privacy.risk import assess_risk
from synthgate.engine.genomics.study import CohortStudy
from synthgate.engine.genomics.utility.measures import assess_utility
from synthgate.engine.guard import guarded
from synthgate.engine.inputs import Outcome
from synthgate.engine.job import Job
from synthgate.engine.policy import Policy
from synthgate.engine.progress import Progress, portion, portions
from synthgate.engine.result import Sizes
from synthgate.engine.risk.gain.findings import PrivacyGain
from synthgate.engine.roles import Roles
from synthgate.engine.spec import JobSpec
from synthgate.engine.synthesis.protocol import Method
from synthgate.engine.synthesis.record import SynthesisRecord
from synthgate.engine.synthesis.registry import AUTO
from synthgate.engine.synthesis.settings import parse_options
from synthgate.engine.utility.measure import attempted

REMEDIES = {
    "attribution": "Make the release again with a model that generalises more, such as `auto`.",
    "comparable": "Give the release the real data's variants, REF and ALT, each once and with its "
    "calls filled. Keep no field but GT: `bcftools annotate -x INFO,FORMAT` removes the others.",
    "identifiers": "Number the release's samples from 1.",
    "rare_values": "Leave out the variants that fewer than three real people carry, and those that "
    "do not vary in the release.",
    "control": "Remove samples that are the same person from the real data.",
}


class _Made(NamedTuple):
    study: CohortStudy
    record: SynthesisRecord
    fit: Fit


def run_cohort(job: Job) -> Outcome:
    """Judge the synthetic cohort among the job's inputs, or make one and judge that."""
    inputs, spec, policy, made = job.inputs, job.spec, job.policy, None
    with job.watch.stage("reading"):
        real = read_cohort(inputs.real, job.limits)
        making, counted = inputs.synthetic is None, inputs.population is not None
        method = plan_cohort(spec, profile_cohort(real), making, counted)
        study, earlier, notes, doubts = prepare(real, inputs, spec, job.limits)
    if method:
        with job.watch.stage("synthesis"):
            people = spec.synthesis.rows or real.rows
            made = _make(study, method, people, spec, policy, portion(job.progress, 0.1, 0.6))
        study = made.study
    others = titled(earlier) | ({TOGETHER: study.release.stacked(*earlier)} if earlier else {})
    steps = portions(portion(job.progress, 0.6 if made else 0.2, 0.95), 1 + len(others))
    with job.watch.stage("risk"):
        lineup, first = Lineup(study), next(steps)
        gain, by_share = _gain(made, spec, policy, portion(first, 0, 0.8))
        risks = {ALONE: assess_risk(lineup, policy, portion(first, 0.8 if gain else 0, 1), **gain)}
        for title, release in others.items():
            other = Lineup(replace(study, release=release, own_split=False))
            risks[title] = assess_risk(other, policy, next(steps))
        accuracy = attempted(AdversarialAccuracy, adversarial_accuracy, lineup)
    job.progress(0.95, "Measuring utility")
    with job.watch.stage("utility"):
        utility = assess_utility(study)
    result = job.result(
        risks,
        utility,
        made.record if made else None,
        notes,
        doubts,
        reworded=lambda reason: reason if reason in doubts else _reworded(reason, made),
        roles=Roles(),
        sizes=Sizes(
            training_rows=study.training.rows,
            holdout_rows=study.holdout_people,
            release_rows=study.release.rows,
            population=study.people_in_population,
            earlier_releases=len(earlier),
        ),
        genomic=CohortFindings(
            variants=study.release.sites,
            phased=lineup.phased,
            adversarial_accuracy=accuracy,
            gain_by_share=by_share,
        ),
    )
    return Outcome(result, listed(study))


def _make(
    study: CohortStudy,
    method: Method,
    people: int,
    spec: JobSpec,
    policy: Policy,
    progress: Progress,
) -> _Made:
    options: Any
    tuning: Tuning | None = None
    if spec.synthesis.method == AUTO.name:
        tuning = tune(study, people, policy, portion(progress, 0, 0.8))
        options, progress = tuning.options, portion(progress, 0.8, 1)
    else:
        options = parse_options(method, spec.synthesis.options)
    learn: Callable[..., Any] = method.fit
    progress(0, "Making the cohort")
    rng = study.rng("synthesis")
    release = learn(Lesson(study.training, rng, progress), options)(people, rng)
    record = SynthesisRecord(
        requested=spec.synthesis.method,
        method=method.name,
        options=options.model_dump(mode="json", exclude_defaults=True),
        rows=people,
        candidates=tuning.candidates if tuning else (),
        advice=tuning.advice if tuning else (),
    )
    return _Made(replace(study, release=release), record, lambda lesson: learn(lesson, options))


def _gain(
    made: _Made | None, spec: JobSpec, policy: Policy, progress: Progress
) -> tuple[dict[str, PrivacyGain], Any]:
    if not made or not (settings := spec.privacy_gain):
        return {}, ()
    gain, by_share = guarded(
        lambda: privacy_gain(made.study, settings, made.fit, policy.confidence, progress),
        lambda note: (PrivacyGain.failed(note), ()),
    )
    return {"privacy_gain": gain}, by_share


def _reworded(reason: Reason, made: _Made | None) -> Reason:
    """The verdict's remedies speak of columns, and of an `auto` that has not been tried yet."""
    remedy = REMEDIES.get(reason.check, reason.remedy)
    if made and made.record.requested == AUTO.name and "`auto`" in remedy:
        remedy = " ".join(made.record.advice) or (
            "Add people, as the bounds narrow with their number. Or use `recomb` with more "
            "`crowd` and `drift` than were chosen."
        )
    return reason.model_copy(update={"remedy": remedy})
