"""Dense layers by name.

A network is a function that is handed `dense(name, inputs)`. Training can thereby watch every
layer, which DP-SGD needs, and the weights stay a plain dictionary.
"""

from collections.abc import Callable
from itertools import pairwise

import jax
import numpy as np
from jax import Array
from jax.typing import ArrayLike

Weights = dict[str, tuple[ArrayLike, ArrayLike]]
"""Each layer's matrix and bias."""
Dense = Callable[[str, Array], Array]
Activation = Callable[[Array], Array]


def stack(name: str, widths: tuple[int, ...], rng: np.random.Generator) -> Weights:
    """New layers `name0`, `name1` and so on, from the first width to the last."""
    return {
        f"{name}{index}": (
            rng.normal(0, inputs**-0.5, (inputs, outputs)).astype(np.float32),
            np.zeros(outputs, np.float32),
        )
        for index, (inputs, outputs) in enumerate(pairwise(widths))
    }


def bind(weights: Weights) -> Dense:
    return lambda name, inputs: inputs @ weights[name][0] + weights[name][1]


def leaky(inputs: Array) -> Array:
    return jax.nn.leaky_relu(inputs, 0.2)


def through(
    dense: Dense, name: str, layers: int, inputs: Array, activation: Activation = leaky
) -> Array:
    """Apply a stack, with no activation after its last layer."""
    for index in range(layers - 1):
        inputs = activation(dense(f"{name}{index}", inputs))
    return dense(f"{name}{layers - 1}", inputs)


def batch_norm(inputs: Array) -> Array:
    """Mixes the rows of a batch, so it has no place in a network that DP-SGD trains."""
    return (inputs - inputs.mean(0)) * jax.lax.rsqrt(inputs.var(0) + 1e-5)
