"""Scores in, figures out: no table is involved."""

import numpy as np
import pytest
from scipy import stats

from synthgate.engine.risk.copies.copied import assess_copied
from synthgate.engine.risk.membership.scores import Scores, assess_membership


def normal_scores(rng, lead, members=2_000, others=1_000, name="attack"):
    natural = rng.normal(0, 1, members + others)
    sides = rng.normal(lead, 1, members), rng.normal(0, 1, others)
    return Scores(name, *sides, finds_copies=True, natural=natural)


def assessed(attacks, share=0.05, **more):
    return assess_membership(attacks, share, 0.95, np.random.default_rng(0), **more)


def test_figures_follow_the_formulas():
    # Both halves can only choose one cut-off: TPR is 0.5 and FPR 0.02, at a member share of 0.1.
    scores = Scores("attack", np.arange(1_000) % 2, 1 * (np.arange(1_000) % 50 == 0))
    membership = assessed([scores], 0.1, published=scores)
    f1, naive = 2 * 0.05 / (0.05 + 0.018 + 0.1), 0.2 / 1.1
    assert membership.advantage == pytest.approx(0.48)
    assert membership.relative_f1 == pytest.approx((f1 - naive) / (1 - naive))
    assert membership.precision == pytest.approx(0.05 / 0.068)
    assert membership.value == membership.relative_f1 == membership.published.value
    assert membership.low < membership.value < membership.high


def test_the_strongest_attack_is_named_with_its_roc_curve():
    rng = np.random.default_rng(0)
    attacks = [normal_scores(rng, lead, 20_000, 20_000, str(lead)) for lead in (0, 1, 0.3)]
    membership = assessed(attacks, 0.5)
    best, *_, blind = membership.attacks
    assert (membership.attack, blind.name) == ("1", "0")
    assert membership.advantage == pytest.approx(2 * stats.norm.cdf(0.5) - 1, abs=0.02)
    assert best.auc == pytest.approx(stats.norm.cdf(0.5**0.5), abs=0.01)
    for point in (*best.roc[1:], *best.power):
        assert point.tpr == pytest.approx(stats.norm.sf(stats.norm.isf(point.fpr) - 1), abs=0.02)
    assert [point.fpr for point in best.power] == [0.001, 0.01, 0.05, 0.1]
    expected = stats.mannwhitneyu(attacks[0].members, attacks[0].others, alternative="greater")
    assert blind.p_value == pytest.approx(expected.pvalue, abs=0.001)


def test_picking_the_best_of_many_blind_attacks_finds_nothing():
    rng = np.random.default_rng(0)
    runs = [assessed([normal_scores(rng, 0, 400, 400) for _ in range(8)]) for _ in range(60)]
    assert abs(np.mean([run.advantage for run in runs])) < 0.012
    assert np.mean([run.low > 0 for run in runs]) <= 0.1


@pytest.mark.slow
@pytest.mark.parametrize("lead", [0, 0.25, 1])
def test_the_bounds_on_membership_cover_the_truth(lead):
    rng, truth = np.random.default_rng(0), 2 * stats.norm.cdf(lead / 2) - 1
    runs = [assessed([normal_scores(rng, lead)], 0.5) for _ in range(600)]
    covered = np.mean([run.low <= truth for run in runs]), np.mean([r.high >= truth for r in runs])
    assert min(covered) >= 0.94


@pytest.mark.slow
def test_one_attack_at_the_limit_is_not_lost_among_blind_ones():
    rng, leads = np.random.default_rng(0), [2 * stats.norm.ppf(0.5 + 0.09 / 2), *[0] * 9]
    runs = [assessed([normal_scores(rng, lead, 1_000) for lead in leads]) for _ in range(200)]
    assert np.mean([run.high >= 0.09 for run in runs]) >= 0.93


@pytest.mark.parametrize("share", [0, 0.005, 0.05])
def test_the_bounds_on_copied_cover_the_truth(share):
    rng, runs = np.random.default_rng(0), []
    for _ in range(500):
        scores = normal_scores(rng, 0, 4_000, 3_000)
        scores.members[rng.random(4_000) < share] = 10
        runs.append(assess_copied([scores], 0.95))
    assert np.mean([run.low <= share for run in runs]) >= 0.945
    assert np.mean([run.high >= share * 0.999 for run in runs]) >= 0.945


def test_a_thousand_held_out_people_usually_bound_copies():
    rng = np.random.default_rng(0)

    runs = (
        assess_copied([normal_scores(rng, 0, 4_000) for _ in range(3)], 0.95) for _ in range(300)
    )
    assert np.mean([run.high <= 0.005 for run in runs]) > 0.93


def test_faint_copies_count_when_no_holdout_person_comes_as_near():
    scores = normal_scores(np.random.default_rng(0), 0, 4_000)
    scores.members[:80], scores.natural[:100] = 5, 6
    assert assess_copied([scores], 0.95).low > 0.005


@pytest.mark.parametrize("share", [1e-9, 0.5, 1.0])
@pytest.mark.parametrize("people", [1, 2, 5_000])
def test_tied_scores_and_extreme_shares_give_no_risk(people, share):
    membership = assessed([Scores("attack", np.zeros(people), np.zeros(people))], share)
    assert (membership.value, membership.low) == (pytest.approx(0, abs=1e-9), 0)
    assert (membership.high > 0.09) == (people < 5_000)
