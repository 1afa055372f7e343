"""Columns that can only change together, such as a code and its name, joined into one."""

from dataclasses import dataclass
from functools import cache
from itertools import combinations
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.stats import entropy

from synthgate.engine.synthesis.private.codec import Codes

# Two blocks are tied when one tells this share of what there is to know about the other.
TIED = 0.3
MOST_COMBINATIONS, SAMPLE_ROWS = 150, 5000


@dataclass(frozen=True, eq=False)
class Blocks:
    columns: list[tuple[int, ...]]
    values: list[Codes]
    """For each block, the combinations of its columns' codes that real rows have."""
    codes: Codes
    """Each real row's combination, with the shape (blocks, rows)."""

    @classmethod
    def of(cls, codes: Codes) -> Self:
        sample = codes[:, :: codes.shape[1] // SAMPLE_ROWS + 1]
        # With few rows to a combination, unrelated columns would seem tied too.
        most = min(MOST_COMBINATIONS, codes.shape[1] // 10)

        @cache
        def information(block: tuple[int, ...]) -> float:
            counts = np.bincount(_combinations(sample[list(block)]))
            return float(entropy(counts)) if len(block) == 1 or len(counts) <= most else np.inf

        def tie(pair: tuple[tuple[int, ...], ...]) -> float:
            a, b = map(information, pair)
            return (a + b - information(pair[0] + pair[1])) / min(a, b) if min(a, b) > 0 else 0

        blocks: list[tuple[int, ...]] = [(column,) for column in range(len(codes))]
        while len(blocks) > 1 and tie(pair := max(combinations(blocks, 2), key=tie)) > TIED:
            blocks = [block for block in blocks if block not in pair] + [pair[0] + pair[1]]
        joined = np.array([_combinations(codes[list(block)]) for block in blocks], np.int32)
        firsts = [np.unique(row, return_index=True)[1] for row in joined]
        values = [codes[list(b)][:, rows] for b, rows in zip(blocks, firsts, strict=True)]
        return cls(blocks, values, joined)

    @property
    def sizes(self) -> tuple[int, ...]:
        return tuple(values.shape[1] for values in self.values)

    def apart(self, joined: Codes) -> Codes:
        """The columns' own codes."""
        codes = np.empty((sum(map(len, self.columns)), joined.shape[1]), np.int32)
        for columns, values, row in zip(self.columns, self.values, joined, strict=True):
            codes[list(columns)] = values[:, row]
        return codes


def _combinations(codes: Codes) -> NDArray[np.intp]:
    """Number each row's combination of codes from 0."""
    joined = np.zeros(codes.shape[1], np.intp)
    for row in codes:
        joined = np.unique(joined * (row.max() + 1) + row, return_inverse=True)[1]
    return joined
