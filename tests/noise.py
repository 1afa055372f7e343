"""Seeded stand-ins for the secret randomness of private methods, which no option can seed."""

from importlib.util import find_spec

import numpy as np
import pytest
from scipy.special import softmax


def pytest_addoption(parser):
    parser.addoption("--noise-seed", type=int, default=0, help="the seed of `seeded_noise`")


class Measurements:
    """The two of OpenDP's mechanisms that the curator uses, with the same distributions."""

    def __init__(self, rng):
        self.rng = rng

    def make_gaussian(self, domain, metric, scale):
        reach = int(9 * scale) + 1
        noise = np.arange(-reach, reach + 1)
        chances = softmax(-0.5 * (noise / scale) ** 2)
        return lambda counts: counts + self.rng.choice(noise, len(counts), p=chances)

    def make_noisy_top_k(self, domain, metric, measure, k, scale):
        return lambda scores: np.argsort(-self.rng.gumbel(scores, scale))[:k].tolist()


@pytest.fixture
def seeded_noise(request, monkeypatch):
    """Private methods in this process give the same releases, one after another, on every run.

    A test without it must fail by chance less than once in a million runs.
    """
    default_rng = np.random.default_rng
    source = default_rng([request.config.getoption("noise_seed"), *b"noise"])
    monkeypatch.setattr(
        np.random,
        "default_rng",
        lambda seed=None: source.spawn(1)[0] if seed is None else default_rng(seed),
    )
    if find_spec("opendp"):
        curator = "synthgate.engine.synthesis.private.curator"
        monkeypatch.setattr(f"{curator}.measurements", Measurements(source))
