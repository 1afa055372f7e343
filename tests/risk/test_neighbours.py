import numpy as np
import pytest

from synthgate.engine.risk.search import metrics
from synthgate.engine.risk.search.lanes import HIGHEST_COST
from synthgate.engine.risk.search.metrics import Metric, nearest_rows
from synthgate.engine.risk.search.neighbours import NOWHERE, Index
from synthgate.engine.risk.search.values import Values
from tests.building import table
from tests.risk.studies import patients


def brute_force(codes, queries, costs, unordered):
    distances = np.zeros((queries.shape[1], codes.shape[1]), int)
    for column, (values, asked) in enumerate(zip(codes, queries, strict=True)):
        gap, cost = abs(asked[:, None].astype(int) - values), costs[column, asked][:, None]
        distances += (gap > 0) * cost if column < unordered else np.minimum(gap, cost)
    return distances


@pytest.mark.parametrize("seed", range(30))
def test_the_search_agrees_with_brute_force(seed):
    rng = np.random.default_rng(seed)
    rows = rng.choice([1, 2, 63, 64, 65, 700, 4096, 4097, 9000])
    columns, count = rng.choice([1, 3, 4, 5, 9, 70]), rng.integers(1, 5)
    unordered, top = rng.integers(columns + 1), rng.choice([2, 5, 256], (columns, 1))
    codes, queries = (rng.integers(0, top, (columns, n)).astype(np.uint8) for n in (rows, 40))
    costs = rng.integers(1, HIGHEST_COST + 1, (columns, 256)).astype(np.uint8)
    owners, own = rng.integers(0, rows // 3 + 1, rows), rng.integers(0, rows // 3 + 1, 40)

    found = Index(codes, unordered, owners).nearest(queries, costs, count, own)

    distances = brute_force(codes, queries, costs, unordered)
    for query, (neighbours, gaps) in enumerate(zip(*found, strict=True)):
        by_owner = np.full(rows + count + 1, NOWHERE)
        np.minimum.at(by_owner, owners, distances[query])
        by_owner[own[query]] = NOWHERE
        assert gaps.tolist() == np.sort(by_owner)[:count].tolist()
        present = neighbours[neighbours >= 0]
        assert distances[query, present].tolist() == gaps[gaps < NOWHERE].tolist()
        assert len({*owners[present], own[query]}) == len(present) + 1


def test_hamming_distance_counts_differing_columns_with_numbers_in_twenty_bins():
    real = table(a=[0, 1, 2], b=[0.0, 50.0, 100.0])
    release = table(a=[0, 3], b=[4.9, 96.0])
    metric = Metric.of([Values.of([c], [release[c.name]]) for c in real], metrics.hamming)
    found = metric.index(metric.release).nearest(metric.real, metric.costs)
    assert found.distances[:, 0].tolist() == [0, 2, 1]


def test_thousands_of_columns_do_not_overflow_the_distance():
    rows = np.array([[0] * 3_000, [1] * 3_000, [1] * 2_999 + [0]])
    people = table(**{f"c{i}": column for i, column in enumerate(rows.T)})
    found = nearest_rows(people.take(slice(1)), people, 3)
    assert found.rows[0].tolist() == [0, 2, 1]
    assert 0 == found.distances[0, 0] < found.distances[0, 1] < found.distances[0, 2] < NOWHERE


@pytest.mark.parametrize("encoding", [metrics.by_size, metrics.by_rank, metrics.by_value])
def test_a_row_is_nearest_to_its_own_copy(encoding):
    people = patients(3_000, 0)
    metric = Metric.of([Values.of([c], [c]) for c in people], encoding)
    found = metric.index(metric.release).nearest(metric.real, metric.costs)
    assert not found.distances.any()
    assert (found.rows[:, 0] == np.arange(people.rows)).mean() > 0.99


def test_missing_is_far_from_every_number_and_equal_to_itself():
    numbers = table(x=[np.nan, 1.0, 2.0, np.inf, -np.inf])
    found = nearest_rows(numbers, numbers.take(slice(1)))
    assert found.distances[0, 0] == 0
    assert (found.distances[1:, 0] >= 12).all()


def test_numbers_are_equal_at_the_real_columns_precision():
    real, release = table(x=[0.1 + 0.2, -0.0, 7.0]), table(x=[0.3, 0.0, 7.0001, 7.002])
    values = Values.of([real["x"]], [release["x"]])
    assert values.release[:3].tolist() == values.real.tolist()
    assert values.release[3] not in values.real
