from dataclasses import dataclass

import numpy as np
import pytest

from synthgate.errors import SynthgateError
from tests.needs import need_extra

need_extra("neural", "jax", "optax", "dp_accounting", "opendp")

import jax  # noqa: E402

from synthgate.engine.synthesis.neural.one_hot import OneHot  # noqa: E402
from synthgate.engine.synthesis.neural.training import shuffled_batches, train  # noqa: E402


@dataclass(frozen=True)
class Grow:
    def __call__(self, state, batch, data):
        state = state * data + batch.rows.sum()
        return state, state


def grown(factor, steps, progress=lambda share, stage: None):
    batches = np.ones((steps, 2), np.int32)
    return train(Grow(), np.float32(0), factor, batches, np.random.default_rng(0), progress, "Test")


def test_exactly_the_asked_steps_are_taken_with_progress():
    shares = []
    assert grown(1.0, 125, lambda share, stage: shares.append(share)) == 250
    assert shares == [0, 0.4, 0.8]


@pytest.mark.parametrize("factor", [2.0, float("nan")])
def test_divergence_is_an_error_with_a_remedy(factor):
    with pytest.raises(SynthgateError, match=r"diverged within 50 steps.*learning_rate") as raised:
        grown(factor, 500)
    assert raised.value.code == "training_diverged"


def test_batches_go_through_every_row_before_repeating():
    batches = shuffled_batches(10, (3, 2, 4), np.random.default_rng(0))
    assert sorted(batches.ravel()[:10]) == sorted(batches.ravel()[10:20]) == list(range(10))


def test_one_bin_of_each_column_is_drawn_by_its_chance():
    one_hot, chances = OneHot((2, 1, 3)), np.array([0.9, 0.1, 1, 0.2, 0.3, 0.5])
    logits = np.tile(np.log(chances) + 4, (5000, 1))
    drawn = np.asarray(jax.jit(one_hot.drawn)(logits, jax.random.key(0)))
    assert drawn.mean(0) == pytest.approx(chances, abs=0.03)
    assert drawn.sum(1) == pytest.approx(3)
