"""Planted leaks must fail, and people who were never used must not."""

from dataclasses import replace

import numpy as np
import pytest

from synthgate.engine.genomics import bits
from synthgate.engine.genomics.models import recomb
from synthgate.engine.genomics.models.options import RecombOptions
from synthgate.engine.genomics.models.strands import Lesson
from synthgate.engine.genomics.privacy import risk as measures
from synthgate.engine.genomics.privacy.attacks import all_attacks
from synthgate.engine.genomics.privacy.lineup import Lineup
from synthgate.engine.genomics.privacy.nearest import nearest
from synthgate.engine.genomics.privacy.pairs import pair_scores
from synthgate.engine.genomics.study import CohortStudy
from synthgate.engine.learn.discriminator import auc
from synthgate.engine.policy import Policy
from synthgate.engine.verdict import judge
from tests.genomics.cohorts import cohort_of, flags_of, flipped, paired_anew, simulate

TRAINING, HOLDOUT, FRESH = (simulate(1000, seed=seed) for seed in range(3))
RNG = np.random.default_rng


def judged(release, holdout=HOLDOUT, training=TRAINING):
    risk = measures.assess_risk(Lineup(CohortStudy(training, release, holdout)), Policy())
    judgement = judge(risk, None, Policy())
    return judgement.verdict, risk, {reason.check for reason in judgement.reasons}


def unphased(cohort):
    return replace(cohort, alleles=cohort.genotypes, phased=False)


def mosaic(real):
    return recomb.fit(Lesson(real, RNG(0)), RecombOptions(switch_rate=200))(1000, RNG(1))


def areas(training, release, holdout):
    lineup = Lineup(CohortStudy(training, release, holdout))
    return {a.name: auc(*lineup.sides(a.scores)[::-1]) for a in all_attacks(lineup)}


def test_nearest_against_brute_force():
    flags = RNG(0).random((70, 130)) < 0.5
    expected = (flags[:, None] != flags).sum(axis=2)
    expected[np.arange(70)[:, None] // 2 == np.arange(70) // 2] = 999
    found = nearest(bits.pack(flags), bits.pack(flags), own=2)
    assert np.array_equal(found.distances, np.sort(expected)[:, :2])
    assert np.array_equal(found.rows, expected.argmin(axis=1))
    by_person = nearest(bits.pack(flags), bits.pack(flags[::2]), own=2)
    assert np.array_equal(by_person.distances, np.sort(expected[:, ::2])[:, :2])


def test_fresh_people_pass_and_the_control_is_seen():
    verdict, risk, _ = judged(FRESH)
    assert verdict == "pass"
    assert risk.control.value <= risk.control.disguised <= 0.02
    assert risk.attribution.baseline.value > risk.attribution.value


@pytest.mark.parametrize(
    "release",
    [
        TRAINING,
        flipped(TRAINING, 0.05),
        paired_anew(TRAINING),
        unphased(TRAINING),
        unphased(paired_anew(TRAINING)),
        mosaic(TRAINING),
        FRESH.stacked(TRAINING.take([17])),
        TRAINING.take(slice(20)),
    ],
    ids=["copy", "noisy", "paired", "unphased", "both", "mosaic", "one", "few"],
)
def test_leaks_fail(release):
    assert judged(release)[0] == "fail"


def test_a_genotype_is_traced_to_the_two_haplotypes_that_it_is_the_sum_of():
    flags = flags_of(TRAINING)
    mixed = unphased(cohort_of(np.stack([flags[[3], 0], flags[[8], 1]], axis=1)))
    scores = pair_scores(TRAINING, FRESH.stacked(mixed))
    assert set(np.argsort(scores)[-2:]) == {2 * 3, 2 * 8 + 1}
    assert pair_scores(TRAINING, TRAINING).max() < scores.max() / 2


def test_children_of_the_training_people_fail():
    parents = flags_of(TRAINING).reshape(500, 2, 2, -1)
    first = np.arange(TRAINING.sites) < RNG(0).integers(TRAINING.sites, size=(500, 2, 1))
    assert judged(unphased(cohort_of(np.where(first, *parents.transpose(2, 0, 1, 3)))))[0] == "fail"


def test_a_lineup_that_is_split_anew_needs_no_second_search():
    real, member = TRAINING.take(slice(90)), RNG(0).random(90) < 0.5
    split = Lineup(CohortStudy(real, real)).split(member, FRESH)
    for view, apart in Lineup(split.study).apart.items():
        assert np.array_equal(split.apart[view], apart)


def test_a_copy_gives_away_hidden_variants_and_its_rows_are_named():
    assert judged(TRAINING)[1].attribution.low > 0.5
    assert judged(FRESH.stacked(TRAINING.take([17])))[1].copy_checks[0].rows == (18,)


@pytest.mark.parametrize("disguise", [lambda real: flipped(paired_anew(real), 0.01), mosaic])
def test_a_holdout_that_was_trained_on_hides_nothing(disguise):
    verdict, risk, _ = judged(disguise(TRAINING.stacked(HOLDOUT)))
    assert (verdict, risk.evidence.holdout) == ("fail", "trained_on")


def test_without_a_fit_holdout_nothing_passes_and_a_copy_still_fails():
    for holdout, state in (
        (None, "missing"),
        (HOLDOUT.stacked(flipped(TRAINING.take(slice(100)), 0.002)), "overlapping"),
        (simulate(1000, seed=4, second_share=0.9), "shifted"),
    ):
        verdict, risk, _ = judged(FRESH, holdout)
        assert (verdict, risk.evidence.holdout) == ("inconclusive", state)
    assert judged(flipped(TRAINING, 0.01), None)[0] == "fail"


def test_a_copy_cannot_pass_inverted_or_mostly_blank():
    missing = bits.pack(RNG(0).random((1000, 2, TRAINING.sites)) < 0.9)
    blank = replace(TRAINING, alleles=TRAINING.alleles & ~missing, missing=missing)
    for release in (flipped(TRAINING, 1), blank):
        assert "comparable" in judged(release)[2]


def test_frequencies_alone_give_members_away_even_behind_ancestry():
    rng = RNG(0)
    chances = rng.uniform(0.1, 0.9, (2, 1500))

    def people(populations):
        return rng.random((200, 2, 1500)) < chances[np.arange(200) % populations, None]

    for populations, homer_sees in ((1, True), (2, False)):
        training = people(populations)
        groups = [training[n::populations] for n in range(populations)]
        release = np.concatenate([rng.permuted(group, axis=0) for group in groups])
        found = areas(*map(cohort_of, (training, release, people(populations))))
        assert found["frequencies_by_ancestry"] > 0.9
        assert found["dwork"] > 0.52
        assert found["homer"] > 0.9 or not homer_sees


def test_rare_alleles_give_members_away():
    flags = flags_of(simulate(200, 1000))
    flags[:, :, 600:] = 0
    flags[np.arange(400) // 2, 0, 600 + np.arange(400)] = 1
    release = RNG(0).permuted(flags[:100], axis=0)
    assert areas(*map(cohort_of, (flags[:100], release, flags[100:])))["rare_alleles"] > 0.95


@pytest.mark.parametrize(
    "broken", ["all_attacks", "near_copies", "hidden_variants", "weigh_evidence"]
)
def test_a_measure_that_breaks_yields_no_pass(broken, monkeypatch):
    monkeypatch.setattr(measures, broken, lambda *arguments: 1 / 0)
    assert judged(FRESH)[0] == "inconclusive"
