"""Linkability: the release shows that two separate records belong to one person."""

from synthgate.engine.policy import Policy
from synthgate.engine.risk.further.trial import NO_TRIAL, Trial, TrialRisk
from synthgate.engine.risk.intervals import Count
from synthgate.engine.risk.search.metrics import nearest_rows
from synthgate.engine.study import Study


class Linkability(TrialRisk):
    """The attack succeeds when both halves of a person's columns lead to one row of the release."""

    halves: tuple[tuple[str, ...], ...] = ()


def linkability(study: Study, policy: Policy) -> Linkability:
    trial = Trial.of(study)
    if trial is None:
        return Linkability.not_applicable(NO_TRIAL)
    names = trial.by_detail()
    if len(names) < 2:
        return Linkability.not_applicable("One column cannot be split into two records.")
    # Dealt out in turn, so that both halves are about as telling.
    halves = tuple(names[::2]), tuple(names[1::2])
    targets, _, members = trial.targets(study.rng("linkability"))
    first, second = (nearest_rows(targets.select(half), trial.release).rows for half in halves)
    linked = (first == second)[:, 0]
    return Linkability.of(
        Count.of(linked[:members]), Count.of(linked[members:]), policy.confidence, halves=halves
    )
