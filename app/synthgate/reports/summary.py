"""The first page: the verdict in plain words, and the figures that it rests on."""

from synthgate.engine.estimate import Estimate
from synthgate.engine.result import Result
from synthgate.reports import charts
from synthgate.reports.messages import sentences
from synthgate.reports.text import figure, interval
from synthgate.reports.view import Finding, Gauge, Summary, Tone

VERDICTS: dict[str, tuple[Tone, str, str]] = {
    "pass": (
        "good",
        "this release meets the policy",
        "Every risk that the policy limits is within its limit, even at the top of its interval, "
        "and no copies of real people were found.",
    ),
    "fail": (
        "bad",
        "do not release this data",
        "It breaks the policy, and the table may hold real people's rows. Treat it as you treat "
        "the real data.",
    ),
    "inconclusive": (
        "unsure",
        "this release is not shown to be safe",
        "The evidence is not enough to pass it or to fail it. Hold it back until the points "
        "below are settled.",
    ),
}
RISKS = {
    "attribution": (
        "Attribution",
        "Could someone match a real person to the release, and learn something new about them?",
    ),
    "membership": ("Membership", "Could someone tell who was in the real data?"),
    "copied": ("Copies", "What share of real people have a copy or near copy in the release?"),
    "singling_out": ("Singling out", "Does the release help to describe exactly one real person?"),
    "linkability": ("Linkability", "Does the release help to link two records of one person?"),
    "inference": ("Inference", "Does the release help to guess a real person's sensitive values?"),
}
READING = (
    "Risks run from 0, none, to 1, certain. The dot is the estimate, the band its interval "
    "({confidence:g}% sure on each side) and the upright line the limit. The triangle is the "
    "baseline: the figure for holdout people, whom the synthesiser never saw. It is 0 for a risk "
    "that counts only the excess over them."
)


def summarise(result: Result) -> Summary:
    tone, headline, explanation = VERDICTS[result.verdict]
    remedies: dict[str, list[str]] = {}
    for reason in result.reasons:
        cause, remedy = sentences(result, (reason.message, reason.remedy))
        remedies.setdefault(remedy, []).append(cause)
    return Summary(
        verdict=result.verdict,
        tone=tone,
        headline=headline,
        explanation=explanation,
        risks=_risks(result),
        reading=READING.format(confidence=100 * result.policy.confidence),
        utility=_utility(result),
        findings=[Finding(causes=causes, remedy=remedy) for remedy, causes in remedies.items()],
    )


def _risks(result: Result) -> list[Gauge]:
    """The figures as the policy takes them: on its basis, and in its context."""
    risk, policy = result.risk, result.policy
    published = policy.basis == "published"
    attribution, membership = (
        measure.published if published and measure.status == "computed" else measure
        for measure in (risk.attribution, risk.membership)
    )
    baseline, context = risk.attribution.baseline.value, policy.context.probability
    return [
        _gauge(result, "attribution", attribution, policy.threshold, baseline, context),
        _gauge(result, "membership", membership, policy.membership_limit),
        _gauge(result, "copied", risk.copied, policy.copied_limit),
        *(_gauge(result, name, getattr(risk, name), policy.threshold) for name in policy.required),
    ]


def _gauge(
    result: Result,
    check: str,
    estimate: Estimate,
    limit: float,
    baseline: float | None = 0.0,
    scale: float = 1.0,
) -> Gauge:
    low, value, high = (
        None if bound is None else bound * scale
        for bound in (estimate.low, estimate.value, estimate.high)
    )
    bounds = None if low is None or value is None or high is None else (low, value, high)
    measured = bounds and result.risk.evidence.holdout == "usable"
    baseline = baseline * scale if measured and baseline is not None else None
    state, tone = _state(result, check, estimate, bounds, limit)
    top = min(max(1.5 * limit, 1.08 * (high or 0)), 1)
    details = [
        *([interval(low, high)] if bounds else []),
        f"limit {limit:g}",
        *([] if baseline is None else [f"baseline {figure(baseline)}"]),
    ]
    return Gauge(
        name=RISKS[check][0],
        question=RISKS[check][1],
        value=figure(value),
        details=details,
        state=state,
        tone=tone,
        svg=charts.gauge(bounds, limit, baseline, top, tone),
    )


def _state(
    result: Result,
    check: str,
    estimate: Estimate,
    bounds: tuple[float, float, float] | None,
    limit: float,
) -> tuple[str, Tone]:
    """A figure is shown as good only if it could have helped the release to pass."""
    evidence = result.risk.evidence
    if check == "copied" and any(copies.found for copies in result.risk.copy_checks):
        return "Copies found", "bad"
    if bounds is None:
        return "Check failed" if estimate.status == "failed" else "Not measured", "unsure"
    low, _, high = bounds
    if low > limit and result.verdict == "fail":
        return "Over the limit", "bad"
    if high > limit:
        return "May be over the limit", "unsure"
    # Beside earlier releases, a measure that broke on one shows only in a reason under its name.
    doubted, unsound = {check, "comparable", "evidence"}, False
    if check != "attribution":
        doubted |= {"control", "holdout", "person_id"}
        unsound = evidence.holdout != "usable"
    if check == "copied":  # a check for copies that broke, or that only suspects some
        doubted |= {copies.check for copies in result.risk.copy_checks}
        unsound |= any(c.suspected or c.status == "failed" for c in result.risk.copy_checks)
    if unsound or any(reason.check in doubted for reason in result.reasons):
        return "Not confirmed", "unsure"
    return "Within the limit", "good"


def _utility(result: Result) -> Gauge:
    score, least = result.utility.score, result.policy.minimum_utility
    state: tuple[str, Tone] = ("No minimum set", "none")
    if score is None:
        state = ("Not measured", "unsure")
    elif least is not None:
        state = ("Meets the minimum", "good") if score >= least else ("Below the minimum", "bad")
    return Gauge(
        name="Utility",
        question="How closely does the release follow the real data? 1 is best.",
        value=figure(score),
        details=["out of 1", *([] if least is None else [f"minimum {least:g}"])],
        state=state[0],
        tone=state[1],
        svg=charts.meter(score or 0, least),
    )
