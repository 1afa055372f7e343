"""DPGAN (Xie et al. 2018): a Wasserstein GAN whose critic is trained by DP-SGD."""

from dataclasses import dataclass
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array

from synthgate.engine.synthesis.neural.dp_sgd import PrivateGan, Schedule
from synthgate.engine.synthesis.neural.gan import Players
from synthgate.engine.synthesis.neural.layers import Dense, stack, through
from synthgate.engine.synthesis.neural.model import NeuralModel, log_shares
from synthgate.engine.synthesis.neural.one_hot import OneHot
from synthgate.engine.synthesis.neural.options import PrivateNeuralOptions
from synthgate.engine.synthesis.neural.tabular import TableGan
from synthgate.engine.synthesis.neural.training import train
from synthgate.engine.synthesis.private.preparation import prepare
from synthgate.engine.synthesis.protocol import Training

# Noise falls on every weight of the critic, so a small one learns more.
NOISE, HIDDEN, CRITIC, FAKES = 16, 64, 16, 256
CRITIC_STEPS = 2
CRITIC_SPEED, CRITIC_DECAY = 5, 1.0


def fit(training: Training, options: PrivateNeuralOptions) -> NeuralModel:
    prepared, secret = prepare(training, options), np.random.default_rng()
    one_hot, steps = OneHot(prepared.codec.sizes), -(-options.steps // CRITIC_STEPS)
    schedule = Schedule.of(prepared, steps * CRITIC_STEPS)
    data = schedule.data | {
        "log_shares": log_shares(prepared.codec),
        "generator_rate": options.learning_rate,
        "critic_rate": options.learning_rate * CRITIC_SPEED,
    }
    gan = _DpGan(one_hot=one_hot, noise=NOISE, fakes=FAKES, critic_decay=CRITIC_DECAY)
    players = Players.of(
        stack("generator", (NOISE, HIDDEN, one_hot.width), secret),
        stack("critic", (one_hot.width, CRITIC, 1), secret),
    )
    batches = schedule.batches((steps, CRITIC_STEPS))
    players = train(gan, players, data, batches, secret, training.progress, "Training the GAN")
    return gan.model(players, data, prepared.codec, prepared.rows, prepared.notes)


@dataclass(frozen=True, kw_only=True)
class _DpGan(PrivateGan, TableGan):
    def logits(self, dense: Dense, noise: Array, data: Any) -> Array:
        return through(dense, "generator", 2, noise) + data["log_shares"]

    def criticise(self, dense: Dense, inputs: Array) -> Array:
        return through(dense, "critic", 2, inputs, jnp.abs)[:, 0]
