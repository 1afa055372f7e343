import numpy as np
import pytest

from tests.needs import need_extra
from tests.private.audit import audit, proven_epsilon

need_extra("dp", "opendp")

METHODS = ["mst", "aim", "privbayes"]
PRIVATE = "synthgate.engine.synthesis.private"


def test_the_bound_nears_the_epsilon_of_laplace_noise_from_below():
    absent, present = np.random.default_rng(0).laplace([[0], [1]], 1, (2, 100_000))
    assert 0.9 < proven_epsilon(absent, present, cutoff=1) < 1


@pytest.mark.slow
@pytest.mark.parametrize("method", METHODS)
def test_a_planted_person_stays_within_epsilon(method):
    assert audit(method, runs=40) <= 1


@pytest.mark.slow
@pytest.mark.usefixtures("seeded_noise")
@pytest.mark.parametrize("method", METHODS)
def test_the_audit_catches_a_method_without_noise(method, monkeypatch):
    monkeypatch.setattr(f"{PRIVATE}.curator.Curator.sigma", lambda self, rho: 0.01)
    assert audit(method, runs=30, planted_rows=1) > 1


@pytest.mark.usefixtures("seeded_noise")
def test_the_audit_catches_a_method_that_does_not_cap_rows(monkeypatch):
    monkeypatch.setattr(f"{PRIVATE}.preparation.capped", lambda people, *_: np.arange(len(people)))
    assert audit("privbayes", runs=40) > 1
