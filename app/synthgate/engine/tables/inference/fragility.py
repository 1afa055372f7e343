"""Whether a guessed type rests on a person or two, whom a private release would then give away."""

from collections.abc import Iterator

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from synthgate.engine.tables.levels import flags
from synthgate.engine.tables.notation.numerals import NUMERAL
from synthgate.engine.tables.notation.spellings import are_markers
from synthgate.engine.tables.table import DAY, Column

# It can take two stray cells to turn numbers into codes.
FEW = 2
FIRST_ROWS = 2_000
# Numbers that only a code would be written as.
CODE = r"^(?:0\d|\+\d[\d ]{7}|-?\d{16,}$)"


def rests_on_few(column: Column, person: NDArray[np.intp]) -> bool:
    """`person` numbers each row's person."""

    def few(rows: NDArray[np.bool_]) -> bool:
        # The first rows mostly settle it.
        parts = (slice(FIRST_ROWS), slice(None))
        return all(len(np.unique(person[part][rows[part]])) <= FEW for part in parts)

    return any(few(rows) and rows.any() for rows in _deciding(column))


def _deciding(column: Column) -> Iterator[NDArray[np.bool_]]:
    """Sets of rows without which the column would have another type."""
    if column.type == "datetime":
        yield column.values % DAY > 0
    if column.type not in ("category", "text"):
        yield ~column.missing
        return
    for plain in (NUMERAL.pattern, "(?i)^(?:true|false)$"):
        fits = flags(pc.match_substring_regex(column.levels, plain))
        if fits.any():
            odd = ~fits | flags(pc.match_substring_regex(column.levels, CODE))
            yield np.append(odd & ~are_markers(column.levels), False)[column.values]
