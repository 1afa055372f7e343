"""On OpenDP's real noise, so each bar is over five standard errors away."""

import numpy as np
import pytest
from scipy.special import softmax

from tests.needs import need_extra
from tests.private.fitting import fit, sample, table_of, words

need_extra("dp", "opendp")

from synthgate.engine.synthesis.private.curator import Curator, not_negative  # noqa: E402


def test_noise_is_whole_and_scales_with_the_rows_of_a_person():
    noisy = Curator(1, 0, rows_per_person=3).noisy(np.full(5000, 100), rho=0.005)
    assert np.array_equal(noisy, noisy.round())
    assert noisy.std() == pytest.approx(3 / np.sqrt(2 * 0.005), rel=0.06)


def test_the_row_count_is_noisy_and_no_seed_repeats_it():
    real = table_of(words("x", ["a"] * 6000))
    counts = [sample(fit("mst", real, 1, seed=7)).rows for _ in range(5)]
    assert len(set(counts)) > 1
    assert counts == pytest.approx([6000] * 5, abs=400)


def test_the_budget_cannot_be_overspent():
    curator = Curator(1, 1e-6, 1)
    curator.noisy(np.array([1]), 0.6)
    with pytest.raises(RuntimeError):
        curator.best(np.zeros(2), 1, 0.5)
    with pytest.raises(RuntimeError):
        curator.common(np.zeros(2), 0.1, 2e-6)


def test_one_persons_sign_does_not_show_in_a_common_zero():
    for place in range(100):
        zeros = np.insert(np.zeros(99), place, -0.0)
        assert not np.signbit(Curator(1, 1e-6, 1).common(zeros, 1, 1e-6)[0]).any()


def test_the_choice_follows_the_exponential_mechanism_among_the_allowed():
    curator, scores, rho = Curator(1e6, 0, 1), np.array([0.0, 2, 4, *[50] * 20]), 0.5
    chosen = [curator.best(scores, 2, rho, lambda index: index < 3) for _ in range(1700)]
    # With epsilon = sqrt(8 rho), the chances go with exp(epsilon score / (2 sensitivity)).
    expected = softmax(np.sqrt(8 * rho) * scores[:3] / 4)
    assert np.bincount(chosen) / len(chosen) == pytest.approx(expected, abs=0.06)


def test_a_value_that_one_person_tips_over_is_named_less_often_than_delta():
    named, _ = Curator(1, 1, 1).common(np.arange(10_000) // 2 * 1.0, rho=0.02, delta=0.05)
    assert 0.01 < len(named) / 5000 < 0.05


def test_one_persons_value_is_never_named_however_large_the_budget():
    values = np.repeat([1.0, 2.0], [3, 50])
    assert Curator(1e9, 1, rows_per_person=3).common(values, 1e9, 0.5)[0].tolist() == [2]


def test_negative_counts_are_paid_for_by_the_positive_ones():
    assert not_negative(np.array([10.0, -4, 6, 1])) == pytest.approx([8.5, 0, 4.5, 0], abs=0.01)
