"""The structure that `trees` learns, and the people that it must not learn."""

import numba
import numpy as np
import pandas as pd
import pytest

from synthgate.engine.roles import Roles
from synthgate.engine.tables.writing import write_table
from tests.synthesis.patients import ROLES, patients, release, synthetic

REAL = patients()


@pytest.fixture(scope="module")
def made():
    return synthetic(REAL, ROLES, rows=3000)


def test_what_never_happens_stays_impossible(made):
    maternity = made[made["ward"] == "C3"]
    assert len(maternity) / len(made) == pytest.approx((REAL["ward"] == "C3").mean(), abs=0.005)
    assert (maternity["sex"] == "F").all()
    assert maternity["age"].max() < 45


def test_missingness_and_point_masses_are_kept(made):
    assert (made["weight"].isna() == (made["age"] > 75)).all()
    assert (made["drugs"] == 0).mean() == pytest.approx((REAL["drugs"] == 0).mean(), abs=0.01)


def test_a_short_gap_between_far_flung_dates_is_kept(made):
    real, stays = ((f["discharged"] - f["admitted"]).dt.days for f in (REAL, made))
    assert stays.mean() == pytest.approx(real.mean(), abs=0.2)
    assert stays.std() == pytest.approx(real.std(), abs=0.3)


def test_a_ratio_is_kept_far_more_finely_than_any_bin():
    rng = np.random.default_rng(0)
    real = pd.DataFrame({"kg": rng.normal(75, 12, 2000), "m": rng.normal(1.7, 0.1, 2000)}).round(2)
    made = synthetic(real.assign(bmi=(real["kg"] / real["m"] ** 2).round(1)))
    assert np.quantile(np.abs(made["kg"] / made["m"] ** 2 - made["bmi"]), 0.95) < 0.15


def test_a_rate_that_depends_on_another_column_is_kept_as_a_ratio():
    rng = np.random.default_rng(0)
    real = pd.DataFrame({"loan": rng.lognormal(9, 1, 3000), "plan": rng.choice(["a", "b"], 3000)})
    rates = {"a": 0.031, "b": 0.033}
    made = synthetic(real.assign(fee=real["loan"] * real["plan"].map(rates)).round(2))
    errors = np.abs(made["fee"] / made["loan"] / made["plan"].astype(str).map(rates) - 1)
    assert np.quantile(errors, 0.9) < 0.01


def test_a_number_meets_its_ceiling_as_often_as_it_should_and_never_passes_it():
    rng = np.random.default_rng(0)
    loan, settled = rng.lognormal(9, 1, 3000), rng.random(3000) < 0.1
    paid = np.where(settled, loan, loan * rng.random(3000))
    made = synthetic(pd.DataFrame({"loan": loan, "settled": settled, "paid": paid}).round(2))
    assert (made["paid"] <= made["loan"]).all()
    assert ((made["paid"] == made["loan"]) == made["settled"].astype(bool)).mean() > 0.98


def test_a_strong_link_does_not_carry_the_chance_links_of_rare_levels():
    rng = np.random.default_rng(0)
    code = np.append(rng.integers(0, 2, 6000), rng.integers(2, 250, 2000))
    ill = rng.random(8000) < np.select([code == 0, code == 1], [0.02, 0.98], 0.5)
    real = pd.DataFrame({"code": [f"D{c}" for c in code], "ill": ill})
    rates = [f.groupby(f["code"].astype(str))["ill"].mean() for f in (real, synthetic(real))]
    rare = pd.concat(rates, axis=1).drop(["D0", "D1"]).dropna().astype(float)
    assert rates[1]["D0"] < 0.05
    assert (rare.iloc[:, 1] - 0.5).abs().mean() < 0.2


def test_many_small_effects_add_up():
    rng = np.random.default_rng(0)
    flags = rng.random((4000, 30)) < 0.5
    real = pd.DataFrame(flags).add_prefix("flag")
    real["ill"] = rng.random(4000) < 1 / (1 + np.exp(-0.3 * (flags.sum(axis=1) - 15)))

    def strength(frame):
        return np.corrcoef(frame.iloc[:, :30].sum(axis=1), frame["ill"].astype(float))[0, 1]

    assert strength(synthetic(real)) > 0.85 * strength(real)


def test_small_effects_order_a_number_within_each_half_too():
    rng = np.random.default_rng(0)
    flags = pd.DataFrame(rng.integers(0, 2, (3000, 20))).add_prefix("flag").map("ny".__getitem__)
    real = flags.assign(level=((flags == "y").sum(axis=1) + rng.normal(0, 2, 3000)).round(2))

    def link(frame):
        upper = frame[frame["level"] > frame["level"].median()]
        return (upper[flags.columns] == "y").sum(axis=1).corr(upper["level"])

    assert link(synthetic(real, options={"smoothing": 3})) == pytest.approx(link(real), abs=0.12)


def test_draws_are_balanced_within_pairs_of_columns():
    rng = np.random.default_rng(0)
    made = synthetic(
        pd.DataFrame(rng.choice(["a", "b"], (4000, 12))).add_prefix("coin"),
        rows=4000,
        options={"smoothing": 256},
    )
    correlations = np.corrcoef((made == "a").to_numpy(float).T)[np.triu_indices(12, 1)]
    assert correlations.std() < 0.3 / np.sqrt(4000)


def test_a_thousand_levels_keep_their_link_to_another_column():
    rng = np.random.default_rng(0)
    code = rng.integers(0, 1000, 20_000)
    sex = np.where(rng.random(20_000) < np.where(code % 2, 0.9, 0.1), "F", "M")
    made = synthetic(pd.DataFrame({"code": [f"D{c}" for c in code], "sex": sex}))
    odd = made["code"].astype(str).str[1:].astype(int) % 2 == 1
    assert made["code"].nunique() > 990
    assert (odd == (made["sex"] == "F")).mean() > 0.8


def test_one_persons_many_rows_are_not_a_pattern():
    rng = np.random.default_rng(0)
    crowd = {"id": np.arange(2000), "age": rng.integers(20, 60, 2000)}
    crowd |= {"town": rng.choice(list("ABCD"), 2000), "drug": rng.choice(list("WXYZ"), 2000)}
    frequent = {"id": 9999, "age": 33, "town": "B", "drug": "Y", "dose": 123.45, "clinic": "only"}
    real = pd.DataFrame(crowd).assign(dose=rng.normal(50, 9, 2000).round(2), clinic="main")
    made = synthetic(pd.concat([real, pd.DataFrame([frequent] * 60)]), Roles(person_id="id"))
    assert not (made["clinic"] == "only").any()
    assert made["dose"].max() < real["dose"].max()
    assert len(made.query("age == 33 and town == 'B' and drug == 'Y'")) < 20


def test_the_seed_alone_decides_the_table(monkeypatch):
    def written(threads, seed):
        monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", threads)
        return write_table(release(REAL, ROLES, seed, rows=13_000).table, "csv")

    assert written(1, 7) == written(3, 7) != written(3, 8)


@pytest.mark.parametrize("seed", range(40))
def test_awkward_tables_give_valid_releases(seed):
    rng = np.random.default_rng(seed)
    rows = int(rng.choice([1, 2, 6, 12, 40, 300]))
    start = pd.Timestamp("2020-01-01")
    kinds = {
        "constant": np.ones(rows),
        "empty": np.full(rows, np.nan),
        "huge": rng.normal(0, 1e150, rows),
        "tiny": rng.normal(0, 1e-12, rows),
        "heavy": rng.standard_cauchy(rows).round(2),
        "infinite": np.where(rng.random(rows) < 0.2, np.inf, rng.random(rows)),
        "count": rng.poisson(0.2, rows),
        "serial": np.arange(rows),
        "double": 2.0 * np.arange(rows),
        "flag": rng.random(rows) < 0.1,
        "word": rng.choice(list("abcdefghij"), rows),
        "moment": start + pd.to_timedelta(rng.integers(0, 10**6, rows), "min"),
        "month": pd.to_datetime({"year": 2020, "month": rng.integers(1, 13, rows), "day": 1}),
    }
    real = pd.DataFrame({name: kinds[name] for name in rng.choice(list(kinds), 6, replace=False)})
    real = real.mask(rng.random(real.shape) < rng.choice([0, 0.5])).assign(last=1)
    made = release(real, rows=50, options={"smoothing": rng.choice([1, 64])}).table
    assert (made.names, made.rows) == (list(real), 50)
    for column in made:
        if column.ordered:
            assert not np.isinf(column.values).any()
            np.testing.assert_array_equal(column.values, column.rounded(column.values))
