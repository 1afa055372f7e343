"""From measured risk and a policy to a verdict, with a cause and a remedy for each finding.

A release fails when a lower bound is over its limit or copies are found. It passes when every
upper bound is within its limit and the evidence is sound. Anything else is inconclusive.
"""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from synthgate.engine.estimate import Estimate, Reason
from synthgate.engine.frozen import Frozen
from synthgate.engine.policy import Policy
from synthgate.engine.risk import wording
from synthgate.engine.risk.report import Risk

Verdict = Literal["pass", "fail", "inconclusive"]


class Judgement(Frozen):
    verdict: Verdict
    reasons: tuple[Reason, ...]
    """What stands in the way of a pass, failures first. Empty for a pass."""
    assumptions: tuple[str, ...]


class _Finding(NamedTuple):
    fails: bool
    reason: Reason


def judge(
    risk: Risk, utility_score: float | None, policy: Policy, doubts: Sequence[Reason] = ()
) -> Judgement:
    """`doubts` are further reasons that rule out a pass."""
    findings = [
        *_copies(risk),
        *_membership(risk, policy),
        *_attribution(risk, policy),
        *_required(risk, policy),
        *_utility(utility_score, policy),
        *(_Finding(False, reason) for reason in (*_doubts(risk), *doubts)),
    ]
    findings.sort(key=lambda finding: not finding.fails)
    return Judgement(
        verdict="pass" if not findings else "fail" if findings[0].fails else "inconclusive",
        reasons=tuple(finding.reason for finding in findings),
        assumptions=tuple(wording.assumptions(risk, policy)),
    )


def _limited(
    check: str, figure: Estimate, limit: float, risk: Risk, scale: float = 1.0
) -> Iterator[_Finding]:
    """A figure that must be computed, and within its limit once it is multiplied by `scale`."""
    if figure.status != "computed" or figure.low is None or figure.high is None:
        yield _Finding(False, wording.not_computed(check, figure))
    elif figure.high * scale > limit:
        fails = figure.low * scale > limit
        yield _Finding(fails, wording.over_limit(check, figure, limit, scale, fails, risk))


def _copies(risk: Risk) -> Iterator[_Finding]:
    for check in risk.copy_checks:
        if check.found or check.suspected:
            yield _Finding(check.found, wording.copies_found(check))
        elif check.status == "failed":
            yield _Finding(False, wording.not_computed(check.check, check))


def _membership(risk: Risk, policy: Policy) -> Iterator[_Finding]:
    membership: Estimate = risk.membership
    if policy.basis == "published" and membership.status == "computed":
        membership = risk.membership.published
    # Unsound evidence has a reason of its own, which these would only repeat.
    unsound = risk.evidence.holdout != "usable" or risk.evidence.too_few_columns
    for check, figure, limit in (
        ("copied", risk.copied, policy.copied_limit),
        ("membership", membership, policy.membership_limit),
    ):
        for finding in _limited(check, figure, limit, risk):
            if finding.fails or figure.status == "failed" or not unsound:
                yield finding


def _attribution(risk: Risk, policy: Policy) -> Iterator[_Finding]:
    attribution, context = risk.attribution, policy.context.probability
    if attribution.status == "not_applicable":
        return
    published = policy.basis == "published" and attribution.status == "computed"
    figure = attribution.published if published else attribution
    for finding in _limited("attribution", figure, policy.threshold, risk, context):
        # With no population, every real person looks rarer than they are. Then only the part
        # that the release adds to what anyone could infer is sure enough to fail it.
        sure = (attribution.excess.low or 0) * context > policy.threshold
        if attribution.unrecognised:
            yield _Finding(False, wording.roles_needed(figure, risk, policy))
        elif figure.status == "computed" and risk.evidence.population_assumed and not sure:
            yield _Finding(False, wording.population_needed(figure, risk, policy))
        else:
            yield finding


def _required(risk: Risk, policy: Policy) -> Iterator[_Finding]:
    for name in policy.required:
        for fails, reason in _limited(name, getattr(risk, name), policy.threshold, risk):
            yield _Finding(fails and risk.evidence.holdout != "shifted", reason)


def _utility(score: float | None, policy: Policy) -> Iterator[_Finding]:
    if policy.minimum_utility is not None and (score is None or score < policy.minimum_utility):
        yield _Finding(score is not None, wording.low_utility(score, policy.minimum_utility))


def _doubts(risk: Risk) -> Iterator[Reason]:
    evidence = risk.evidence
    if evidence.failure:
        yield wording.not_computed("evidence", Estimate.failed(evidence.failure))
    if evidence.holdout != "usable":
        yield wording.unusable_holdout(evidence)
    yield from wording.incomparable(evidence)
    if risk.control.status == "failed":
        yield wording.not_computed("control", risk.control)
    if risk.control.blind:
        yield wording.BLIND
