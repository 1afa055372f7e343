from itertools import product

import numpy as np
import pytest

from benchmarks.methods import TABLES, halves
from synthgate.engine.study import Study
from synthgate.engine.synthesis.private.budget import largest_rho
from synthgate.engine.synthesis.private.codec import draw
from synthgate.engine.utility.measures import assess_utility
from tests.building import table
from tests.needs import need_extra
from tests.private.fitting import fit, joint_distance, sample

need_extra("dp", "opendp")
pytestmark = pytest.mark.usefixtures("seeded_noise")

from synthgate.engine.synthesis.private.curator import Curator  # noqa: E402
from synthgate.engine.synthesis.private.junction import JunctionTree  # noqa: E402

METHODS = ["mst", "aim", "privbayes"]


def chain(rows=8000):
    """a leads to b and b to c; d is noise."""
    rng = np.random.default_rng(0)
    a = rng.integers(0, 4, rows)
    b = (a + (rng.random(rows) < 0.2)) % 4
    return table(a=a, d=rng.integers(0, 3, rows), c=1 * (b > 1) ^ (rng.random(rows) < 0.1), b=b)


def test_draws_are_as_near_their_chances_as_whole_numbers_allow():
    chances, group = np.array([[1, 0, 3], [0.2, 0.8, 0]]), np.arange(2000) % 2
    drawn = draw(chances, group, np.random.default_rng(0))
    assert np.bincount(3 * group + drawn, minlength=6).tolist() == [250, 0, 750, 200, 800, 0]


def test_inference_on_a_loop_agrees_with_brute_force():
    sizes, cliques = (2, 3, 4, 2, 3), [(0, 1), (1, 2), (2, 3), (0, 3), (1, 2, 3), (4,)]
    rng = np.random.default_rng(0)
    logs = [rng.normal(0, 2, [sizes[column] for column in clique]) for clique in cliques]
    joint = np.zeros(sizes)
    for cell in product(*map(range, sizes)):
        terms = (log[tuple(cell[c] for c in each)] for each, log in zip(cliques, logs, strict=True))
        joint[cell] = np.exp(sum(terms))
    expected = [joint.sum(tuple(set(range(5)) - set(each))) / joint.sum() for each in cliques]
    found = JunctionTree(cliques, sizes).marginals(np.concatenate(logs, axis=None))
    assert found == pytest.approx(np.concatenate(expected, axis=None))


@pytest.mark.parametrize("method", METHODS)
def test_a_chain_is_learnt_with_all_the_budget_and_no_more(method, monkeypatch):
    costs, charge = [], Curator._charge

    def recorded(self, rho=0, delta=0):
        costs.append((rho, delta))
        charge(self, rho, delta)

    monkeypatch.setattr(Curator, "_charge", recorded)
    real = chain()
    assert joint_distance(real, sample(fit(method, real, 1)), "abcd") < 0.08
    rho, delta = np.sum(costs, axis=0)
    assert rho == pytest.approx(largest_rho(1, 1e-9 - delta), rel=1e-6)


@pytest.mark.parametrize("method", ["aim", "privbayes"])
def test_a_relation_of_three_columns_is_learnt(method):
    a, b = np.random.default_rng(0).integers(0, 3, (2, 8000))
    real = table(a=a, b=b, c=np.maximum(a, b))
    assert joint_distance(real, sample(fit(method, real, 3)), "abc") < 0.05


@pytest.mark.slow
@pytest.mark.parametrize(("method", "least_auc"), [("mst", 0.75), ("aim", 0.88)])
def test_adult_at_epsilon_one(method, least_auc, shared):
    path, roles, _ = TABLES["adult"]
    training, holdout = halves(path)
    release = sample(fit(method, training, 1, given={"roles": roles}))
    utility = assess_utility(Study(training, release, holdout, roles))
    assert utility.prediction.value > least_auc
    assert utility.three_way.value < 0.13
