"""Exact nearest neighbours among rows of bytes.

The rows are sorted so that like lies beside like, and cut into tiles of 64. A tile is read only
if the box around it is nearer than the neighbours found so far. Tiles are taken 64 at a time for
many queries, so that they stay in the cache.
"""

from math import prod
from typing import Any, NamedTuple

import numpy as np
from numba import njit
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from synthgate.engine.risk.search.lanes import HIGHEST_DISTANCE, LANES, lanes_within
from synthgate.engine.threads import in_threads

Bytes = NDArray[np.uint8]

NOWHERE = HIGHEST_DISTANCE + 1
"""The distance to a neighbour that does not exist."""
QUERIES_AT_ONCE = 256
# An ordered column is sorted on by its top three bits, which leaves room for other columns.
FINE_BITS = 5


class Found(NamedTuple):
    """Each query's neighbours, nearest first, with shape (queries, neighbours)."""

    rows: NDArray[np.int32]
    """-1 where there are too few."""
    distances: NDArray[np.int32]


class Index:
    """Rows to search, as bytes of shape (columns, rows), the `unordered` columns first.

    Rows that share an owner count as one neighbour. By default each row is its own owner.
    """

    def __init__(self, codes: Bytes, unordered: int, owners: NDArray[Any] | None = None) -> None:
        self._unordered = unordered
        self._digits = _sorting_digits(codes, unordered)
        keys = self._keys(codes)
        self._rows = _in_lanes(np.argsort(keys, kind="stable").astype(np.int32))
        self._owners = self._rows if owners is None else owners.astype(np.int32)[self._rows]
        self._block_keys = keys[self._rows[::LANES, 0]]
        self._tiles = np.empty((len(self._rows), len(codes), LANES), np.uint8)
        for column, values in enumerate(codes):
            self._tiles[:, column] = values.take(self._rows)
        self._low, self._high = (
            np.ascontiguousarray(_in_lanes(corner).swapaxes(1, 2))
            for corner in (self._tiles.min(axis=2), self._tiles.max(axis=2))
        )

    def nearest(
        self, codes: Bytes, costs: Bytes, count: int = 1, owners: NDArray[Any] | None = None
    ) -> Found:
        """The `count` nearest owners to each query, leaving out the query's own.

        `costs[column, code]` is the most that a column adds for a query that holds that code.
        """
        keys = self._keys(codes)
        order = np.argsort(keys, kind="stable")
        own = np.full(len(order), -1, np.int32) if owners is None else owners.astype(np.int32)
        queries = codes.take(order, axis=1)
        weights = np.stack([cost.take(code) for cost, code in zip(costs, queries, strict=True)])
        rows, found_owners, distances = (
            np.full((len(order), count), empty, np.int32) for empty in (-1, -1, NOWHERE)
        )
        index = (self._tiles, self._low, self._high, self._rows, self._owners, self._unordered)
        by_query = (queries.T.copy(), weights.T.copy(), own[order], rows, found_owners, distances)

        def search(start: int) -> None:
            chunk = slice(start, start + QUERIES_AT_ONCE)
            # The blocks where these queries would sort come first, and set a tight limit.
            home = self._block_keys.searchsorted(keys[order[start]], "right") - 1
            blocks = np.argsort(abs(np.arange(len(self._low)) - home), kind="stable")
            _search(*index, blocks, *(array[chunk] for array in by_query))

        in_threads(search, range(0, len(order), QUERIES_AT_ONCE))
        back = np.argsort(order)
        return Found(rows[back], distances[back])

    def _keys(self, codes: Bytes) -> NDArray[np.int64]:
        keys = np.zeros(codes.shape[1], np.int64)
        for column, digit in self._digits:
            keys *= int(digit[-1]) + 1
            keys += digit.take(codes[column])
        return keys


def _sorting_digits(codes: Bytes, unordered: int) -> list[tuple[int, Bytes]]:
    """The columns to sort by, those with the fewest values first, and each code's rank in them."""
    digits = []
    for column, values in enumerate(codes[:, :: codes.shape[1] // 20_000 + 1]):
        cell = np.arange(256) >> (0 if column < unordered else FINE_BITS)
        seen = np.bincount(cell.take(values), minlength=256) > 0
        digits.append((column, np.maximum(seen.cumsum() - 1, 0)[cell].astype(np.uint8)))
    digits = sorted((d for d in digits if d[1][-1]), key=lambda d: d[1][-1])[:62]
    while prod(int(digit[-1]) + 1 for _, digit in digits) >= 2**63:
        digits.pop()
    return digits


def _in_lanes(items: NDArray[Any]) -> NDArray[Any]:
    """Groups of 64 along the first axis, the last one filled up with its last item."""
    groups = -(-len(items) // LANES)
    return items.take(np.arange(groups * LANES).reshape(groups, LANES), axis=0, mode="clip")


@njit(cache=True, nogil=True)
def _search(  # type: ignore[no-untyped-def]
    tiles, low, high, tile_rows, tile_owners, unordered, blocks,
    queries, costs, own, rows, owners, distances,
):  # fmt: skip
    floors, gaps = np.empty(LANES, np.uint16), np.empty(LANES, np.uint16)
    last, one = distances.shape[1] - 1, np.uint64(1)
    for block in blocks:
        for query in range(len(queries)):
            row, cost, limit = queries[query], costs[query], distances[query, last]
            boxes = lanes_within(low[block], high[block], row, cost, unordered, limit, floors)
            while boxes:
                box = np.int64(trailing_zeros(boxes))
                boxes &= boxes - one
                tile = block * LANES + box
                if tile >= len(tiles) or floors[box] >= limit:
                    continue
                near = lanes_within(tiles[tile], None, row, cost, unordered, limit, gaps)
                while near:
                    lane = np.int64(trailing_zeros(near))
                    near &= near - one
                    gap, owner = gaps[lane], tile_owners[tile, lane]
                    if gap >= limit or owner == own[query]:
                        continue
                    # Replace this owner's entry, or else the farthest, and keep the list sorted.
                    slot = 0
                    while slot < last and owners[query, slot] != owner:
                        slot += 1
                    if gap >= distances[query, slot]:
                        continue
                    while slot > 0 and distances[query, slot - 1] > gap:
                        distances[query, slot] = distances[query, slot - 1]
                        rows[query, slot] = rows[query, slot - 1]
                        owners[query, slot] = owners[query, slot - 1]
                        slot -= 1
                    distances[query, slot] = gap
                    rows[query, slot] = tile_rows[tile, lane]
                    owners[query, slot] = owner
                    limit = distances[query, last]
