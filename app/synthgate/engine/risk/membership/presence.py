"""Everything about who was trained on: the evidence, the attacks and the copies, in order."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from synthgate.engine.guard import guarded
from synthgate.engine.policy import Policy
from synthgate.engine.progress import Progress
from synthgate.engine.risk.attacks.protocol import Attack
from synthgate.engine.risk.attacks.registry import PUBLISHED
from synthgate.engine.risk.copies.control import Control, positive_control
from synthgate.engine.risk.copies.copied import Copied, assess_copied
from synthgate.engine.risk.copies.exact import exact_copies
from synthgate.engine.risk.copies.identifiers import identifiers
from synthgate.engine.risk.copies.near import near_copies
from synthgate.engine.risk.copies.outliers import outliers
from synthgate.engine.risk.copies.rare_values import rare_values
from synthgate.engine.risk.copies.repeated import repeated_rows
from synthgate.engine.risk.copies.tally import CheckName, CopyCheck
from synthgate.engine.risk.intervals import Bounds
from synthgate.engine.risk.membership.data_copying import DataCopying, data_copying
from synthgate.engine.risk.membership.distances import distances
from synthgate.engine.risk.membership.evidence import Evidence, weigh_evidence
from synthgate.engine.risk.membership.exposure import exposure
from synthgate.engine.risk.membership.scene import Scene
from synthgate.engine.risk.membership.scores import Membership, Scores, assess_membership
from synthgate.engine.risk.membership.shift import placebo_advantage

CHECKS: dict[CheckName, Callable[[Scene, Policy], CopyCheck]] = {
    "exact_copies": exact_copies,
    "near_copies": near_copies,
    "outliers": outliers,
    "repeated_rows": repeated_rows,
    "rare_values": rare_values,
    "identifiers": identifiers,
}
NOTHING_SHARED = "The release has no column to compare with the real data."
NO_HOLDOUT = "Attacks can only be measured against a holdout that shares no people with training."
NO_BOUND = "With no usable holdout, nothing bounds this from above."


def assess_presence(
    scene: Scene, policy: Policy, attacks: Sequence[Attack], progress: Progress, explain: bool
) -> dict[str, Any]:
    """The fields of `Risk` that rest on neighbours and matches. `explain` adds the diagnostics."""
    progress(0.0, "Checking the evidence")
    evidence = guarded(
        partial(weigh_evidence, scene, policy.confidence),
        partial(Evidence.failed, scene.members, scene.held_out),
    )
    # An unfit holdout would distort the real rows' own rate of matches.
    checked = scene
    if evidence.holdout not in ("usable", "missing"):
        checked = replace(scene, study=replace(scene.study, holdout=None))
    if evidence.holdout not in ("usable", "shifted"):
        scene = checked

    progress(0.1, "Attacking membership")
    scores: list[Scores] = []
    membership = guarded(partial(_membership, scene, policy, attacks, scores), Membership.failed)
    if evidence.shift.status == "computed" and (membership.low or 0) > policy.membership_limit:
        # Only a release that might fail needs this. If it breaks, less is allowed for.
        placebo = guarded(partial(placebo_advantage, scene), lambda note: 0.0)
        allowance = max(placebo, evidence.shift_allowance)
        evidence = evidence.model_copy(update={"shift_allowance": allowance})

    progress(0.7, "Looking for copies")
    checks = [
        guarded(partial(_check, name, checked, policy), partial(CopyCheck.failed, check=name))
        for name in CHECKS
    ]
    if any(check.holdout_copied for check in checks):
        evidence = evidence.model_copy(update={"holdout": "trained_on"})
    copied = guarded(partial(copied_with, scores, checks, evidence, policy), Copied.failed)
    fields: dict[str, Any] = {
        "evidence": evidence,
        "membership": allowing_for(membership, evidence),
        "copied": copied,
        "copy_checks": tuple(checks),
    }
    if explain and evidence.compared_columns:
        progress(0.8, "Planting a leak as a control")
        leaks = any(check.found for check in checks)
        fields["control"] = guarded(partial(_control, checked, policy, leaks), Control.failed)
        fields["data_copying"] = guarded(partial(data_copying, scene), DataCopying.failed)
        fields["distances"] = guarded(partial(distances, scene), lambda note: None)
        if membership.attacks:
            surest = max(membership.attacks, key=lambda attack: attack.advantage.low or 0)
            chosen = next(scored for scored in scores if scored.name == surest.name)
            fields["exposure"] = guarded(partial(exposure, scene, chosen), lambda note: None)
    return fields


def _check(name: CheckName, scene: Scene, policy: Policy) -> CopyCheck:
    if not scene.names and name != "identifiers":
        return CopyCheck.not_applicable(NOTHING_SHARED, check=name)
    return CHECKS[name](scene, policy)


def _membership(
    scene: Scene, policy: Policy, attacks: Sequence[Attack], scores: list[Scores]
) -> Membership:
    """Adds each attack's scores to `scores`, so that one that raises does not lose the others."""
    if not scene.names:
        return Membership.not_applicable(NOTHING_SHARED)
    if len(scene.real) < 2:
        return Membership.not_applicable(NO_HOLDOUT)
    errors = []
    for attack in attacks:
        try:
            scores.extend(filter(None, [attack.run(scene)]))
        except Exception as error:
            errors.append(error)
    if errors:
        raise errors[0]
    study = scene.study
    published = next((scored for scored in scores if scored.name == PUBLISHED.name), None)
    share = scene.members / study.people_in_population
    return assess_membership(scores, share, policy.confidence, study.rng("halves"), published)


def allowing_for(membership: Membership, evidence: Evidence) -> Membership:
    """A shift inflates every attack, and a holdout that is not usable can hide any amount."""

    def allowing(figure: Any, **more: Any) -> Any:
        if figure.status != "computed":
            return figure
        more["low"] = max(figure.low - evidence.shift_allowance, 0.0)
        if evidence.holdout != "usable":
            more |= {"high": 1.0, "note": NO_BOUND}
        return figure.model_copy(update=more)

    return allowing(membership, published=allowing(membership.published))


def copied_with(
    scores: Sequence[Scores], checks: Sequence[CopyCheck], evidence: Evidence, policy: Policy
) -> Copied:
    """Only the attacks bound the figure from above; the checks of whole rows can raise it."""
    if not (evidence.compared_columns or evidence.failure):
        return Copied.not_applicable(NOTHING_SHARED)
    copied = Copied(value=0, low=0, high=1, note=NO_BOUND)
    if evidence.holdout == "usable":
        copied = assess_copied(scores, policy.confidence)
    for check in checks:
        if check.raises_copied and (check.value or 0) > (copied.value or 0):
            raised = {f: max(getattr(copied, f), getattr(check, f)) for f in Bounds._fields}
            copied = copied.model_copy(update=raised | {"attack": check.check})
    return copied


def _control(scene: Scene, policy: Policy, leaks: bool) -> Control:
    if leaks:
        return Control.not_applicable("A leak was found without planting one.")
    return positive_control(scene, policy)
