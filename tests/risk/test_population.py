from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import betabinom

from benchmarks.attribution import drawn, population
from synthgate.engine.policy import Policy
from synthgate.engine.risk.attribution.pitman_yor import Fit, PitmanYor
from synthgate.engine.risk.attribution.reidentification import reidentification
from synthgate.engine.risk.classes import Classes
from synthgate.engine.roles import Roles
from synthgate.engine.study import Study
from tests.building import table

POLICY = Policy()


def seated(discount, strength, people, rng):
    """Each person's class, by breaking a stick; what is left of it is classes of one."""
    breaks = rng.beta(1 - discount, strength + discount * np.arange(1, 200_000))
    return np.searchsorted(1 - np.cumprod(1 - breaks), rng.random(people)) % 199_999


def test_joint_classes_stay_exact_past_64_bits():
    rng = np.random.default_rng(0)
    rows = rng.integers(0, 200, (300, 30))[rng.integers(0, 300, 1000)]
    classes = Classes.joint((Classes.of_values(column) for column in rows.T), len(rows))
    assert classes.count == len(np.unique(rows, axis=0))
    assert np.array_equal(rows[classes.examples()[classes.ids]], rows)


@pytest.mark.parametrize("discount", [0.001, 0.5, 0.95])
@pytest.mark.parametrize("unseen", [0, 2000, 400_000])
def test_risk_is_the_beta_binomial_mean_of_one_over_f(discount, unseen):
    sizes, more = np.array([1, 2, 7, 150]), np.arange(unseen + 1)
    exact = [
        betabinom.pmf(more, unseen, f - discount, 300 + 2000 - f + discount) @ (1 / (f + more))
        for f in sizes
    ]
    assert PitmanYor(discount, 300, 2000, unseen).risk(sizes) == pytest.approx(exact, rel=2e-3)


def test_fit_recovers_the_process():
    sizes = np.bincount(seated(0.3, 200, 50_000, np.random.default_rng(1)))
    model = Fit(sizes, 10**6).best
    assert (model.discount, model.strength) == pytest.approx((0.3, 200), rel=0.15)


def test_with_no_repeat_everybody_is_taken_as_unique_but_not_surely():
    real = table(code=np.arange(30))
    roles = Roles(quasi_identifiers=["code"])
    risk = reidentification(Study(real, real, roles=roles, population_size=10**6), POLICY)
    assert (risk.value, risk.high) == pytest.approx((1, 1))
    assert risk.low < 0.1


def test_bounds_cover_a_simulated_population():
    rng, covered = np.random.default_rng(2), []
    everybody = seated(0.4, 500, 40_000, rng).astype(float)
    truth = len(np.unique(everybody)) / len(everybody)
    for _ in range(40):
        real = table(code=rng.choice(everybody, 2000, replace=False))
        study = Study(real, real, roles=Roles(quasi_identifiers=["code"]), population_size=40_000)
        risk = reidentification(study, POLICY)
        covered.append(risk.low <= truth <= risk.high < 2.5 * truth)
    assert np.mean(covered) >= 0.9


def test_without_a_population_the_real_people_are_all_of_it():
    training, holdout = table(code=[0, 1, 2, 2]), table(code=[0, 3])
    study = Study(training, training, holdout, Roles(quasi_identifiers=["code"]))
    risk = reidentification(study, POLICY)
    assert (risk.population, risk.classes, risk.uniques, risk.maximum) == ("assumed", 3, 0.5, 1)
    assert (risk.value, risk.population_to_sample) == pytest.approx((2.5 / 4, 3 / 6))


def test_a_person_does_not_hide_among_their_own_visits():
    real = table(patient=[0, 0, 0, 0, 1, 2], code=[5, 5, 5, 5, 6, 6])
    study = Study(real, real, roles=Roles(quasi_identifiers=["code"], person_id="patient"))
    assert reidentification(study, POLICY).value == pytest.approx((1 + 0.5 + 0.5) / 3)


@pytest.mark.parametrize("seed", range(3))
def test_fulton_at_ten_percent_is_within_three_points(shared, seed):
    everybody, roles = population("fulton_pums")
    study = drawn(everybody, roles, 0.1, 0, seed)
    truth = reidentification(Study(everybody, everybody, roles=roles), POLICY).value
    counted = reidentification(replace(study, population=everybody), POLICY)
    assert reidentification(study, POLICY).value == pytest.approx(truth, abs=0.03)
    assert counted.value == pytest.approx(truth, abs=0.03)
