"""Four ways to say how far apart two rows are, each as bytes for the neighbour search.

A difference costs more where the person's own value is rare, as in record linkage (Fellegi and
Sunter 1969): to share a rare value says more than to share a common one.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from synthgate.engine.risk.search.lanes import HIGHEST_COST, HIGHEST_DISTANCE
from synthgate.engine.risk.search.neighbours import Bytes, Found, Index
from synthgate.engine.risk.search.values import Values
from synthgate.engine.tables.table import Table
from synthgate.engine.threads import in_threads

Floats = NDArray[np.float64]

MISSING = 255
SPAN = MISSING - HIGHEST_COST
"""Numbers lie from 0 to here, so that a missing one is a whole cost away from all of them."""
PUBLISHED_BINS = 20


class Byte(NamedTuple):
    """A column, or a part of one, as the search sees it."""

    ordered: bool
    codes: Bytes
    """The code of each of the column's values."""
    costs: NDArray[Any]
    """The cost of a difference, for each of the 256 codes."""


Encoding = Callable[[Values], list[Byte]]


def by_size(column: Values) -> list[Byte]:
    """Numbers differ by their standard deviations, so added noise moves a row only a little."""
    return _placed(column, sizes)


def by_rank(column: Values) -> list[Byte]:
    """Numbers differ by their ranks, which tells apart the many small ones of a skewed column."""
    return _placed(column, ranks)


def by_value(column: Values) -> list[Byte]:
    """Values are equal or not, so a changed cell costs the same wherever it went."""
    return _labels(column, per_nat=6)


def hamming(column: Values) -> list[Byte]:
    """Each differing column counts 1, with numbers in 20 bins of equal width."""
    if column.numbers is None:
        return [Byte(False, by_frequency(column).astype(np.uint8), np.ones(256))]
    low, high = _held(column)[0][[0, -1]] / PUBLISHED_BINS
    edges = low * PUBLISHED_BINS + (high - low) * np.arange(1, PUBLISHED_BINS)
    codes = edges.searchsorted(column.numbers, "right").astype(np.uint8) + 1
    codes[0] = 0
    return [Byte(False, codes, np.ones(256))]


def sizes(column: Values) -> Floats:
    """Each number's place from 0 to 1, a standard deviation taking about a fifth of that."""
    numbers, counts = _held(column)
    numbers = numbers / max(abs(numbers).max(), 1e-300)  # or squares could overflow
    gaps = numbers - np.average(numbers, weights=counts)
    # Far from the mean the scale shrinks, so that an extreme value does not use it all.
    places = np.arcsinh(gaps / (2 * np.sqrt(np.average(gaps**2, weights=counts)) or 1))
    return _between(column, (places - places[0]) / max(places[-1] - places[0], 2.4))


def ranks(column: Values) -> Floats:
    """Each number's place from 0 to 1, with no point mass taking more than a few per cent."""
    mass = np.minimum(_held(column)[1], len(column.real) / 32)
    places = mass.cumsum() - mass / 2
    return _between(column, (places - places[0]) / (places[-1] - places[0] or 1))


def _held(column: Values) -> tuple[Floats, NDArray[np.intp]]:
    """The finite numbers that real rows hold, ascending, and how many rows hold each."""
    assert column.numbers is not None
    held = (column.real_counts > 0) & np.isfinite(column.numbers)
    if not held.any():
        return np.zeros(1), np.ones(1, np.intp)
    return column.numbers[held], column.real_counts[held]


def _between(column: Values, places: Floats) -> Floats:
    """A place for every value of the column, from those of the real numbers."""
    assert column.numbers is not None
    return np.interp(np.nan_to_num(column.numbers), _held(column)[0], places)


def _placed(column: Values, place: Callable[[Values], Floats]) -> list[Byte]:
    if column.numbers is None:
        return _labels(column, per_nat=12)
    codes = np.rint(place(column) * SPAN).astype(np.uint8)
    codes[0] = MISSING
    return [Byte(True, codes, 12 * _surprise(column, codes))]


def by_frequency(column: Values) -> NDArray[np.intp]:
    """Each value's rank, from 0 for the one that the most real rows hold."""
    rank = np.empty(column.count, np.intp)
    rank[np.argsort(-column.real_counts, kind="stable")] = np.arange(column.count)
    return rank


def _labels(column: Values, per_nat: float) -> list[Byte]:
    """One byte for up to 256 values, or else two, which share the cost."""
    rank = by_frequency(column)
    if column.count <= 256:
        codes = rank.astype(np.uint8)
        return [Byte(False, codes, per_nat * _surprise(column, codes))]
    # The commonest values keep codes of their own; the others share theirs in two unlike ways.
    high, low = np.divmod(rank - 64, 192)
    pair = [np.where(rank < 64, rank, 64 + part % 192) for part in (low, low + high)]
    rarity = _surprise(column, np.minimum(rank, 64).astype(np.uint8))
    rare = column.real_counts[rank >= 64]
    rarity[64:] = 1 - np.log((rare @ rare + 1) / (rare.sum() + 1) / len(column.real))
    return [Byte(False, codes.astype(np.uint8), per_nat * rarity / 2) for codes in pair]


def _surprise(column: Values, codes: Bytes) -> Floats:
    """How unlikely a real row is to hold each code, in nats, and 1 more for any difference."""
    counts = np.bincount(codes, column.real_counts, 256)
    return 1 - np.log(np.maximum(counts, 1) / len(column.real))


@dataclass(frozen=True, eq=False)
class Metric:
    """The real rows and the release under one encoding, with shape (bytes, rows)."""

    real: Bytes
    release: Bytes
    costs: Bytes
    unordered: int
    source: NDArray[np.intp]
    """The column that each byte came from."""

    @classmethod
    def of(cls, columns: Sequence[Values], encoding: Encoding) -> Self:
        encoded = enumerate(in_threads(encoding, columns))
        parts = sorted(((i, b) for i, some in encoded for b in some), key=lambda p: p[1].ordered)
        # In a table of thousands of columns the costs shrink, so that their sum still fits.
        parts = parts[:HIGHEST_DISTANCE]
        highest = min(HIGHEST_COST, HIGHEST_DISTANCE // len(parts))
        return cls(
            real=np.stack([byte.codes.take(columns[i].real) for i, byte in parts]),
            release=np.stack([byte.codes.take(columns[i].release) for i, byte in parts]),
            costs=np.rint([byte.costs for _, byte in parts]).clip(1, highest).astype(np.uint8),
            unordered=sum(not byte.ordered for _, byte in parts),
            source=np.array([i for i, _ in parts]),
        )

    def index(self, codes: Bytes, owners: NDArray[Any] | None = None) -> Index:
        return Index(codes, self.unordered, owners)


def nearest_rows(targets: Table, reference: Table, count: int = 1) -> Found:
    """The rows of `reference` that are closest to each of `targets`, on the targets' columns."""
    metric = Metric.of([Values.of([c], [reference[c.name]]) for c in targets], by_size)
    return metric.index(metric.release).nearest(metric.real, metric.costs, count)
