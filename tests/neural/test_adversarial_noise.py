import numpy as np
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from benchmarks.methods import TABLES, halves
from synthgate.engine.learn.binning import Binning
from synthgate.engine.roles import Roles
from synthgate.engine.study import Study
from synthgate.engine.synthesis.neural.blocks import Blocks
from synthgate.engine.synthesis.neural.findings import predictability
from synthgate.engine.utility.measures import assess_utility
from synthgate.errors import InputError
from tests.building import related_rows, table
from tests.needs import need_extra
from tests.private.fitting import fit, sample

need_extra("neural", "jax", "optax")


def hide(real, *sensitive, **options):
    return fit("adversarial_noise", real, given={"roles": Roles(sensitive=sensitive)}, **options)


def test_tied_columns_form_a_block_and_come_apart_again():
    a, b = np.random.default_rng(0).integers(0, 6, (2, 1000), dtype=np.int32)
    codes = np.stack([a, b, a // 2])
    blocks = Blocks.of(codes)
    assert (blocks.columns, blocks.sizes) == ([(1,), (0, 2)], (6, 6))
    assert np.array_equal(blocks.apart(blocks.codes), codes)


def test_a_clue_is_removed_within_the_budget_and_pairs_stay_paired():
    rng = np.random.default_rng(0)
    secret, *noise = rng.integers(0, 2, (5, 3000))
    clue = np.where(rng.random(3000) < 0.7, 2 * secret, rng.integers(0, 4, 3000))
    real = table(secret=secret, clue=clue, name=3 - clue, **dict(zip("abcd", noise, strict=True)))
    model = hide(real, "secret")
    (found,) = predictability(model)
    assert (found.chance, found.before) == pytest.approx((0.5, 0.85), abs=0.03)
    assert found.after < 0.55

    moved = model.table
    assert np.array_equal(moved["name"].values, 3 - moved["clue"].values)
    changed = sum(1 * (moved[name].values != real[name].values) for name in real.names[1:])
    assert changed.max() <= 3
    assert np.mean(moved["secret"].values == secret) == pytest.approx(0.5, abs=0.04)
    assert moved["secret"].values.sum() == secret.sum()
    assert (sample(model, 10).rows, sample(model, 9999).rows) == (10, 3000)

    assert "still predict" in hide(real, "secret", rounds=1).notes[-1]


def test_it_needs_a_sensitive_column():
    with pytest.raises(InputError, match="at least one sensitive column"):
        hide(related_rows(100, 0))


@pytest.mark.slow
def test_race_is_hidden_on_adult_from_other_attackers_too(shared):
    path, roles, _ = TABLES["adult"]
    training, holdout = halves(path)
    moved = hide(training, "race").table
    known = moved.select(name for name in moved.names if name != "race")
    rows, race = Binning.fit(known, 32).apply(known).T, training["race"].values
    trees = HistGradientBoostingClassifier(class_weight="balanced", max_iter=30, random_state=0)
    linear = LogisticRegression(class_weight="balanced", alpha=20, max_iter=300)
    for attacker in (trees, make_pipeline(OneHotEncoder(handle_unknown="ignore"), linear)):
        guesses = attacker.fit(rows[::2], race[::2]).predict(rows[1::2])
        assert balanced_accuracy_score(race[1::2], guesses) == pytest.approx(0.2, abs=0.05)
    real, released = (
        assess_utility(Study(training, each, holdout, roles)).prediction.value
        for each in (training, moved)
    )
    assert real - released <= 0.03
