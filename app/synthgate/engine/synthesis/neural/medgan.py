"""MedGAN (Choi et al. 2017): a generator with shortcuts that feeds a pre-trained decoder."""

from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from synthgate.engine.progress import portion
from synthgate.engine.synthesis.neural.exact import exact_codec
from synthgate.engine.synthesis.neural.gan import Players
from synthgate.engine.synthesis.neural.layers import (
    Dense,
    Weights,
    batch_norm,
    bind,
    leaky,
    stack,
    through,
)
from synthgate.engine.synthesis.neural.model import NeuralModel, log_shares
from synthgate.engine.synthesis.neural.one_hot import OneHot
from synthgate.engine.synthesis.neural.options import NeuralOptions
from synthgate.engine.synthesis.neural.tabular import TableGan
from synthgate.engine.synthesis.neural.training import Batch, Learner, shuffled_batches, train
from synthgate.engine.synthesis.protocol import Training

CODE, CRITIC, BATCH = 128, (256, 128), 128
EPOCHS, MOST_STEPS = 12, 3000
PRETRAINING_SHARE = 0.1


def fit(training: Training, options: NeuralOptions) -> NeuralModel:
    table, rng, progress = training.table, training.rng, training.progress
    codec = exact_codec(table, options.bins)
    one_hot = OneHot(codec.sizes)
    steps = options.steps or int(np.clip(EPOCHS * table.rows / BATCH, 300, MOST_STEPS))
    data = {
        "codes": codec.encode(table, rng).T,
        "log_shares": log_shares(codec),
        "generator_rate": options.learning_rate / 2,
        "critic_rate": options.learning_rate / 2,
    }
    autoencoder = train(
        _Autoencoder(one_hot),
        Learner.of(stack("autoencoder", (one_hot.width, CODE, one_hot.width), rng)),
        data,
        shuffled_batches(table.rows, (1 + int(steps * PRETRAINING_SHARE), BATCH), rng),
        rng,
        portion(progress, 0, PRETRAINING_SHARE),
        "Training the autoencoder",
    )
    generator = stack("generator", (CODE,) * 3, rng) | {
        "decoder": autoencoder.weights["autoencoder1"]
    }
    critic = stack("row", (one_hot.width, CRITIC[0]), rng)
    critic |= stack("batch", (one_hot.width, CRITIC[0]), rng) | stack("critic", (*CRITIC, 1), rng)
    gan = _MedGan(one_hot=one_hot, noise=CODE, fakes=BATCH)
    players = train(
        gan,
        Players.of(generator, critic),
        data,
        shuffled_batches(table.rows, (steps, 1, BATCH), rng),
        rng,
        portion(progress, PRETRAINING_SHARE, 1),
        "Training the GAN",
    )
    return gan.model(players, data, codec, table.rows)


@dataclass(frozen=True)
class _Autoencoder:
    one_hot: OneHot

    def __call__(self, learner: Learner, batch: Batch, data: Any) -> tuple[Learner, Array]:
        vectors = self.one_hot.vectors(data["codes"][batch.rows])

        def loss_of(weights: Weights) -> Array:
            logits = through(bind(weights), "autoencoder", 2, vectors, jnp.tanh)
            return -(vectors * self.one_hot.log_chances(logits + data["log_shares"])).sum() / BATCH

        loss, slope = jax.value_and_grad(loss_of)(learner.weights)
        return learner.stepped(slope, data["generator_rate"]), loss


@dataclass(frozen=True, kw_only=True)
class _MedGan(TableGan):
    def logits(self, dense: Dense, noise: Array, data: Any) -> Array:
        hidden = noise + jax.nn.relu(batch_norm(dense("generator0", noise)))
        code = jnp.tanh(hidden + batch_norm(dense("generator1", hidden)))
        return dense("decoder", code) + data["log_shares"]

    def criticise(self, dense: Dense, inputs: Array) -> Array:
        """It sees the batch's mean beside each row, so a generator that repeats itself shows."""
        hidden = leaky(dense("row0", inputs) + dense("batch0", inputs.mean(0)))
        return through(dense, "critic", 2, hidden)[:, 0]
