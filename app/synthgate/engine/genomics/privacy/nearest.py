"""The nearest rows of bits, by popcount."""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from synthgate.engine.genomics.bits import Indices, Words, popcount
from synthgate.engine.threads import in_threads

# So many queries stay in the cache while the references stream past.
QUERIES_AT_ONCE = 32
FAR = 2**30


class Nearest(NamedTuple):
    rows: Indices
    distances: NDArray[np.int64]
    """To the nearest and the second nearest; `FAR` where there is none."""


def nearest(queries: Words, references: Words, own: int = 0, overlap: bool = False) -> Nearest:
    """Distance is the number of bits that differ or, with `overlap`, that both have set.

    Where both are the same people, `own` is a person's queries, and their own rows are passed over.
    """
    queries, references = np.ascontiguousarray(queries), np.ascontiguousarray(references)
    found = Nearest(np.zeros(len(queries), np.intp), np.full((len(queries), 2), FAR))
    starts = range(0, len(queries), QUERIES_AT_ONCE)
    in_threads(lambda start: _search(queries, references, start, own, overlap, *found), starts)
    return found


@njit(cache=True, nogil=True)
def _search(
    queries: Words,
    references: Words,
    start: int,
    own: int,
    overlap: bool,
    rows: Indices,
    distances: NDArray[np.int64],
) -> None:
    for row in range(len(references)):
        owner = row * len(queries) // len(references) // own if own else -1
        for query in range(start, min(start + QUERIES_AT_ONCE, len(queries))):
            distance = 0
            if overlap:
                for word in range(queries.shape[1]):
                    distance += popcount(queries[query, word] & references[row, word])
            else:
                for word in range(queries.shape[1]):
                    distance += popcount(queries[query, word] ^ references[row, word])
            if distance < distances[query, 1] and not (own and owner == query // own):
                distances[query, 1] = max(distance, distances[query, 0])
                if distance < distances[query, 0]:
                    distances[query, 0], rows[query] = distance, row
