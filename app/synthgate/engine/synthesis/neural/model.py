"""A trained generator of tables. It imports no JAX, so that any model can be asked if it is one."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from synthgate.engine.synthesis.private.codec import Codec, Codes, Floats, draw
from synthgate.engine.tables.table import Table

# Networks run on batches of one size, as each size is compiled anew.
ROWS_AT_ONCE = 4096
CALIBRATION_STEPS = 20


def log_shares(codec: Codec) -> NDArray[np.float32]:
    """The logits of independent columns: where a generator starts from."""
    return np.log(np.concatenate([column.shares for column in codec.columns])).astype(np.float32)


@dataclass(frozen=True, eq=False)
class NeuralModel:
    codec: Codec
    rows: int
    generate: Callable[[np.random.Generator], NDArray[np.float32]]
    """Logits for `ROWS_AT_ONCE` new rows."""
    criticise: Callable[[Codes], NDArray[np.float32]] | None = None
    """The discriminator's scores for as many rows, from codes of shape (rows, columns)."""
    notes: tuple[str, ...] = ()

    def sample(self, rows: int | None, rng: np.random.Generator) -> Table:
        rows, parts = rows or self.rows, []
        for _ in range(0, rows, ROWS_AT_ONCE):
            chances = self._chances(self.generate(rng) + self._offsets)
            parts.append([draw(column, np.arange(ROWS_AT_ONCE), rng) for column in chances])
        return self.codec.decode(np.concatenate(parts, axis=1)[:, :rows], rng)

    def scores(self, table: Table, rng: np.random.Generator) -> Floats:
        """How real each row seems to the discriminator."""
        assert self.criticise is not None
        codes, scores = self.codec.encode(table, rng).T, np.empty(table.rows)
        # Shuffled, as a discriminator may look at the whole batch.
        order = rng.permutation(table.rows)
        for start in range(0, table.rows, ROWS_AT_ONCE):
            rows = order.take(range(start, start + ROWS_AT_ONCE), mode="wrap")
            scores[rows] = self.criticise(codes[rows])
        return scores

    def _chances(self, logits: NDArray) -> list[Floats]:
        columns = np.split(logits.astype(np.float64), np.cumsum(self.codec.sizes)[:-1], axis=1)
        return [softmax(column, axis=1) for column in columns]

    @cached_property
    def _offsets(self) -> Floats:
        """What to add to the logits for each column's bins to come out in their known shares."""
        logits, wanted = self.generate(np.random.default_rng(0)), log_shares(self.codec)
        offsets = np.zeros(len(wanted))
        for _ in range(CALIBRATION_STEPS):
            shares = np.concatenate([part.mean(0) for part in self._chances(logits + offsets)])
            offsets += (wanted - np.log(shares + 1e-12)).clip(-2, 2)
        return offsets
