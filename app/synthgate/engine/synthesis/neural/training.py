"""The training loop of every neural model. JAX runs it on a GPU where it has one."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array
from jax.typing import ArrayLike
from numpy.typing import NDArray

from synthgate.engine.progress import Progress
from synthgate.engine.synthesis.neural.layers import Weights
from synthgate.errors import SynthgateError

# Steps run this many at a time inside one compiled call; progress and checks come in between.
CHUNK = 50
# No loss that is still learning comes near this.
DIVERGED = 1e6


class Batch(NamedTuple):
    """What differs from one step to the next."""

    rows: Array
    key: Array
    done: Array
    """The share of the steps that came before."""


type Step[State] = Callable[[State, Batch, Any], tuple[State, Array]]
"""Takes the state, a batch and the data; gives the next state and a loss.

Steps that compare equal share one compilation, so make it a frozen dataclass of shapes, and pass
arrays and rates as data.
"""


class Learner(NamedTuple):
    """Weights under Adam."""

    weights: Weights
    moments: optax.ScaleByAdamState

    @classmethod
    def of(cls, weights: Weights) -> Learner:
        zeros = jax.tree.map(np.zeros_like, weights)
        return cls(weights, optax.ScaleByAdamState(np.zeros((), np.int32), zeros, zeros))

    def stepped(
        self,
        slope: Weights,
        rate: ArrayLike,
        betas: tuple[float, float] = (0.9, 0.999),
        decay: float = 0.0,
    ) -> Learner:
        moves, moments = optax.scale_by_adam(*betas).update(slope, self.moments)
        weights = jax.tree.map(lambda w, move: w - rate * (move + decay * w), self.weights, moves)
        return Learner(weights, moments)


def shuffled_batches(rows: int, shape: tuple[int, ...], rng: np.random.Generator) -> NDArray:
    """Row numbers in this shape, steps first, that go through the rows epoch by epoch."""
    count = int(np.prod(shape))
    epochs = [rng.permutation(rows).astype(np.int32) for _ in range(-(-count // rows))]
    return np.concatenate(epochs)[:count].reshape(shape)


def train[State](
    step: Step[State],
    state: State,
    data: Any,
    batches: NDArray[np.int32],
    rng: np.random.Generator,
    progress: Progress,
    stage: str,
) -> State:
    """Take one step for each entry of `batches`."""
    data, steps = jax.device_put(data), len(batches)
    for start in range(0, steps, CHUNK):
        progress(start / steps, stage)
        # The last chunk is padded to the same shape, and stops early.
        turns = np.minimum(np.arange(start, start + CHUNK), steps - 1)
        keys = rng.integers(2**32, size=(CHUNK, 2), dtype=np.uint32)
        chunk = (batches[turns], keys, (turns / steps).astype(np.float32))
        state, healthy = _run(step, state, data, chunk, min(CHUNK, steps - start))
        if not healthy:
            raise SynthgateError(
                "training_diverged",
                f"Training diverged within {turns[-1] + 1} steps ({stage.lower()}): the loss or "
                "the weights grew without bound. Lower options.learning_rate.",
            )
    return state


@partial(jax.jit, static_argnums=0)
def _run[State](
    step: Step[State], state: State, data: Any, chunk: Any, count: int
) -> tuple[State, Array]:
    def advance(turn: Array, carried: tuple[State, Array]) -> tuple[State, Array]:
        rows, key, done = (part[turn] for part in chunk)
        state, loss = step(carried[0], Batch(rows, jax.random.wrap_key_data(key), done), data)
        return state, carried[1] & (jnp.abs(loss) < DIVERGED)

    state, healthy = jax.lax.fori_loop(0, count, advance, (state, jnp.array(True)))
    finite = [jnp.isfinite(leaf).all() for leaf in jax.tree.leaves(state)]
    return state, healthy & jnp.stack(finite).all()
