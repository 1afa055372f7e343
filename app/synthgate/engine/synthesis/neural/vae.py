"""A variational autoencoder (Kingma and Welling 2014), sampled from a prior fitted to its codes."""

import warnings
from dataclasses import dataclass
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture

from synthgate.engine.progress import portion
from synthgate.engine.synthesis.neural.exact import exact_codec
from synthgate.engine.synthesis.neural.layers import Dense, Weights, bind, stack, through
from synthgate.engine.synthesis.neural.model import ROWS_AT_ONCE, NeuralModel, log_shares
from synthgate.engine.synthesis.neural.one_hot import OneHot
from synthgate.engine.synthesis.neural.options import NeuralOptions
from synthgate.engine.synthesis.neural.training import Batch, Learner, shuffled_batches, train
from synthgate.engine.synthesis.protocol import Training

CODE, HIDDEN, BATCH = 12, 128, 256
EPOCHS, MOST_STEPS = 40, 6000
KL_WEIGHT = 0.7
PRIOR_ROWS, PRIOR_PARTS, ROWS_PER_PART = 12_000, 30, 300


def fit(training: Training, options: NeuralOptions) -> NeuralModel:
    table, rng = training.table, training.rng
    codec = exact_codec(table, options.bins)
    codes, vae = codec.encode(table, rng).T, _Vae(OneHot(codec.sizes))
    width, margins = vae.one_hot.width, log_shares(codec)
    weights = stack("encoder", (width, HIDDEN, 2 * CODE), rng)
    weights |= stack("decoder", (CODE, HIDDEN, HIDDEN, width), rng)
    steps = options.steps or int(np.clip(EPOCHS * table.rows / BATCH, 200, MOST_STEPS))
    weights = train(
        vae,
        Learner.of(weights),
        {"codes": codes, "log_shares": margins, "rate": options.learning_rate},
        shuffled_batches(table.rows, (steps, BATCH), rng),
        rng,
        portion(training.progress, 0, 0.9),
        "Training the autoencoder",
    ).weights

    # Codes fill the standard normal unevenly, and its gaps decode to rows that cannot occur.
    chosen = codes[shuffled_batches(table.rows, (PRIOR_ROWS,), rng)]
    mean, log_spread = np.asarray(_posterior(vae, weights, chosen), np.float64)
    parts = int(np.clip(table.rows // ROWS_PER_PART, 1, PRIOR_PARTS))
    prior = GaussianMixture(parts, max_iter=20, random_state=int(rng.integers(2**31)))
    with warnings.catch_warnings(category=ConvergenceWarning, action="ignore"):
        prior.fit(rng.normal(mean, np.exp(log_spread)))
    roots = np.linalg.cholesky(prior.covariances_)

    def generate(rng: np.random.Generator) -> Any:
        part = rng.choice(parts, ROWS_AT_ONCE, p=prior.weights_)
        code = prior.means_[part] + (roots[part] @ rng.normal(size=(ROWS_AT_ONCE, CODE, 1)))[..., 0]
        return np.asarray(_decoded(weights, code.astype(np.float32))) + margins

    return NeuralModel(codec, table.rows, generate)


def _encode(dense: Dense, vectors: Array) -> list[Array]:
    return jnp.split(through(dense, "encoder", 2, vectors, jax.nn.silu), 2, axis=1)


def _decode(dense: Dense, code: Array) -> Array:
    return through(dense, "decoder", 3, code, jax.nn.silu)


@dataclass(frozen=True)
class _Vae:
    one_hot: OneHot

    def __call__(self, learner: Learner, batch: Batch, data: Any) -> tuple[Learner, Array]:
        vectors = self.one_hot.vectors(data["codes"][batch.rows])

        def loss_of(weights: Weights) -> Array:
            mean, log_spread = _encode(bind(weights), vectors)
            code = mean + jnp.exp(log_spread) * jax.random.normal(batch.key, mean.shape)
            logits = _decode(bind(weights), code) + data["log_shares"]
            divergence = (mean**2 + jnp.exp(2 * log_spread) - 1) / 2 - log_spread
            surprise = -(vectors * self.one_hot.log_chances(logits)).sum()
            return (surprise + KL_WEIGHT * divergence.sum()) / BATCH

        loss, slope = jax.value_and_grad(loss_of)(learner.weights)
        return learner.stepped(slope, 2 * data["rate"] * (1 - batch.done)), loss


@partial(jax.jit, static_argnums=0)
def _posterior(vae: _Vae, weights: Weights, codes: Array) -> list[Array]:
    return _encode(bind(weights), vae.one_hot.vectors(codes))


@jax.jit
def _decoded(weights: Weights, code: Array) -> Array:
    return _decode(bind(weights), code)
