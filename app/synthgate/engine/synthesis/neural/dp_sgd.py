"""DP-SGD (Abadi et al. 2016): Poisson batches of people, clipped gradients and Gaussian noise."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Self

import dp_accounting
import jax
import jax.flatten_util
import jax.numpy as jnp
import numpy as np
from jax import Array
from numpy.typing import NDArray

from synthgate.engine.synthesis.neural.gan import Gan
from synthgate.engine.synthesis.neural.layers import Dense, Weights
from synthgate.engine.synthesis.neural.training import Batch
from synthgate.engine.synthesis.private.budget import Spend, best_order
from synthgate.engine.synthesis.private.preparation import Prepared
from synthgate.errors import InputError

SAMPLING_RATE = 1 / 64
LARGEST_BATCH = 1024

Losses = Callable[[Dense], Array]
"""Each row's loss. It must apply each layer once, and keep rows apart."""


@dataclass(frozen=True, eq=False)
class Schedule:
    """How often people are drawn and how much noise hides them. Both follow from noisy counts."""

    prepared: Prepared
    rate: float
    multiplier: float

    @classmethod
    def of(cls, prepared: Prepared, steps: int) -> Self:
        """Spend all that the domain left on this many noisy gradients."""
        rate = min(SAMPLING_RATE, LARGEST_BATCH / prepared.rows)
        return cls(prepared, rate, noise_multiplier(prepared.cost, prepared.rho_spent, rate, steps))

    @property
    def batch(self) -> float:
        """The rows that a batch is expected to have."""
        return self.rate * self.prepared.rows

    @property
    def data(self) -> dict[str, Any]:
        """What `noisy_mean` reads, with the codes."""
        noise = self.multiplier * self.prepared.curator.rows_per_person
        return {"codes": self.prepared.codes.T, "noise": noise, "batch": self.batch}

    def batches(self, shape: tuple[int, ...]) -> NDArray[np.int32]:
        """For each entry of `shape`, the rows of a fresh Poisson sample, padded with -1."""
        secret = np.random.default_rng()
        _, firsts, counts = np.unique(self.prepared.people, return_index=True, return_counts=True)
        drawn = []
        for size in secret.binomial(len(firsts), self.rate, np.prod(shape)):
            people = secret.choice(len(firsts), size, replace=False)
            own = counts[people]
            drawn.append(np.repeat(firsts[people] - own.cumsum() + own, own) + np.arange(own.sum()))
        # Never cut a batch short: who is dropped would depend on who else was drawn.
        batches = np.full((len(drawn), 32 * (max(map(len, drawn)) // 32 + 1)), -1, np.int32)
        for batch, rows in zip(batches, drawn, strict=True):
            batch[: len(rows)] = rows
        return batches.reshape(*shape, -1)


def within(cost: Spend, rho: float, rate: float, multiplier: float, steps: int) -> bool:
    """Whether the cost covers the domain's zCDP and the noisy gradients together.

    `rho` and `rate` follow from noisy answers. Costs that are chosen so add up only at a Renyi
    order that was fixed beforehand (Feldman and Zrnic 2021), so the cost alone picks the order.
    """
    gradient = dp_accounting.PoissonSampledDpEvent(rate, dp_accounting.GaussianDpEvent(multiplier))
    accountant = dp_accounting.rdp.RdpAccountant([best_order(cost)])
    accountant.compose(dp_accounting.ZCDpEvent(rho)).compose(gradient, steps)
    return bool(accountant.get_epsilon(cost.delta) <= cost.epsilon)


@lru_cache
def noise_multiplier(cost: Spend, rho: float, rate: float, steps: int) -> float:
    """The least noise, to within 1%, that keeps the whole method within its cost."""
    low, high = 0.05, 1e4
    if not within(cost, rho, rate, high, steps):
        message = "The budget is too small to train a network. Raise epsilon, or use mst."
        raise InputError("budget_too_small", message)
    while high > 1.01 * low:
        middle = (low * high) ** 0.5
        low, high = (low, middle) if within(cost, rho, rate, middle, steps) else (middle, high)
    return high


def clipped_sum(losses: Losses, weights: Weights, counted: Array) -> Weights:
    """The sum of the rows' gradients, each scaled to a length of at most its entry in `counted`.

    A row's gradient in a dense layer is the outer product of its input and of the slope at its
    output. Their lengths give its length, so it is never built (Goodfellow 2015).
    """

    def total(nudges: dict[str, Array]) -> tuple[Array, dict[str, Array]]:
        seen: dict[str, Array] = {}

        def dense(name: str, inputs: Array) -> Array:
            assert name not in seen, "a layer that is used twice would escape the clipping"
            seen[name] = inputs
            return inputs @ weights[name][0] + weights[name][1] + nudges[name]

        return losses(dense).sum(), seen

    nudges = {
        name: jnp.zeros((len(counted), jnp.size(bias))) for name, (_, bias) in weights.items()
    }
    slopes, inputs = jax.grad(total, has_aux=True)(nudges)
    squared = sum(((inputs[n] ** 2).sum(1) + 1) * (slopes[n] ** 2).sum(1) for n in weights)
    # Scaling every gradient to the bound, short ones too, leaves no clipping norm to tune.
    scale = (counted / (jnp.sqrt(squared) + 0.01))[:, None]
    scaled = {name: jnp.where(scale > 0, slope * scale, 0) for name, slope in slopes.items()}
    return {name: (inputs[name].T @ slope, slope.sum(0)) for name, slope in scaled.items()}


def noisy_mean(losses: Losses, weights: Weights, batch: Batch, data: Any) -> Weights:
    """The private gradient of a batch from `Schedule.batches`."""
    total, unflatten = jax.flatten_util.ravel_pytree(clipped_sum(losses, weights, batch.rows >= 0))
    noise = data["noise"] * jax.random.normal(batch.key, total.shape)
    slope: Weights = unflatten((total + noise) / data["batch"])
    return slope


@dataclass(frozen=True, kw_only=True)
class PrivateGan(Gan):
    """A Wasserstein GAN whose critic alone sees real rows. Decay keeps the critic bounded."""

    def generator_loss(self, scores: Array) -> Array:
        return -scores.mean()

    def critic_slope(
        self, critic: Weights, real: Array, fake: Array, batch: Batch, data: Any
    ) -> Weights:
        of_real = noisy_mean(lambda dense: -self.criticise(dense, real), critic, batch, data)
        # Generated rows are clipped too, so that the two sides weigh the same.
        share = jnp.full(self.fakes, 1 / self.fakes)
        of_fake = clipped_sum(lambda dense: self.criticise(dense, fake), critic, share)
        slope: Weights = jax.tree.map(jnp.add, of_real, of_fake)
        return slope
