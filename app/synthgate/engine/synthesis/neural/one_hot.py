"""A table's codes as vectors for a network, and a network's outputs as chances of bins."""

from dataclasses import dataclass

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from numpy.typing import NDArray

# Logits are bounded so that a softmax needs no maximum over each column's bins.
LOGIT_BOUND = 30.0


@dataclass(frozen=True)
class OneHot:
    """The bins of all columns side by side."""

    sizes: tuple[int, ...]

    @property
    def width(self) -> int:
        return sum(self.sizes)

    @property
    def column(self) -> NDArray[np.intp]:
        """The column of each place."""
        return np.repeat(np.arange(len(self.sizes)), self.sizes)

    @property
    def starts(self) -> NDArray[np.intp]:
        return np.cumsum(self.sizes) - self.sizes

    @property
    def _membership(self) -> NDArray[np.float32]:
        return np.eye(len(self.sizes), dtype=np.float32)[self.column]

    def _sums(self, by_place: Array) -> Array:
        # A GPU would otherwise multiply in fewer bits.
        return jnp.matmul(by_place, self._membership, precision="highest")

    def spread(self, by_column: Array) -> Array:
        """Each column's number at all of its places."""
        return jnp.matmul(by_column, self._membership.T, precision="highest")

    def totals(self, by_place: Array) -> Array:
        """The sum over each column's places, at all of its places."""
        return self.spread(self._sums(by_place))

    def vectors(self, codes: Array) -> Array:
        """From codes of shape (rows, columns)."""
        own = np.arange(self.width) - self.starts[self.column]
        return (self.spread(codes.astype(jnp.float32)) == own).astype(jnp.float32)

    def log_chances(self, logits: Array) -> Array:
        logits = logits.clip(-LOGIT_BOUND, LOGIT_BOUND)
        return logits - self.spread(jnp.log(self._sums(jnp.exp(logits))))

    def drawn(self, logits: Array, key: Array) -> Array:
        """Random one-hot vectors with the gradient of their chances (straight through)."""
        chances = jnp.exp(self.log_chances(logits))
        fixed = jax.lax.stop_gradient(chances)
        ends = fixed.cumsum(axis=1) - self.column
        marks = self.spread(jax.random.uniform(key, (len(logits), len(self.sizes))))
        return ((ends - fixed <= marks) & (marks < ends)) + chances - fixed
