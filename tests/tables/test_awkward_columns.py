"""Columns with little or nothing in them pass through a whole job."""

import numpy as np
import pandas as pd
import pytest

import synthgate

pytestmark = pytest.mark.slow


def people(seed, rows=400):
    rng = np.random.default_rng(seed)
    age = rng.integers(18, 90, rows)
    return pd.DataFrame(
        {
            "age": age,
            "sex": rng.choice(["F", "M"], rows),
            "income": (age * 500 + rng.normal(0, 4000, rows)).round(),
            "weight": rng.normal(75, 12, rows).round(1),
        }
    )


def assess(change=lambda frame: frame, release=None):
    leaky = pd.concat([people(1)[:80], people(3)[80:]]) if release is None else release
    return synthgate.assess(change(people(1)), change(leaky), holdout=change(people(2)), seed=1)


def test_an_empty_or_constant_column_changes_no_risk():
    plain, padded = assess().risk, assess(lambda f: f.assign(empty=None, constant="x")).risk
    for name in ("unified", "attribution", "membership", "copied"):
        assert getattr(padded, name).value == pytest.approx(getattr(plain, name).value), name


def test_a_column_empty_only_in_the_release_counts_against_utility():
    whole, emptied = assess(release=people(3)), assess(release=people(3).assign(weight=None))
    assert emptied.utility.score < whole.utility.score - 0.05


def test_empty_constant_and_lonely_values_are_carried_through_synthesis():
    real = people(1).assign(
        empty=np.nan,
        constant="x",
        flag=[1.0, np.nan] * 200,
        kind=["lonely", *["a", "b", "c"] * 133],
    )
    made = synthgate.synthesize(real, population_size=10**5, seed=1).to_frame(override=True)
    assert made.dtypes.equals(real.dtypes)
    assert made["empty"].isna().all()
    assert set(made["constant"]) == {"x"}
    assert set(made["flag"].dropna()) == {1}
    assert 0.3 < made["flag"].isna().mean() < 0.7
