"""Rare values are replaced, and what makes a column look real is kept."""

import numpy as np
import pandas as pd
import pytest

from synthgate.engine.synthesis.evening import evened_counts, evened_places
from synthgate.engine.synthesis.margins import blurred
from synthgate.engine.synthesis.rarity import pooled, reached
from tests.synthesis.patients import typed


def blur(values):
    column = typed(pd.DataFrame({"x": values}))["x"]
    return blurred(column, np.arange(len(values)), np.random.default_rng(0)).values


@pytest.fixture
def rng():
    return np.random.default_rng(1)


def test_new_numbers_have_the_real_distribution_and_no_real_extreme(rng):
    real = np.append(rng.lognormal(10, 1, 5000), 1e12).round(2)
    new = blur(real)
    assert np.isin(new, real).mean() < 0.01
    assert np.sort(real)[4] <= new.min()
    assert new.max() <= np.sort(real)[-5]
    # To follow the sample more closely than it follows its population would give members away.
    shares = np.array([0.01, 0.05, 0.25, 0.5, 0.75, 0.95, 0.99])
    below = np.sort(new).searchsorted(np.quantile(real, shares)) / len(new)
    assert (abs(below - shares) < 3 * np.sqrt(shares * (1 - shares) / len(new))).all()


def test_evening_brings_counts_nearer_the_truth_and_keeps_a_spike(rng):
    truth = 200 * np.exp(-((np.arange(80) - 40) ** 2) / 1500)
    truth[17] = 600
    counts = rng.poisson(truth).astype(float)
    even = evened_counts(counts, 1)
    assert even[17] == counts[17]
    assert even.sum() == pytest.approx(counts.sum())
    assert ((even - truth) ** 2 / truth).sum() < 0.3 * ((counts - truth) ** 2 / truth).sum()


@pytest.mark.parametrize("seed", range(10))
def test_evening_keeps_values_in_order_and_out_of_a_void(seed):
    rng = np.random.default_rng(seed)
    values = np.sort(np.append(rng.normal(0, 1, 1500), rng.lognormal(4, 0.3, 500)))
    places = evened_places(values, np.ones(2000, int), 1)
    assert (np.diff(places) >= 0).all()
    assert ((places > 5) & (places < 18)).sum() < 15


def test_a_sentinel_stays_apart_from_the_values_next_to_it(rng):
    new = blur(np.append(rng.gamma(3, 10, 400).round(1), [999.0] * 600))
    assert (new == 999).sum() == 600
    assert new[new != 999].max() < 150


def test_round_numbers_stay_round(rng):
    real = np.where(rng.random(3000) < 0.7, 100, 1) * 1.0
    real *= (rng.lognormal(12, 1, 3000) / real).round()
    assert (blur(real) % 100 == 0).mean() == pytest.approx(0.7, abs=0.05)


def test_office_hours_are_kept(rng):
    days = pd.bdate_range("2020-01-01", periods=1000)[rng.integers(0, 1000, 2000)]
    new = pd.to_datetime(
        blur(days + pd.to_timedelta(rng.integers(540, 1020, 2000), "min")), unit="s"
    )
    assert ((new.day_of_week < 5) & (new.hour >= 9) & (new.hour < 17)).mean() > 0.99
    assert (new.second == 0).all()


def test_a_value_that_a_few_people_have_is_dropped_where_there_is_no_crowd():
    assert np.isnan(blur([1.5, 2.5, 3.5] + [np.nan] * 50)).all()
    assert set(blur([0.0] * 100 + [731.0, 845.0])) == {0}


def test_rare_categories_are_counted_in_people(rng):
    column = typed(pd.DataFrame({"x": ["flu"] * 50 + ["kuru"] * 9 + [None] * 2}))["x"]
    one_each, four_people = np.arange(61), np.r_[np.arange(50), 50 + np.arange(11) // 3]
    assert pooled(column, one_each, rng) is column
    assert pooled(column, four_people, rng).values.tolist() == [column.values[0]] * 59 + [-1] * 2


def test_extremes_are_counted_in_people():
    values, people = np.arange(40.0), np.minimum(np.arange(40), 20)
    assert reached(values, people) == (4, 16)
