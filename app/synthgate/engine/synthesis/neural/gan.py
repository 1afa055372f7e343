"""One step of adversarial training. A model says what its two networks are."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, NamedTuple

import jax
import optax
from jax import Array

from synthgate.engine.synthesis.neural.layers import Dense, Weights, bind
from synthgate.engine.synthesis.neural.training import Batch, Learner


class Players(NamedTuple):
    generator: Learner
    critic: Learner
    averaged: Weights
    """A running mean of the generator, which circles less than the generator itself."""

    @classmethod
    def of(cls, generator: Weights, critic: Weights) -> Players:
        return cls(Learner.of(generator), Learner.of(critic), generator)


@dataclass(frozen=True, kw_only=True)
class Gan(ABC):
    """A `Step` on `Players`, for batches of shape (steps, critic steps, rows).

    Its data is a dictionary with `generator_rate`, `critic_rate` and whatever the model reads.
    """

    fakes: int
    """Generated rows in a batch."""
    betas: tuple[float, float] = (0.5, 0.99)
    critic_decay: float = 0.0
    averaging: float = 0.02

    @abstractmethod
    def real(self, rows: Array, key: Array, data: Any) -> Array:
        """These training rows, as the critic sees them."""

    @abstractmethod
    def fake(self, dense: Dense, key: Array, data: Any) -> Array:
        """`fakes` generated rows, as the critic sees them."""

    @abstractmethod
    def criticise(self, dense: Dense, inputs: Array) -> Array:
        """A score for each row, higher where it seems real."""

    def critic_loss(self, dense: Dense, real: Array, fake: Array, key: Array) -> Array:
        missed, fooled = -self.criticise(dense, real), self.criticise(dense, fake)
        return jax.nn.softplus(missed).mean() + jax.nn.softplus(fooled).mean()

    def generator_loss(self, scores: Array) -> Array:
        return jax.nn.softplus(-scores).mean()

    def critic_slope(
        self, critic: Weights, real: Array, fake: Array, batch: Batch, data: Any
    ) -> Weights:
        slope: Weights = jax.grad(lambda w: self.critic_loss(bind(w), real, fake, batch.key))(
            critic
        )
        return slope

    def __call__(self, players: Players, batch: Batch, data: Any) -> tuple[Players, Array]:
        generator, keys = players.generator, jax.random.split(batch.key, len(batch.rows) + 1)

        def critic_step(critic: Learner, turn: tuple[Array, Array]) -> tuple[Learner, None]:
            rows, (real_key, fake_key, key) = turn[0], jax.random.split(turn[1], 3)
            real = self.real(rows, real_key, data)
            fake = self.fake(bind(generator.weights), fake_key, data)
            slope = self.critic_slope(
                critic.weights, real, fake, Batch(rows, key, batch.done), data
            )
            return critic.stepped(slope, data["critic_rate"], self.betas, self.critic_decay), None

        critic, _ = jax.lax.scan(critic_step, players.critic, (batch.rows, keys[1:]))

        def loss_of(weights: Weights) -> Array:
            fake = self.fake(bind(weights), keys[0], data)
            return self.generator_loss(self.criticise(bind(critic.weights), fake))

        loss, slope = jax.value_and_grad(loss_of)(generator.weights)
        generator = generator.stepped(slope, data["generator_rate"], self.betas)
        averaged: Any = optax.incremental_update(
            generator.weights, players.averaged, self.averaging
        )
        return Players(generator, critic, averaged), loss
