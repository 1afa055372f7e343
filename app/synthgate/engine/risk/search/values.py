"""One column's distinct values, across the real rows and the release."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from synthgate.engine.risk.classes import Classes, Cohort
from synthgate.engine.tables.table import Column


@dataclass(frozen=True, eq=False)
class Values:
    """Each cell as the number of its value. Value 0 is missing; ordered values ascend from 1."""

    name: str
    real: NDArray[Any]
    release: NDArray[Any]
    count: int
    numbers: NDArray[np.float64] | None
    """What each value stands for, in an ordered column."""

    @classmethod
    def of(cls, real: Sequence[Column], release: Sequence[Column] = ()) -> Self:
        """From the parts of one column. Numbers are equal when they are at the real precision."""
        first, numbers = real[0], None
        cells = np.concatenate([part.values for part in (*real, *release)])
        if first.ordered:
            hashed = pa.array(cells).dictionary_encode()
            distinct = first.rounded(hashed.dictionary.to_numpy())
            known = ~np.isnan(distinct)
            ascending, rank = np.unique(distinct[known], return_inverse=True)
            numbers = np.concatenate([[np.nan], ascending])
            count = len(numbers)
            value = np.zeros(len(distinct), np.min_scalar_type(count))
            value[known] = rank + 1
            cells = value.take(hashed.indices.to_numpy())
        else:
            count = int(cells.max(initial=-1)) + 2
            cells = (cells + 1).astype(np.min_scalar_type(count))
        real_rows = sum(len(part.values) for part in real)
        return cls(first.name, cells[:real_rows], cells[real_rows:], count, numbers)

    @cached_property
    def real_counts(self) -> NDArray[np.intp]:
        return np.bincount(self.real, minlength=self.count)

    @property
    def relative_size(self) -> float:
        """The release's cells over the real ones, each value at most twice as often as is natural.

        A value that is repeated a thousand times has no more chances to match than one that is not.
        """
        released = np.bincount(self.release, minlength=self.count)
        growth = max(np.count_nonzero(released) / np.count_nonzero(self.real_counts), 1)
        return float(
            np.minimum(released, 2 * growth * (self.real_counts + 1)).sum() / len(self.real)
        )

    def holders(self, people: Cohort) -> NDArray[np.intp]:
        """How many of the real people hold each value."""
        return people.sizes(Classes(self.real, self.count))


def whole_rows(columns: Sequence[Values]) -> Values:
    """Whole rows as the values of one column, none of them missing."""
    real, release = len(columns[0].real), len(columns[0].release)
    parts = (Classes(np.concatenate([c.real, c.release]), c.count) for c in columns)
    rows = Classes.joint(parts, real + release)
    cells = rows.ids + 1
    return Values("rows", cells[:real], cells[real:], rows.count + 1, None)
