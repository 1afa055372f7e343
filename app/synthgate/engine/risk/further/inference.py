"""Inference: the release gives away a person's secret to somebody who knows their other columns."""

from pydantic import Field

from synthgate.engine.policy import Policy
from synthgate.engine.risk.attribution.learning import Secret
from synthgate.engine.risk.further.trial import NO_TRIAL, Trial, TrialRisk
from synthgate.engine.risk.intervals import Count
from synthgate.engine.risk.search.metrics import nearest_rows
from synthgate.engine.study import Study


class Inference(TrialRisk):
    """The attacker guesses each sensitive value from the closest row on the other columns.

    The figure and its bounds are the highest of any sensitive column.
    """

    column: str | None = None
    columns: dict[str, TrialRisk] = Field(default_factory=dict)


def inference(study: Study, policy: Policy) -> Inference:
    trial = Trial.of(study)
    if trial is None:
        return Inference.not_applicable(NO_TRIAL)
    secrets = [name for name in study.roles.sensitive if name in trial.release]
    known = [name for name in trial.release.names if name not in secrets]
    if not secrets or not known:
        return Inference.not_applicable("It takes a sensitive column and another that both vary.")
    targets, places, members = trial.targets(study.rng("inference"))
    closest = nearest_rows(targets.select(known), trial.release).rows[:, 0]
    guessed_from = trial.others.rows.stop + closest

    def risk(name: str) -> TrialRisk:
        secret = Secret.of(name, [trial.training, trial.holdout, trial.release])
        right = secret.right(places, guessed_from)
        counts = Count.of(right[:members]), Count.of(right[members:])
        return TrialRisk.of(*counts, policy.confidence, len(secrets))

    columns = {name: risk(name) for name in secrets}
    worst = max(columns, key=lambda name: columns[name].value or 0)
    bounds = {end: max(getattr(r, end) for r in columns.values()) for end in ("low", "high")}
    return Inference(**dict(columns[worst]) | bounds, column=worst, columns=columns)
