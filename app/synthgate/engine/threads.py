"""Threads for kernels that release the GIL, and seeds that do not depend on them."""

import zlib
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numba
import numpy as np


def thread_count() -> int:
    """The cores that this process may use; `NUMBA_NUM_THREADS` lowers it."""
    return int(numba.config.NUMBA_NUM_THREADS)  # type: ignore[attr-defined]


def in_threads[Item, Output](work: Callable[[Item], Output], items: Iterable[Item]) -> list[Output]:
    """Map in order. Unlike numba's `prange`, this may be nested and called from any thread."""
    items = list(items)
    if (threads := min(thread_count(), len(items))) < 2:
        return list(map(work, items))
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, items))


def at_once(*tasks: Callable[[], Any]) -> list[Any]:
    """Run unlike tasks at once, and give their results in order."""
    return in_threads(lambda task: task(), tasks)


def generator(seed: int, purpose: str) -> np.random.Generator:
    """A random stream of its own for each purpose, so that the order of work changes nothing."""
    return np.random.default_rng([seed, zlib.crc32(purpose.encode())])
