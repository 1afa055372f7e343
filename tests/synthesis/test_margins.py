"""Rare values are replaced, and what makes a column look real is kept."""

import numpy as np
import pandas as pd
import pytest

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
    shares = [0.05, 0.5, 0.95]
    np.testing.assert_allclose(np.quantile(new, shares), np.quantile(real, shares), rtol=0.02)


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
