from dataclasses import replace

import numpy as np
import pytest

from synthgate.engine.synthesis.private.budget import Spend, best_order, largest_rho
from synthgate.engine.synthesis.private.options import PrivateOptions
from synthgate.engine.synthesis.protocol import Training
from synthgate.errors import InputError
from tests.building import table
from tests.needs import need_extra
from tests.private.audit import audit, proven_epsilon
from tests.private.fitting import fit

need_extra("neural", "jax", "optax", "dp_accounting", "opendp")

import jax  # noqa: E402

from synthgate.engine.synthesis.neural import dp_sgd  # noqa: E402
from synthgate.engine.synthesis.neural.layers import bind, stack, through  # noqa: E402
from synthgate.engine.synthesis.neural.training import Batch  # noqa: E402
from synthgate.engine.synthesis.private.preparation import prepare  # noqa: E402

METHODS = ["dpgan", "dp_auto_gan"]


def prepared(people, cap):
    training = Training(table(a=people % 2), people, np.random.default_rng(0), epsilon=1.0)
    return prepare(training, PrivateOptions(rows_per_person=cap))


def test_ghost_clipping_equals_clipping_each_gradient():
    rng = np.random.default_rng(0)
    weights, inputs = stack("net", (5, 7, 3), rng), rng.normal(size=(6, 5)) * 100
    counted = np.array([1, 1, 0, 1, 1, 1.0])

    def losses(dense, rows=inputs):
        return (through(dense, "net", 2, rows) ** 2).sum(-1)

    @jax.jit
    def both():
        each = jax.vmap(lambda row: jax.grad(lambda w: losses(bind(w), row))(weights))(inputs)
        flat = jax.vmap(lambda slope: jax.flatten_util.ravel_pytree(slope)[0])(each)
        return flat, jax.flatten_util.ravel_pytree(dp_sgd.clipped_sum(losses, weights, counted))[0]

    flat, total = map(np.asarray, both())
    assert total == pytest.approx(counted / np.linalg.norm(flat, axis=1) @ flat, abs=1e-4)


@pytest.mark.usefixtures("seeded_noise")
def test_batches_are_poisson_samples_of_whole_people():
    schedule = dp_sgd.Schedule.of(prepared(np.arange(6400) // 2, cap=2), 400)
    batches = [rows[rows >= 0] for rows in schedule.batches((400,))]
    assert all(set(np.bincount(rows // 2)) <= {0, 2} for rows in batches)
    people = [len(rows) / 2 for rows in batches]
    assert np.mean(people) == pytest.approx(50, abs=2)
    assert np.var(people) == pytest.approx(50, rel=0.35)
    assert schedule.data["noise"] == 2 * schedule.multiplier


def test_no_seed_repeats_the_batches():
    schedule = dp_sgd.Schedule.of(prepared(np.arange(6400), cap=1), 400)
    assert not np.array_equal(schedule.batches((5,)), schedule.batches((5,)))


def test_the_noise_agrees_with_zcdp_when_everyone_is_in_every_batch():
    spare = largest_rho(1, 1e-9) - 0.005
    multiplier = dp_sgd.noise_multiplier(Spend(epsilon=1, delta=1e-9), 0.005, 1.0, 100)
    assert 1 <= multiplier / np.sqrt(100 / (2 * spare)) < 1.02


def test_whatever_the_domain_spent_the_gradients_fit_at_one_renyi_order():
    import dp_accounting

    cost, rate, steps = Spend(epsilon=1, delta=1e-9), 1 / 64, 100
    for rho in (0.001, 0.01):
        noise = dp_accounting.GaussianDpEvent(dp_sgd.noise_multiplier(cost, rho, rate, steps))
        accountant = dp_accounting.rdp.RdpAccountant([best_order(cost)])
        accountant.compose(dp_accounting.PoissonSampledDpEvent(rate, noise), steps)
        assert accountant.get_epsilon(cost.delta) + rho * best_order(cost) <= 1


def test_a_budget_that_no_noise_can_meet_is_an_error():
    with pytest.raises(InputError, match="too small to train"):
        dp_sgd.noise_multiplier(Spend(epsilon=0.001, delta=1e-9), 0, 0.01, 100)


@pytest.mark.usefixtures("seeded_noise")
@pytest.mark.parametrize(("noise_kept", "sound"), [(1, True), (0.02, False)])
def test_an_attacker_who_plants_a_gradient_and_sees_every_step(noise_kept, sound):
    """The planted row's gradient is huge, and alone in its direction."""
    steps, runs = 200, 300
    schedule = dp_sgd.Schedule.of(prepared(np.arange(2000), cap=1), steps)
    schedule = replace(schedule, multiplier=schedule.multiplier * noise_kept)
    weights = {"w": (np.zeros((1, 1), np.float32), np.zeros(1, np.float32))}

    @jax.jit
    @jax.vmap
    def slope(row, key):
        def losses(dense):
            return dense("w", np.full((1, 1), 1e6))[:, 0]

        return dp_sgd.noisy_mean(losses, weights, Batch(row[None], key, 0), schedule.data)["w"][0]

    drawn = np.random.default_rng(0).random((2, runs, steps)) < [[[0]], [[schedule.rate]]]
    slopes = slope(drawn.ravel() - 1, jax.random.split(jax.random.key(0), drawn.size))
    absent, present = np.reshape(slopes, drawn.shape).sum(2)
    assert (proven_epsilon(absent, present) <= 1) == sound


@pytest.mark.slow
@pytest.mark.parametrize("method", METHODS)
def test_a_planted_person_stays_within_epsilon(method):
    assert audit(method, runs=30, steps=10) <= 1


@pytest.mark.slow
@pytest.mark.usefixtures("seeded_noise")
def test_the_audit_catches_a_network_that_takes_each_row_for_a_person(monkeypatch):
    monkeypatch.setattr("tests.private.audit.fit", lambda *args, people, **more: fit(*args, **more))
    assert audit("dpgan", runs=30, steps=10) > 1
