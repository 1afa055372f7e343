"""DP-auto-GAN (Tantipongpipat et al. 2019): a private autoencoder, then a private GAN on codes.

The critic sees real rows through the encoder, so the encoder's gradients get noise too.
"""

from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from synthgate.engine.progress import portion
from synthgate.engine.synthesis.neural.dp_sgd import PrivateGan, Schedule, noisy_mean
from synthgate.engine.synthesis.neural.gan import Players
from synthgate.engine.synthesis.neural.layers import Dense, bind, stack, through
from synthgate.engine.synthesis.neural.model import NeuralModel, log_shares
from synthgate.engine.synthesis.neural.one_hot import OneHot
from synthgate.engine.synthesis.neural.options import PrivateNeuralOptions
from synthgate.engine.synthesis.neural.tabular import TableGan
from synthgate.engine.synthesis.neural.training import Batch, Learner, train
from synthgate.engine.synthesis.private.preparation import prepare
from synthgate.engine.synthesis.protocol import Training

CODE, HIDDEN, CRITIC, FAKES = 15, 64, 32, 256
# The GAN has far fewer weights to learn than the autoencoder, and takes this share of its steps.
GAN_SHARE = 0.5
AUTOENCODER_SPEED, CRITIC_SPEED, CRITIC_DECAY = 10, 10, 1.0
CODE_NOISE, CODE_PENALTY = 1.0, 0.5


def fit(training: Training, options: PrivateNeuralOptions) -> NeuralModel:
    prepared, secret = prepare(training, options), np.random.default_rng()
    one_hot, gan_steps = OneHot(prepared.codec.sizes), 1 + int(options.steps * GAN_SHARE)
    schedule = Schedule.of(prepared, options.steps + gan_steps)
    data = schedule.data | {
        "log_shares": log_shares(prepared.codec),
        "generator_rate": options.learning_rate / 2,
        "critic_rate": options.learning_rate * CRITIC_SPEED,
    }
    weights = stack("encoder", (one_hot.width, CODE), secret)
    weights |= stack("decoder", (CODE, one_hot.width), secret)
    data["autoencoder"] = train(
        _Autoencoder(one_hot),
        Learner.of(weights),
        data | {"rate": options.learning_rate * AUTOENCODER_SPEED},
        schedule.batches((options.steps,)),
        secret,
        portion(training.progress, 0, 0.6),
        "Training the autoencoder",
    ).weights

    gan = _CodeGan(one_hot=one_hot, noise=CODE, fakes=FAKES, critic_decay=CRITIC_DECAY)
    players = train(
        gan,
        Players.of(
            stack("generator", (CODE, HIDDEN, CODE), secret),
            stack("critic", (CODE, CRITIC, 1), secret),
        ),
        data,
        schedule.batches((gan_steps, 1)),
        secret,
        portion(training.progress, 0.6, 1),
        "Training the GAN",
    )
    return gan.model(players, data, prepared.codec, prepared.rows, prepared.notes)


def _encode(dense: Dense, vectors: Array, key: Array, data: Any) -> tuple[Array, Array]:
    """A row's code, and the code blurred, so that codes in between decode to sound rows too."""
    code = dense("encoder0", vectors - jnp.exp(data["log_shares"]))
    return code, code + CODE_NOISE * jax.random.normal(key, code.shape)


@dataclass(frozen=True)
class _Autoencoder:
    one_hot: OneHot

    def __call__(self, learner: Learner, batch: Batch, data: Any) -> tuple[Learner, Array]:
        vectors = self.one_hot.vectors(data["codes"][batch.rows])
        blur_key, noise_key = jax.random.split(batch.key)

        def losses(dense: Dense) -> Array:
            code, blurred = _encode(dense, vectors, blur_key, data)
            logs = self.one_hot.log_chances(dense("decoder0", blurred) + data["log_shares"])
            return CODE_PENALTY * (code**2).sum(1) / 2 - (vectors * logs).sum(1)

        slope = noisy_mean(losses, learner.weights, batch._replace(key=noise_key), data)
        learner = learner.stepped(slope, data["rate"] * (1 - batch.done))
        # The loss on real rows is secret, so the weights' size stands in for it.
        return learner, jnp.square(learner.weights["decoder0"][0]).mean()


@dataclass(frozen=True, kw_only=True)
class _CodeGan(PrivateGan, TableGan):
    def codes(self, dense: Dense, noise: Array) -> Array:
        return noise + through(dense, "generator", 2, noise)

    def logits(self, dense: Dense, noise: Array, data: Any) -> Array:
        return bind(data["autoencoder"])("decoder0", self.codes(dense, noise)) + data["log_shares"]

    def seen(self, vectors: Array, key: Array, data: Any) -> Array:
        return _encode(bind(data["autoencoder"]), vectors, key, data)[1]

    def fake(self, dense: Dense, key: Array, data: Any) -> Array:
        return self.codes(dense, jax.random.normal(key, (self.fakes, self.noise)))

    def criticise(self, dense: Dense, inputs: Array) -> Array:
        return through(dense, "critic", 2, inputs)[:, 0]
