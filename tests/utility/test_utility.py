from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from scipy import stats

from synthgate.engine.roles import Roles
from synthgate.engine.study import Study
from synthgate.engine.utility import measures
from synthgate.engine.utility.clusters import log_cluster
from synthgate.engine.utility.inference import confidence_intervals, interval_overlap
from synthgate.engine.utility.margins import kolmogorov_smirnov
from synthgate.engine.utility.measures import MEASURES, assess_utility, quick_score
from synthgate.engine.utility.structure import cramers_v
from tests.building import related_rows, shuffled, table

ROLES = Roles(quasi_identifiers=("group", "age"), target="outcome")
REAL, HOLDOUT, FRESH = (related_rows(3000, seed) for seed in range(3))


def utility(release, real=REAL, holdout=HOLDOUT, roles=ROLES):
    return assess_utility(Study(real, release, holdout, roles))


def test_a_class_of_a_few_rows_does_not_sway_prediction():
    def rows(seed):
        x = np.random.default_rng(seed).normal(size=3000)
        return table(x=x, outcome=np.append([2, 2, 2], x[3:] > 0).astype(int))

    found = utility(rows(0), rows(1), rows(2), Roles(target="outcome"))
    assert found.prediction.value > 0.99


def test_fresh_real_rows_score_as_the_holdout_does():
    result = utility(FRESH)
    assert {getattr(result, name).status for name in MEASURES} == {"computed"}
    assert result.score > 0.93
    for name in ("distinguishability", "prediction", "margins", "two_way", "three_way"):
        measure = getattr(result, name)
        assert measure.value == pytest.approx(measure.holdout, abs=0.03)


def test_right_margins_with_broken_relations_score_low():
    result = utility(shuffled(FRESH))
    assert result.margins.value < 0.03
    assert result.score < 0.3
    assert result.impossible.value > 0.15 > 0.01 > result.impossible.holdout
    assert result.prediction.value < 0.65 < 0.9 < result.prediction.holdout
    assert result.inference.value < result.inference.holdout
    assert result.log_cluster.value > result.log_cluster.holdout + 1
    assert result.associations.value > 5 * result.associations.holdout


def test_marginals_agree_with_counting():
    rng = np.random.default_rng(0)
    real, release = (rng.integers(-1, 4, (4, rows)) for rows in (500, 300))
    tables = [table(**dict(zip("abcd", side, strict=True))) for side in (real, release)]
    result = utility(tables[1], tables[0], None, Roles())

    def distance(columns):
        a, b = (Counter(map(tuple, side[list(columns)].T)) for side in (real, release))
        return sum(abs(a[cell] / 500 - b[cell] / 300) for cell in a | b) / 2

    for size, measure in enumerate((result.margins, result.two_way, result.three_way), 1):
        counted = np.mean([distance(columns) for columns in combinations(range(4), size)])
        assert measure.value == pytest.approx(counted)


def test_statistics_agree_with_scipy():
    a, b = REAL["income"], FRESH["income"]
    assert kolmogorov_smirnov(a, b) == pytest.approx(stats.ks_2samp(a.values, b.values).statistic)
    counts = np.array([[10, 4, 7], [3, 12, 9]])
    assert cramers_v(counts / counts.sum()) == pytest.approx(stats.contingency.association(counts))
    line = stats.linregress(REAL["age"].values, a.values)
    limits = confidence_intervals(REAL["age"].values[:, None], a.values)[:, 0]
    assert limits == pytest.approx(line.slope + np.array([-1.959964, 1.959964]) * line.stderr)


def test_worked_examples():
    assert interval_overlap(np.array([[0.0], [2]]), np.array([[1.0], [5]])) == (1 / 2 + 1 / 4) / 2
    real = np.array([1, 1, 1, 0, 1, 0, 0, 0], bool)
    assert log_cluster(np.repeat([0, 1], 4), real) == pytest.approx(np.log(0.25**2))


def test_an_emptied_or_dropped_column_counts_against_the_score():
    emptied = FRESH.holding(
        c.holding(np.full(FRESH.rows, np.nan)) if c.name == "income" else c for c in FRESH
    )
    assert utility(emptied).score < 0.3
    dropped = utility(FRESH.select(["group", "age", "flagged", "outcome"]))
    assert dropped.score < dropped.columns_kept == 0.8


def test_the_worst_served_group_is_named():
    income = FRESH["income"]
    spoilt = income.holding(income.values - 30 * (FRESH["group"].values == 2))
    worst = utility(FRESH.holding(spoilt if c is income else c for c in FRESH)).subgroups.groups[0]
    assert (worst.column, worst.label) == ("group", "level 2")


def test_charts_show_no_small_group_and_no_extreme():
    real = table(kind=[0] * 60 + [1] * 37 + [7] * 3, pay=np.r_[np.arange(99.0), 987654])
    kind, pay = utility(real, real, None, Roles()).margins.columns
    assert kind.labels == ("level 0", "level 1")
    assert kind.real.shares == pytest.approx((60 / 97, 37 / 97), abs=1e-4)
    assert all(len(label) < 12 for label in pay.labels)


def test_one_persons_many_rows_are_still_a_small_group():
    real = table(id=[0] * 30 + list(range(1, 71)), kind=[7] * 30 + [0] * 70)
    (kind,) = utility(real, real, None, Roles(person_id="id")).margins.columns
    assert kind.labels == ("level 0",)


@pytest.mark.parametrize("rows", [1, 3, 25])
def test_tiny_tables_fail_no_measure(rows):
    result = utility(*(side.take(slice(rows)) for side in (FRESH, REAL, HOLDOUT)))
    assert "failed" not in {getattr(result, name).status for name in MEASURES}
    assert 0 <= result.score <= 1


def test_a_failed_measure_gives_no_score_and_quotes_no_cell(monkeypatch):
    def broken(samples):
        raise ValueError("level 2")

    monkeypatch.setitem(measures.MEASURES, "three_way", broken)
    result = utility(FRESH)
    assert (result.score, result.three_way.status) == (None, "failed")
    assert "level" not in result.three_way.note
    assert quick_score(Study(REAL, FRESH, HOLDOUT)) == 0
