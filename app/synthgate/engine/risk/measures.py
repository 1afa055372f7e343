"""The two ways in: a full assessment of risk, and a quick screen of a candidate release."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from synthgate.engine.estimate import Estimate, Reason
from synthgate.engine.frozen import Frozen
from synthgate.engine.guard import guarded
from synthgate.engine.policy import Policy
from synthgate.engine.progress import Progress, portion, silent
from synthgate.engine.risk.attacks import likelihood
from synthgate.engine.risk.attacks.protocol import Attack
from synthgate.engine.risk.attacks.registry import ATTACKS
from synthgate.engine.risk.attribution.measure import Attribution, attribution
from synthgate.engine.risk.attribution.reidentification import Reidentification, reidentification
from synthgate.engine.risk.further.inference import Inference, inference
from synthgate.engine.risk.further.linkability import Linkability, linkability
from synthgate.engine.risk.further.singling_out import SinglingOut, singling_out
from synthgate.engine.risk.further.synthpop import Synthpop, synthpop_measures
from synthgate.engine.risk.gain.measure import PrivacyGain
from synthgate.engine.risk.membership.presence import assess_presence
from synthgate.engine.risk.membership.scene import Scene
from synthgate.engine.risk.report import Risk
from synthgate.engine.study import Study
from synthgate.engine.threads import at_once
from synthgate.engine.verdict import Verdict, judge

Measure = tuple[Callable[[Study, Policy], Estimate], type[Estimate]]

# The measures that stand alone, by their field in `Risk`.
MEASURES: dict[str, Measure] = {
    "attribution": (attribution, Attribution),
    "singling_out": (singling_out, SinglingOut),
    "linkability": (linkability, Linkability),
    "inference": (inference, Inference),
    "reidentification": (reidentification, Reidentification),
    "synthpop": (synthpop_measures, Synthpop),
}
SCREENED_PEOPLE, GLIMPSED_PEOPLE = 4_000, 1_000


class Screening(Frozen):
    """The figures that decide, and what they would decide."""

    verdict: Verdict
    reasons: tuple[Reason, ...]
    unified: Estimate
    """In the policy's context."""
    attribution: Attribution
    membership: Estimate
    copied: Estimate
    attacked: int
    """The most people that those figures rest on, on each side."""
    likelihood_auc: float | None
    """That attack's AUC over all the people, which is steadier than any figure above."""


def assess_risk(
    study: Study,
    policy: Policy,
    progress: Progress = silent,
    *,
    extra_attacks: Sequence[Attack] = (),
    privacy_gain: Callable[[], PrivacyGain] | None = None,
) -> Risk:
    """Every measure. `extra_attacks` compete with the built-in ones for the strongest."""
    attacks, report = (*ATTACKS, *extra_attacks), portion(progress, 0, 0.9)
    presence = partial(assess_presence, Scene(study), policy, attacks, report, explain=True)
    fields = _together(study, policy, presence, MEASURES)
    if privacy_gain:
        progress(0.9, "Measuring privacy gain")
        fields["privacy_gain"] = guarded(privacy_gain, PrivacyGain.failed)
    return Risk.of(policy, **fields)


def screen(study: Study, policy: Policy, hopeless_auc: float = 1) -> Screening:
    """What the policy decides on, from the quick attacks on fewer people. Utility is not judged.

    Where the `likelihood` attack passes `hopeless_auc`, the others get fewer people still.
    """
    attacks, scene = [attack for attack in ATTACKS if attack.quick], Scene(study, SCREENED_PEOPLE)
    area = guarded(partial(likelihood.area, scene), lambda note: None)
    if area and area > hopeless_auc:
        scene = replace(scene, most_targets=GLIMPSED_PEOPLE)
    presence = partial(assess_presence, scene, policy, attacks, silent, explain=False)
    measures: dict[str, Measure] = {name: MEASURES[name] for name in policy.required}
    measures["attribution"] = (partial(attribution, explain=False), Attribution)
    risk = Risk.of(policy, **_together(study, policy, presence, measures))
    judgement = judge(risk, None, policy.model_copy(update={"minimum_utility": None}))
    return Screening(
        verdict=judgement.verdict,
        reasons=judgement.reasons,
        unified=risk.in_context,
        attribution=risk.attribution,
        membership=risk.membership,
        copied=risk.copied,
        attacked=scene.most_targets,
        likelihood_auc=area,
    )


def _together(
    study: Study,
    policy: Policy,
    presence: Callable[[], dict[str, Any]],
    measures: dict[str, Measure],
) -> dict[str, Any]:
    tasks: list[Callable[[], Any]] = [presence]
    for measure, model in measures.values():
        tasks.append(partial(guarded, partial(measure, study, policy), model.failed))
    fields, *others = at_once(*tasks)
    return {**fields, **dict(zip(measures, others, strict=True))}
