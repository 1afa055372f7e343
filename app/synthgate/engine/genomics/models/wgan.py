"""A Wasserstein GAN of residual convolutions with a gradient penalty (Killoran and others 2017).

The convolutions run over patches of bits rather than single ones, which a CPU can afford.
"""

from dataclasses import dataclass

import jax
import jax.numpy as jnp
from jax import Array

from synthgate.engine.genomics.models.networks import StrandGan, steps_for
from synthgate.engine.genomics.models.options import NetworkOptions
from synthgate.engine.genomics.models.strands import Lesson, Sampler
from synthgate.engine.synthesis.neural.gan import Players
from synthgate.engine.synthesis.neural.layers import Dense, Weights, leaky, stack, through

NOISE, PATCH, CHANNELS, KERNEL = 16, 32, 32, 3
STEPS, CRITIC_STEPS, RATE, PENALTY, RESIDUAL = 500, 5, 2e-3, 10, 0.3


def fit(lesson: Lesson, options: NetworkOptions) -> Sampler:
    rng, features = lesson.rng, -(-lesson.length // PATCH) * CHANNELS

    def network(**layers: tuple[int, int]) -> Weights:
        layers |= dict.fromkeys(("first", "second"), (KERNEL * CHANNELS, CHANNELS))
        return {name: stack("", widths, rng)["0"] for name, widths in layers.items()}

    generator = network(spread=(NOISE, features), bits=(CHANNELS, PATCH))
    critic = network(patches=(PATCH, CHANNELS), places=(1, features))
    critic |= stack("score", (features, CHANNELS, 1), rng)
    shape, rate = (steps_for(lesson, options, STEPS), CRITIC_STEPS), options.learning_rate or RATE
    gan = _Wgan(noise=NOISE, betas=(0.5, 0.9))
    return gan.fitted(lesson, Players.of(generator, critic), shape, (rate, rate))


def _residual(dense: Dense, inputs: Array) -> Array:
    hidden, patches = inputs, inputs.shape[1]
    for layer in ("first", "second"):
        padded = jnp.pad(leaky(hidden), ((0, 0), (KERNEL // 2, KERNEL // 2), (0, 0)))
        hidden = dense(
            layer, jnp.concat([padded[:, n : n + patches] for n in range(KERNEL)], axis=2)
        )
    return inputs + RESIDUAL * hidden


@dataclass(frozen=True, kw_only=True)
class _Wgan(StrandGan):
    def logits(self, dense: Dense, noise: Array) -> Array:
        hidden = _residual(dense, dense("spread", noise).reshape(len(noise), -1, CHANNELS))
        return dense("bits", hidden).reshape(len(noise), -1)

    def criticise(self, dense: Dense, inputs: Array) -> Array:
        patches = jnp.pad(inputs, ((0, 0), (0, -inputs.shape[1] % PATCH)))
        hidden = dense("patches", patches.reshape(len(inputs), -1, PATCH))
        # Unlike a DNA motif, a run of alleles means something else at each place.
        hidden += RESIDUAL * dense("places", jnp.ones(1)).reshape(-1, CHANNELS)
        return through(dense, "score", 2, _residual(dense, hidden).reshape(len(inputs), -1))[:, 0]

    def critic_loss(self, dense: Dense, real: Array, fake: Array, key: Array) -> Array:
        between = real + jax.random.uniform(key, (len(real), 1)) * (fake - real)
        slopes = jax.grad(lambda inputs: self.criticise(dense, inputs).sum())(between)
        penalty = ((jnp.sqrt((slopes**2).sum(axis=1) + 1e-12) - 1) ** 2).mean()
        gap = self.criticise(dense, fake).mean() - self.criticise(dense, real).mean()
        return gap + PENALTY * penalty

    def generator_loss(self, scores: Array) -> Array:
        return -scores.mean()
