import numpy as np
import pytest
from scipy import stats

from synthgate.engine.risk import intervals
from synthgate.engine.risk.intervals import Count


def coverage(bounds, truth):
    """How often the lower bounds, and the upper bounds, are on the right side of the truth."""
    _, low, high = np.array(bounds).T
    return (low <= truth).mean(), (high >= truth).mean()


@pytest.mark.parametrize("confidence", [0.9, 0.95, 0.99])
@pytest.mark.parametrize("total", [20, 200, 3_000])
def test_a_proportion_is_covered_at_its_stated_rate(total, confidence):
    hits = np.arange(total + 1)
    _, low, high = np.array([intervals.proportion(Count(k, total), confidence) for k in hits]).T
    rates = np.geomspace(0.001, 0.5, 200)[:, None]
    chances = stats.binom.pmf(hits, total, rates)
    for covered in (low <= rates, high >= rates):
        assert (chances * covered).sum(axis=1).min() >= confidence - 1e-9


@pytest.mark.parametrize(("members", "others"), [(0.004, 0.001), (0.3, 0.2), (0.97, 0.9)])
def test_differences_and_excesses_are_covered(members, others):
    rng = np.random.default_rng(0)
    draws = zip(
        rng.binomial(4_000, members, 2_000), rng.binomial(1_000, others, 2_000), strict=True
    )
    counts = [(Count(a, 4_000), Count(b, 1_000), 0.95) for a, b in draws]
    gap = members - others
    for figure, truth in ((intervals.difference, gap), (intervals.excess, gap / (1 - others))):
        assert min(coverage([figure(*count) for count in counts], truth)) >= 0.945


@pytest.mark.parametrize("shape", [(0.02, 2), (2, 5)])
def test_a_skewed_mean_is_covered(shape):
    draws = np.random.default_rng(0).beta(*shape, (2_000, 300))
    bounds = [intervals.mean(values, 0.95) for values in draws]
    assert min(coverage(bounds, shape[0] / sum(shape))) >= 0.945


def test_no_hits_or_nobody_never_reads_as_certainty():
    assert intervals.proportion(Count(0, 100), 0.95).high == pytest.approx(0.0295, abs=1e-4)
    assert intervals.mean(np.zeros(100), 0.95).high == pytest.approx(0.0295, abs=1e-4)
    assert intervals.proportion(Count(0, 0), 0.95).high == 1
    assert intervals.excess(Count(5, 5), Count(5, 5), 0.95).high == 1


@pytest.mark.parametrize(
    ("a", "n", "b", "m"),
    [(20, 20_000, 0, 20_000), (9, 10, 3, 12), (0, 5, 0, 5), (450, 900, 80, 200)],
)
def test_fishers_test_agrees_with_scipy(a, n, b, m):
    expected = stats.fisher_exact([[a, n - a], [b, m - b]], "greater").pvalue
    assert intervals.fisher(Count(a, n), Count(b, m)) == pytest.approx(expected, rel=1e-6)
