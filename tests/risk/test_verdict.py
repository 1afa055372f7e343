"""The rules of the verdict, on figures made by hand."""

import pytest

from synthgate.engine.estimate import Estimate
from synthgate.engine.policy import PRESETS, Context, Policy, Recipient
from synthgate.engine.risk.attribution.measure import Attribution
from synthgate.engine.risk.copies.control import Control
from synthgate.engine.risk.copies.copied import Copied
from synthgate.engine.risk.copies.tally import CopyCheck
from synthgate.engine.risk.further.linkability import Linkability
from synthgate.engine.risk.membership.evidence import Evidence
from synthgate.engine.risk.membership.scores import Membership
from synthgate.engine.risk.report import Risk
from synthgate.engine.verdict import judge
from tests.risk.studies import checks

SOUND = Evidence(members=4_000, holdout_people=1_000, holdout="usable")
SAFE, UNSURE, OVER = (
    {"value": value, "low": value - 0.02, "high": value + 0.02} for value in (0.03, 0.08, 0.15)
)
TRUSTED = Context(recipient=Recipient(controls="high", motive="low", prevalence=0, breach=0.1))


def judged(policy=Policy(), utility=0.9, **changes):  # noqa: B008
    figures = {
        "attribution": Attribution(**SAFE, published=Estimate(**SAFE)),
        "membership": Membership(**SAFE, published=Estimate(**SAFE)),
        "copied": Copied(value=0, low=0, high=0.002),
        "evidence": SOUND,
    }
    judgement = judge(Risk.of(policy, **figures | changes), utility, policy)
    assert all(reason.message and reason.remedy for reason in judgement.reasons)
    return judgement.verdict, checks(judgement)


@pytest.mark.parametrize("model", [Attribution, Membership])
def test_upper_bounds_pass_and_lower_bounds_fail(model):
    name = model.__name__.lower()
    assert judged(**{name: model(**SAFE)}) == ("pass", set())
    assert judged(**{name: model(**UNSURE)}) == ("inconclusive", {name})
    assert judged(**{name: model(**OVER)}) == ("fail", {name})


def test_copies_have_a_limit_of_their_own():
    assert judged(copied=Copied(value=0.004, low=0, high=0.006)) == ("inconclusive", {"copied"})
    assert judged(copied=Copied(value=0.01, low=0.006, high=0.02)) == ("fail", {"copied"})
    assert judged(copy_checks=[CopyCheck(check="outliers", found=True)]) == ("fail", {"outliers"})


@pytest.mark.parametrize(
    "failure",
    [
        {"attribution": Attribution.failed("Broken.")},
        {"membership": Membership.failed("Broken.")},
        {"membership": Membership.not_applicable("Absent.")},
        {"copied": Copied.failed("Broken.")},
        {"copy_checks": [CopyCheck.failed("Broken.", check="identifiers")]},
        {"control": Control.failed("Broken.")},
        {"evidence": SOUND.model_copy(update={"failure": "Broken."})},
    ],
)
@pytest.mark.parametrize("preset", PRESETS)
def test_a_failure_never_yields_a_pass(failure, preset):
    assert judged(PRESETS[preset], **failure)[0] == "inconclusive"


def test_an_assumed_population_fails_only_what_the_release_adds():
    assumed = SOUND.model_copy(update={"population_assumed": True})
    for excess, verdict in ((SAFE, "inconclusive"), (OVER, "fail")):
        attribution = Attribution(**OVER, excess=Estimate(**excess))
        assert judged(attribution=attribution, evidence=assumed) == (verdict, {"attribution"})


def test_context_discounts_attribution_and_nothing_else():
    policy = Policy(context=TRUSTED)
    assert judged(policy, attribution=Attribution(**OVER))[0] == "pass"
    assert judged(policy, membership=Membership(**OVER))[0] == "fail"
    assert judged(policy, copied=Copied(value=0.01, low=0.006, high=0.02))[0] == "fail"


def test_unified_is_the_larger_figure_and_context_is_shown_apart():
    figures = {"attribution": Attribution(**OVER), "membership": Membership(**SAFE)}
    risk = Risk.of(Policy(context=TRUSTED), **figures, copied=Copied(), evidence=SOUND)
    assert (risk.unified.value, risk.in_context.value) == (0.15, 0.03)


def test_the_published_policy_decides_on_published_figures_but_refuses_copies():
    policy = PRESETS["published"]
    figures = {
        "attribution": Attribution(**OVER, published=Estimate(**SAFE)),
        "membership": Membership(value=0.5, low=0.4, high=0.6, published=Estimate(**OVER)),
    }
    assert judged(policy, **figures)[0] == "pass"
    assert judged(policy, attribution=Attribution(**SAFE, published=Estimate(**OVER)))[0] == "fail"
    assert judged(policy, copy_checks=[CopyCheck(check="exact_copies", found=True)])[0] == "fail"


def test_a_further_measure_counts_only_where_it_is_required():
    policy = Policy(required=("linkability",))
    assert judged(linkability=Linkability(**OVER))[0] == "pass"
    assert judged(policy, linkability=Linkability(**SAFE))[0] == "pass"
    assert judged(policy, linkability=Linkability(**OVER)) == ("fail", {"linkability"})
    assert judged(policy) == ("inconclusive", {"linkability"})


@pytest.mark.parametrize(
    ("score", "verdict"), [(0.8, "pass"), (0.79, "fail"), (None, "inconclusive")]
)
def test_minimum_utility(score, verdict):
    assert judged(Policy(minimum_utility=0.8), score)[0] == verdict
