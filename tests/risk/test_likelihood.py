"""The attack that refits a model of the data, and the allowance for what it makes of a shift."""

import numpy as np
import pytest

from synthgate.engine.risk.attacks import likelihood
from synthgate.engine.risk.attacks.refitting import PRIOR, RATE, log_ratios
from synthgate.engine.risk.membership.scene import Scene
from synthgate.engine.risk.membership.shift import placebo_advantage
from synthgate.engine.study import Study
from synthgate.engine.synthesis.trees.classifier import UNLIMITED, Classifier
from tests.building import table
from tests.risk.studies import changed, study_of, verdict_on

CLINICS, TESTS, PEOPLE = 150, 6, 3_000
LEVELS = np.random.default_rng(0).normal(0, 1, (TESTS, CLINICS))


def results(levels, seed):
    """People whose results scatter round the levels of their clinic."""
    rng = np.random.default_rng(seed)
    clinic = rng.integers(0, CLINICS, PEOPLE)
    values = (levels[:, clinic] + rng.normal(0, 1, (TESTS, PEOPLE))).round(1)
    return table(clinic=clinic, **{f"test {at}": own for at, own in enumerate(values)})


def levels_of(people):
    clinic, *tests = (column.values for column in people)
    return np.array([np.bincount(clinic, values) / np.bincount(clinic) for values in tests])


def test_a_models_many_parameters_give_members_away_though_its_rows_are_new():
    training, holdout = results(LEVELS, 1), results(LEVELS, 2)
    judgement, risk = verdict_on(Study(training, results(levels_of(training), 3), holdout))
    strongest, second = risk.membership.attacks[:2]
    assert (judgement.verdict, strongest.name) == ("fail", "regression")
    assert second.advantage.value < 0.09


def test_the_same_model_of_other_people_gives_nobody_away():
    training, holdout, others = (results(LEVELS, seed) for seed in (1, 2, 4))
    scene = Scene(Study(training, results(levels_of(others), 3), holdout))
    assert likelihood.area(scene) == pytest.approx(0.5, abs=0.02)


def test_the_ratios_of_one_question_follow_their_formula():
    rng = np.random.default_rng(0)
    source, yes = rng.integers(0, 3, 90).astype(np.uint8), np.arange(90) >= 50
    nothing = np.empty(0, np.float32)
    question = Classifier(
        np.array([[0, 1, 2, 0, 0]]), np.array([[0.25, 1 / 3]]), np.empty((0, 3), np.int64),
        np.empty((0, 2), np.uint32), np.empty((0, 32), np.uint8), nothing, nothing,
    )  # fmt: skip
    bins, groups = np.empty((90, 0), np.uint8), np.empty((0, 256), np.uint32)
    error, sizes, starts = yes - 0.25, np.bincount(source), np.array([0, 50, 90])
    found, residuals = log_ratios(bins, groups, starts, source, sizes, 0, *UNLIMITED, *question)
    assert residuals == pytest.approx(90 * error)

    information = np.bincount(source, (0.25 * 0.75 + error**2) / 2)
    shift = RATE * np.bincount(source, error) / (information + PRIOR * sizes / sizes[:2].mean())
    real = source < 2
    assert found[real] == pytest.approx(error[real] * (shift[2] - shift[1 - source[real]]))


def test_a_shift_that_only_this_attack_sees_fails_no_release():
    drift = np.random.default_rng(5).normal(0, 0.4, LEVELS.shape)
    training, holdout = results(LEVELS, 1), results(LEVELS + drift, 2)
    judgement, risk = verdict_on(Study(training, results(LEVELS, 3), holdout))
    assert risk.membership.attacks[0].advantage.low > 0.09
    assert judgement.verdict == "inconclusive"


def test_nothing_is_allowed_for_a_holdout_of_the_same_population():
    assert placebo_advantage(Scene(study_of(lambda training, *_: training))) == 0


@pytest.mark.parametrize(
    "release",
    [
        lambda _, __, fresh: fresh.take(slice(1)),
        lambda _, __, fresh: fresh.select(["cost"]),
        lambda _, __, fresh: changed(fresh, cost=np.where(fresh["sex"].values, np.inf, -1e30)),
        lambda _, __, fresh: changed(fresh, ward=fresh["ward"].values + 200),
    ],
)
def test_an_odd_release_still_gets_scores(release):
    assert np.isfinite(likelihood.score(Scene(study_of(release, people=200)))).all()
