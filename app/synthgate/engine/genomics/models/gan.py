"""The dense GAN of Yelmen and others (2021)."""

from dataclasses import dataclass

import jax
from jax import Array

from synthgate.engine.genomics.models.networks import StrandGan, steps_for
from synthgate.engine.genomics.models.options import NetworkOptions, RecombinedOptions
from synthgate.engine.genomics.models.recomb import recombined
from synthgate.engine.genomics.models.strands import Lesson, Sampler
from synthgate.engine.synthesis.neural.gan import Players
from synthgate.engine.synthesis.neural.layers import Dense, stack, through

NOISE, STEPS, RATE, CRITIC_TIMES = 600, 1000, 2e-3, 2
# The published widths grow with the strand, and so the weights with its square.
MOST_WEIGHTS, LEAST_WIDTH = 250_000, 64
PENALTY = 2


def fit(lesson: Lesson, options: NetworkOptions) -> Sampler:
    length, rate = lesson.length, options.learning_rate or RATE

    def widths(*divisors: float) -> list[int]:
        return [max(min(int(length / d), MOST_WEIGHTS // length), LEAST_WIDTH) for d in divisors]

    generator = stack("generator", (NOISE, *widths(1.2, 1.1), length), lesson.rng)
    critic = stack("critic", (length, *widths(2, 3), 1), lesson.rng)
    shape, rates = (steps_for(lesson, options, STEPS), 1), (rate, CRITIC_TIMES * rate)
    return _DenseGan(noise=NOISE).fitted(lesson, Players.of(generator, critic), shape, rates)


def fit_recombined(lesson: Lesson, options: RecombinedOptions) -> Sampler:
    return fit(recombined(lesson, options), options)


@dataclass(frozen=True, kw_only=True)
class _DenseGan(StrandGan):
    def logits(self, dense: Dense, noise: Array) -> Array:
        return through(dense, "generator", 3, noise)

    def criticise(self, dense: Dense, inputs: Array) -> Array:
        return through(dense, "critic", 3, inputs)[:, 0]

    def critic_loss(self, dense: Dense, real: Array, fake: Array, key: Array) -> Array:
        """Without a penalty on its slope (Mescheder and others 2018), the frequencies circle."""
        slopes = jax.grad(lambda inputs: self.criticise(dense, inputs).sum())(real)
        return super().critic_loss(dense, real, fake, key) + PENALTY * (slopes**2).sum(1).mean()
