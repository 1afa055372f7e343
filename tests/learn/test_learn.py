import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import roc_auc_score

from synthgate.engine.learn.binning import Binning
from synthgate.engine.learn.boosting import fit_boosted
from synthgate.engine.learn.discriminator import auc, cross_scores
from tests.building import related_rows, shuffled, table


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.floats(allow_infinity=False), min_size=1, max_size=80), st.integers(3, 20))
def test_bins_keep_order_and_set_missing_apart(values, most):
    values = np.sort(values)
    source = table(x=values)
    binning = Binning.fit(source, most)
    codes = binning.apply(source)[0].astype(int)
    assert codes.max() < binning.counts[0] <= most
    assert ((codes == 0) == np.isnan(values)).all()
    assert (np.diff(codes[codes > 0]) >= 0).all()


def test_a_point_mass_leaves_bins_for_the_other_values():
    source = table(x=np.r_[np.zeros(9000), np.arange(1.0, 1001)])
    assert Binning.fit(source, 11).counts[0] >= 7


def test_rare_and_unseen_levels_share_the_last_bin():
    binning = Binning.fit(table(x=[5, 5, 5, 2, 2, 7]), 4)
    assert binning.apply(table(x=[-1, 5, 2, 7, 200]))[0].tolist() == [0, 1, 2, 3, 3]


def test_auc_agrees_with_scikit_learn_under_ties():
    rng = np.random.default_rng(0)
    low, high = rng.integers(0, 5, 40), rng.integers(1, 6, 70)
    assert auc(low, high) == pytest.approx(roc_auc_score([0] * 40 + [1] * 70, np.r_[low, high]))


def test_boosted_trees_predict_as_well_as_scikit_learns():
    train, test = related_rows(4000, 1), related_rows(4000, 2)
    binning = Binning.fit(train.select(["group", "age", "income"]))
    codes, labels = binning.apply(train), train["outcome"].values
    ours = fit_boosted(codes, binning, labels).score(binning.apply(test))
    peer = HistGradientBoostingClassifier(random_state=0).fit(codes.T, labels)
    theirs = peer.decision_function(binning.apply(test).T)
    truth = test["outcome"].values
    assert roc_auc_score(truth, ours) > roc_auc_score(truth, theirs) - 0.005


def test_regression_recovers_a_function_of_unordered_levels():
    rng = np.random.default_rng(0)
    level, effect = rng.integers(0, 50, 5000), rng.normal(size=50)
    binning = Binning.fit(table(level=level))
    codes = binning.apply(table(level=level))
    fitted = fit_boosted(codes, binning, effect[level], regression=True).score(codes)
    assert np.abs(fitted - effect[level]).max() < 0.05


def test_the_discriminator_finds_broken_relations_and_nothing_else():
    real, other, rng = related_rows(3000, 1), related_rows(3000, 2), np.random.default_rng(0)
    assert auc(*cross_scores(real, other, rng)) == pytest.approx(0.5, abs=0.03)
    assert auc(*cross_scores(real, shuffled(other), rng)) > 0.9


def test_repeated_people_are_not_mistaken_for_a_difference():
    person, rng = np.arange(4000) % 400, np.random.default_rng(0)
    a, b = related_rows(400, 1).take(person), related_rows(400, 2).take(person)
    assert auc(*cross_scores(a, b, rng)) > 0.8
    assert auc(*cross_scores(a, b, rng, person, person)) < 0.56
