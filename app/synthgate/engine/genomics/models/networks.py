"""What the neural models of cohorts share."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from scipy.special import logit

from synthgate.engine.genomics import bits
from synthgate.engine.genomics.bits import Words
from synthgate.engine.genomics.cohort import Cohort
from synthgate.engine.genomics.models.options import NetworkOptions
from synthgate.engine.genomics.models.strands import Lesson, Sampler
from synthgate.engine.genomics.statistics import Axes
from synthgate.engine.learn.cells import SMALL_CELL
from synthgate.engine.learn.features import k_means
from synthgate.engine.synthesis.neural.gan import Gan, Players
from synthgate.engine.synthesis.neural.layers import Dense, Weights, bind
from synthgate.engine.synthesis.neural.training import shuffled_batches, train

BATCH = 32
# Networks run on batches of one size, as each size is compiled anew.
STRANDS_AT_ONCE = 256
USUAL_LENGTH, ANCESTRIES = 1000, 8


def steps_for(lesson: Lesson, options: NetworkOptions, usual: int) -> int:
    """Longer strands get fewer steps by default, so that time grows with their length's root."""
    return options.steps or round(usual * min(USUAL_LENGTH / lesson.length, 1) ** 0.5)


def training_data(lesson: Lesson) -> dict[str, Any]:
    """The packed strands, and the logits of independent bits, from which every model starts."""
    ones = bits.column_sums(lesson.strands, lesson.length)
    logits = logit((ones + 0.5) / (len(lesson.strands) + 1)).astype(np.float32)
    return {"strands": np.ascontiguousarray(lesson.strands).view(np.uint8), "logits": logits}


def strands_of(rows: Array, data: Any) -> Array:
    flags = jnp.unpackbits(data["strands"][rows], -1, len(data["logits"]), bitorder="little")
    return flags.astype(jnp.float32)


def drawn(logits: Array, key: Array) -> Array:
    return jax.random.bernoulli(key, jax.nn.sigmoid(logits)).astype(jnp.float32)


def sampler(lesson: Lesson, generate: Callable[[Array], Array]) -> Sampler:
    """`generate` makes `STRANDS_AT_ONCE` strands from a key."""

    def sample(people: int, rng: np.random.Generator) -> Cohort:
        count = people * lesson.per_person
        seeds = rng.integers(2**31, size=-(-count // STRANDS_AT_ONCE))
        parts = [bits.pack(np.asarray(generate(jax.random.key(seed))) > 0) for seed in seeds]
        strands = np.concatenate(parts)[:count]
        return lesson.people(
            _paired(lesson.cohort, strands, rng) if lesson.cohort.phased else strands
        )

    return sample


def _paired(real: Cohort, strands: Words, rng: np.random.Generator) -> Words:
    """Side by side by ancestry. Paired at random, nearly everybody would be of mixed descent."""
    places = Axes.of(real).of_ancestry().place(real.holding(np.stack([strands, strands], axis=1)))
    groups = min(len(strands) // SMALL_CELL, ANCESTRIES)
    if groups < 2 or not places.size:
        return strands
    pairs = np.argsort(k_means(places, groups, rng)[1], kind="stable").reshape(-1, 2)
    return strands[rng.permutation(pairs).ravel()]


@dataclass(frozen=True, kw_only=True)
class StrandGan(Gan):
    noise: int
    fakes: int = BATCH

    @abstractmethod
    def logits(self, dense: Dense, noise: Array) -> Array:
        """What the generator adds to the logits of independent bits."""

    def real(self, rows: Array, key: Array, data: Any) -> Array:
        return strands_of(rows, data) - jax.nn.sigmoid(data["logits"])

    def fake(self, dense: Dense, key: Array, data: Any) -> Array:
        """Whole bits, or the critic would only look for fractions. The slope is their chances'."""
        logits, strands = self.generate(dense, key, data, self.fakes)
        chances = jax.nn.sigmoid(logits)
        return chances + jax.lax.stop_gradient(strands - chances) - jax.nn.sigmoid(data["logits"])

    def generate(self, dense: Dense, key: Array, data: Any, count: int) -> tuple[Array, Array]:
        noise_key, key = jax.random.split(key)
        logits = self.logits(dense, jax.random.normal(noise_key, (count, self.noise)))
        logits = logits[:, : len(data["logits"])] + data["logits"]
        return logits, drawn(logits, key)

    def fitted(
        self, lesson: Lesson, players: Players, shape: tuple[int, int], rates: tuple[float, float]
    ) -> Sampler:
        """`shape` is the steps and the critic's turns in each; `rates` the generator's first."""
        data = training_data(lesson) | {"generator_rate": rates[0], "critic_rate": rates[1]}
        batches = shuffled_batches(len(lesson.strands), (*shape, BATCH), lesson.rng)
        players = train(
            self, players, data, batches, lesson.rng, lesson.progress, "Training the GAN"
        )
        return sampler(lesson, partial(_generate, self, players.averaged, data["logits"]))


@partial(jax.jit, static_argnums=0)
def _generate(gan: StrandGan, weights: Weights, logits: Array, key: Array) -> Array:
    return gan.generate(bind(weights), key, {"logits": logits}, STRANDS_AT_ONCE)[1]
