"""A release beside earlier ones. Whoever holds them all may attack any one, or all at once.

Stacking alone would let safe rows dilute a leak, so each is also attacked by itself, and the worst
finding counts.
"""

from collections.abc import Sequence
from typing import Any

from synthgate.engine.estimate import Estimate, Reason
from synthgate.engine.policy import Policy
from synthgate.engine.risk.report import Risk
from synthgate.engine.verdict import Judgement, judge

ALONE, TOGETHER = "this release", "the releases taken together"
SEVERITY = ("fail", "inconclusive", "pass")
# The fields of `Risk` in which higher is worse.
FIGURES = (
    *("unified", "in_context", "attribution", "membership", "copied", "privacy_gain"),
    *("singling_out", "linkability", "inference", "synthpop"),
)


def titled[Release](earlier: Sequence[Release]) -> dict[str, Release]:
    return {f"earlier release {number}": release for number, release in enumerate(earlier, 1)}


def judge_together(
    risks: dict[str, Risk], utility_score: float | None, policy: Policy, doubts: Sequence[Reason]
) -> tuple[Risk, Judgement]:
    """The worst verdict, with the worst of each figure and a reason for every check."""
    judged = {title: judge(risk, utility_score, policy, doubts) for title, risk in risks.items()}
    ranked = sorted(judged, key=lambda title: SEVERITY.index(judged[title].verdict))
    reasons: list[Reason] = []
    for title in ranked:
        said = {reason.check for reason in reasons}
        reasons += [
            _about(title, judged[ALONE], r) for r in judged[title].reasons if r.check not in said
        ]
    figures = {name: _highest([getattr(r, name) for r in risks.values()]) for name in FIGURES}
    worst = risks[ranked[0]]
    return worst.model_copy(update=figures | _failures(risks, worst)), Judgement(
        verdict=judged[ranked[0]].verdict,
        reasons=tuple(reasons),
        assumptions=judged[ALONE].assumptions,
    )


def _about(title: str, alone: Judgement, reason: Reason) -> Reason:
    if reason in alone.reasons:
        return reason
    return reason.model_copy(update={"message": f"In {title}: {reason.message}"})


def _failures(risks: dict[str, Risk], worst: Risk) -> dict[str, Any]:
    """What failed for any release, as it could be higher there than wherever it was computed."""
    fields: dict[str, Any] = {}
    checks = {check.check: check for check in worst.copy_checks}
    for title, risk in reversed(risks.items()):
        for name, figure in risk:
            if isinstance(figure, Estimate) and figure.status == "failed":
                fields[name] = _placed(title, figure)
        for check in risk.copy_checks:
            if check.status == "failed" and not checks.get(check.check, check).found:
                checks[check.check] = _placed(title, check)
    return fields | {"copy_checks": tuple(checks.values())}


def _placed[Figure: Estimate](title: str, failed: Figure) -> Figure:
    if title == ALONE:
        return failed
    return failed.model_copy(update={"note": f"In {title}: {failed.note}"})


def _highest(figures: Sequence[Estimate]) -> Estimate:
    computed = [figure for figure in figures if figure.status == "computed"]
    if not computed:
        return figures[0]
    bounds = {end: max(getattr(figure, end) for figure in computed) for end in ("low", "high")}
    return max(computed, key=lambda figure: figure.value or 0).model_copy(update=bounds)
