"""Alleles packed 64 to a word, along the last axis."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

Words = NDArray[np.uint64]
Flags = NDArray[np.uint8]
Floats = NDArray[Any]
Indices = NDArray[np.intp]

WORD = 64
# Unpacked, an allele takes a byte or four, so a cohort is walked this many variants at a time.
BLOCK = 16 * WORD


def pack(flags: NDArray[Any]) -> Words:
    """The last word is filled with zeros."""
    packed = np.zeros((*flags.shape[:-1], -(-flags.shape[-1] // WORD) * 8), np.uint8)
    used = np.packbits(np.ascontiguousarray(flags), axis=-1, bitorder="little")
    packed[..., : used.shape[-1]] = used
    return packed.view(np.uint64)


def unpack(words: Words, count: int) -> Flags:
    octets = np.ascontiguousarray(words).view(np.uint8)
    return np.unpackbits(octets, axis=-1, count=count, bitorder="little")


def blocks(words: Words, count: int) -> Iterator[tuple[slice, Flags]]:
    """The first `count` bits, unpacked a block at a time, each with its place."""
    for start in range(0, count, BLOCK):
        size = min(BLOCK, count - start)
        part = words[..., start // WORD : (start + BLOCK) // WORD]
        yield slice(start, start + size), unpack(part, size)


def picked(words: Words, places: Indices) -> Words:
    """The bits at these places, packed anew."""
    octets = np.ascontiguousarray(words).view(np.uint8)

    def block(part: Indices) -> Words:
        if len(part) == BLOCK and not part[0] % WORD and (np.diff(part) == 1).all():
            return words[..., part[0] // WORD : (part[0] + BLOCK) // WORD]
        return pack(octets.take(part // 8, axis=-1) >> (part % 8).astype(np.uint8) & 1)

    parts = np.split(places, range(BLOCK, len(places), BLOCK))
    return np.concatenate([block(part) for part in parts], axis=-1)


def transposed(words: Words, count: int) -> Words:
    """A matrix of `count` bits a row, as `count` rows."""
    rows = range(0, len(words), BLOCK)
    return np.concatenate(
        [
            np.concatenate([pack(part.T) for _, part in blocks(words[row : row + BLOCK], count)])
            for row in rows
        ],
        axis=1,
    )


def column_sums(words: Words, count: int) -> NDArray[np.int64]:
    """How many rows have each bit set."""
    rows = words.reshape(-1, words.shape[-1])
    sums = [part.sum(axis=0, dtype=np.int32) for _, part in blocks(rows, count)]
    return np.concatenate(sums).astype(np.int64)


def _popcount(context: Any, word: Any) -> Any:
    def generate(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.uint64), generate


popcount: Any = intrinsic(_popcount)
"""The set bits of a word, for kernels."""
