"""A restricted Boltzmann machine, trained by persistent contrastive divergence (Tieleman 2008).

A release's chains start from noise, never from real strands. So a few of the persistent chains
start again from noise at each step, and the machine learns to get from there to the data.
"""

from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from synthgate.engine.genomics.models import networks
from synthgate.engine.genomics.models.networks import drawn
from synthgate.engine.genomics.models.options import NetworkOptions, RecombinedOptions
from synthgate.engine.genomics.models.recomb import recombined
from synthgate.engine.genomics.models.strands import Lesson, Sampler
from synthgate.engine.synthesis.neural.layers import Weights, bind, stack
from synthgate.engine.synthesis.neural.training import Batch, Learner, shuffled_batches, train

HIDDEN, BATCH, STEPS, RATE = 100, 64, 2000, 1e-2
SWEEPS, RESTARTED, RELEASE_SWEEPS = 3, 0.25, 12

State = tuple[Learner, Array]
"""The weights and the persistent chains."""


def fit(lesson: Lesson, options: NetworkOptions) -> Sampler:
    rng, steps = lesson.rng, networks.steps_for(lesson, options, STEPS)
    data = networks.training_data(lesson) | {"rate": options.learning_rate or RATE}
    matrix, bias = stack("", (lesson.length, HIDDEN), rng)["0"]
    visible = np.zeros((1, lesson.length), np.float32), data["logits"]
    weights: Weights = {"hidden": (0.1 * np.asarray(matrix), bias), "visible": visible}
    state: Any = Learner.of(weights), np.zeros((BATCH, lesson.length), np.float32)
    batches = shuffled_batches(len(lesson.strands), (steps, BATCH), rng)
    learner, _ = train(_step, state, data, batches, rng, lesson.progress, "Training the RBM")
    return networks.sampler(lesson, partial(_generate, learner.weights, data["logits"]))


def fit_recombined(lesson: Lesson, options: RecombinedOptions) -> Sampler:
    return fit(recombined(lesson, options), options)


def _hidden(weights: Weights, logits: Array, strands: Array) -> Array:
    """Both layers are centred (Montavon and Müller 2012), without which few units learn."""
    return bind(weights)("hidden", strands - jax.nn.sigmoid(logits))


def _free_energy(weights: Weights, logits: Array, strands: Array) -> Array:
    hidden = _hidden(weights, logits, strands)
    return -(strands @ weights["visible"][1] + (jax.nn.softplus(hidden) - hidden / 2).sum(1)).mean()


def _swept(weights: Any, logits: Array, strands: Array, key: Array, sweeps: int) -> Array:
    def sweep(strands: Array, keys: Array) -> tuple[Array, None]:
        hidden = drawn(_hidden(weights, logits, strands), keys[0]) - 0.5
        return drawn(hidden @ weights["hidden"][0].T + weights["visible"][1], keys[1]), None

    return jax.lax.scan(sweep, strands, jax.random.split(key, (sweeps, 2)))[0]


def _step(state: State, batch: Batch, data: Any) -> tuple[State, Array]:
    (learner, chains), logits = state, data["logits"]
    restart_key, key = jax.random.split(batch.key)
    # From the mean strand, the first sweep draws the hidden units at random.
    restarted = jax.random.bernoulli(restart_key, RESTARTED, (BATCH, 1))
    chains = jnp.where(restarted, jax.nn.sigmoid(logits), chains)
    chains, real = (
        _swept(learner.weights, logits, chains, key, SWEEPS),
        networks.strands_of(batch.rows, data),
    )
    loss, slope = jax.value_and_grad(
        lambda weights: _free_energy(weights, logits, real) - _free_energy(weights, logits, chains)
    )(learner.weights)
    return (learner.stepped(slope, data["rate"] * (1 - batch.done), (0.5, 0.99)), chains), loss


@jax.jit
def _generate(weights: Weights, logits: Array, key: Array) -> Array:
    start = jnp.tile(jax.nn.sigmoid(logits), (networks.STRANDS_AT_ONCE, 1))
    return _swept(weights, logits, start, key, RELEASE_SWEEPS)
