"""Fits each column on the earlier ones, and draws rows column by column."""

from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from synthgate.engine.synthesis.protocol import Training
from synthgate.engine.synthesis.trees.conditional import Binned, Conditional
from synthgate.engine.synthesis.trees.options import TreesOptions
from synthgate.engine.tables.table import Table
from synthgate.engine.threads import in_threads

# Rows are drawn in an even number of blocks, which depends on the rows and never on the threads.
LEAST_BLOCK, LARGEST_BLOCK = 6_000, 40_000


@dataclass(frozen=True, eq=False)
class Trees:
    """A fitted `trees` synthesiser."""

    shape: Table
    """The training table without its rows."""
    rows: int
    conditionals: dict[str, Conditional]
    """In the order of drawing."""

    def sample(self, rows: int | None, rng: np.random.Generator) -> Table:
        rows = self.rows if rows is None else rows
        blocks = 1 if rows < 2 * LEAST_BLOCK else 2 * -(-rows // (2 * LARGEST_BLOCK))
        ends = (np.arange(blocks + 1) * rows // blocks).tolist()
        values = {column.name: np.empty(rows, column.values.dtype) for column in self.shape}

        def draw(job: tuple[int, np.random.Generator]) -> None:
            block = slice(ends[job[0]], ends[job[0] + 1])
            self._fill({name: own[block] for name, own in values.items()}, job[1])

        in_threads(draw, enumerate(rng.spawn(blocks)))
        return self.shape.holding(column.holding(values[column.name]) for column in self.shape)

    def _fill(self, values: dict[str, NDArray[Any]], rng: np.random.Generator) -> None:
        codes: list[NDArray[np.uint8]] = []
        groups: list[NDArray[np.uint8]] = []
        for name, model in self.conditionals.items():
            values[name][:] = model.draw(values, codes, groups, rng)
            codes.append(model.predictor.bins.apply(self.shape[name].holding(values[name])))
            groups.append(model.predictor.groups[codes[-1]])


def fit(training: Training, options: TreesOptions) -> Trees:
    real = Binned.of(training, options.smoothing)
    rngs, done = training.rng.spawn(len(real.table.columns)), count(1)

    def fit_column(index: int) -> Conditional:
        conditional = Conditional.fit(real, index, rngs[index])
        training.progress(next(done) / len(rngs), "Fitting the synthesiser")
        return conditional

    # The last columns have the most predictors, so starting with them shares the work best.
    fitted = in_threads(fit_column, reversed(range(len(rngs))))[::-1]
    shape = training.table.take(np.arange(0))
    return Trees(shape, real.table.rows, dict(zip(real.table.names, fitted, strict=True)))
