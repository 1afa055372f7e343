"""What the GANs for tables have in common: generators that end in logits for each column."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import partial
from typing import Any

import jax
import numpy as np
from jax import Array

from synthgate.engine.synthesis.neural.gan import Gan, Players
from synthgate.engine.synthesis.neural.layers import Dense, Weights, bind
from synthgate.engine.synthesis.neural.model import ROWS_AT_ONCE, NeuralModel
from synthgate.engine.synthesis.neural.one_hot import OneHot
from synthgate.engine.synthesis.private.codec import Codec


@dataclass(frozen=True, kw_only=True)
class TableGan(Gan):
    """Its data holds `codes`, of shape (rows, columns), and the codec's `log_shares`."""

    one_hot: OneHot
    noise: int

    @abstractmethod
    def logits(self, dense: Dense, noise: Array, data: Any) -> Array:
        """The generator."""

    def seen(self, vectors: Array, key: Array, data: Any) -> Array:
        """One-hot rows as the critic sees them. Centred, they spend no gradient on the margins."""
        return vectors - jax.numpy.exp(data["log_shares"])

    def real(self, rows: Array, key: Array, data: Any) -> Array:
        return self.seen(self.one_hot.vectors(data["codes"][rows]), key, data)

    def fake(self, dense: Dense, key: Array, data: Any) -> Array:
        noise_key, draw_key, key = jax.random.split(key, 3)
        logits = self.logits(dense, jax.random.normal(noise_key, (self.fakes, self.noise)), data)
        return self.seen(self.one_hot.drawn(logits, draw_key), key, data)

    def model(
        self, players: Players, data: Any, codec: Codec, rows: int, notes: tuple[str, ...] = ()
    ) -> NeuralModel:
        data = {name: value for name, value in data.items() if name != "codes"}

        def generate(rng: np.random.Generator) -> Any:
            noise = rng.standard_normal((ROWS_AT_ONCE, self.noise), np.float32)
            return np.asarray(_logits(self, players.averaged, noise, data))

        def criticise(codes: Any) -> Any:
            return np.asarray(_scores(self, players.critic.weights, data | {"codes": codes}))

        return NeuralModel(codec, rows, generate, criticise, notes)


@partial(jax.jit, static_argnums=0)
def _logits(gan: TableGan, generator: Weights, noise: Array, data: Any) -> Array:
    return gan.logits(bind(generator), noise, data)


@partial(jax.jit, static_argnums=0)
def _scores(gan: TableGan, critic: Weights, data: Any) -> Array:
    rows = jax.numpy.arange(ROWS_AT_ONCE)
    return gan.criticise(bind(critic), gan.real(rows, jax.random.key(0), data))
