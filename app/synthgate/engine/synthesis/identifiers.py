"""Puts made-up values into the columns that no model saw."""

import numpy as np
import pyarrow as pa

from synthgate.engine.tables.levels import TEXT, extended, positions
from synthgate.engine.tables.minting import mint
from synthgate.engine.tables.table import DATE_TYPES, Column, Table

# Far above the ids that registers use, and exact as a float.
FIRST_SERIAL = 900_000_000_000_001


def minted(real: Column, reserved: Table | None, rows: int, rng: np.random.Generator) -> Column:
    """Values of the real ones' shape, missing as often, and equal to none in either table."""
    taken = real
    if reserved is not None and real.name in reserved:
        taken = Table((real,)).stacked(reserved)[real.name]
    column = mint(taken, rows, rng)
    blank = rng.random(rows) < real.missing.mean()
    return column.holding(np.where(blank, np.nan if column.ordered else -1, column.values))


def serial(real: Column, rows: int) -> Column:
    """Serial numbers, which owe nothing to the data, for a differentially private release."""
    numbers = FIRST_SERIAL + np.arange(rows)
    if real.type in DATE_TYPES:
        return Column(real.name, real.type, np.full(rows, np.nan))
    if real.ordered:
        return Column(real.name, "integer", numbers.astype(np.float64))
    texts = pa.array(numbers).cast(TEXT)
    levels = extended(real.levels, texts)
    return Column(real.name, "text", positions(texts, levels), levels)
