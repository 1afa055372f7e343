"""Whether a guess rests on a person or two, whom a private release would then give away."""

from collections.abc import Iterator

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from synthgate.engine.tables.inference.candidates import day_first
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
    """Whether its type does. `person` numbers each row's person."""
    return any(_of_few(rows, person) for rows in _deciding(column))


def order_rests_on_few(column: Column, person: NDArray[np.intp]) -> bool:
    """Whether, but for a person or two, its days and months might have been read the other way."""
    if day_first(column.style) is None:
        return False
    known = ~column.missing
    days = (column.values[known] // (1 if column.type == "date" else DAY)).astype("M8[D]")
    months = days.astype("M8[M]")
    past_twelfth, past_january = (days - months).astype(int) >= 12, months != days.astype("M8[Y]")
    # Only a day past 12 rules a reading out. Without one, first days of months beat January.
    return _of_few(past_twelfth if past_twelfth.any() else past_january, person[known])


def _of_few(rows: NDArray[np.bool_], person: NDArray[np.intp]) -> bool:
    # The first rows mostly settle it.
    parts = (slice(FIRST_ROWS), slice(None))
    few = all(len(np.unique(person[part][rows[part]])) <= FEW for part in parts)
    return few and bool(rows.any())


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
