"""One party's arithmetic on shares. Every protocol is MPyC's; only local products are ours."""

import asyncio
from typing import Any

import numpy as np
from numpy.typing import NDArray

from synthgate.secure.fixed import COMPARED_WIDTH, WIDTH
from synthgate.secure.library import FIELD, SHARE

LIMBS = SHARE.itemsize // 2
INNER_BLOCK = 2048


def modular_product(left: NDArray[np.void], right: NDArray[np.void]) -> NDArray[np.object_]:
    """The exact product of two matrices over the field, by BLAS on 16-bit limbs.

    A block's sums stay below 2**53, where float64 is exact.
    """
    rows, columns = len(left), right.shape[1]
    sums = np.zeros((rows, columns, 2 * LIMBS - 1), np.int64)
    for start in range(0, len(right), INNER_BLOCK):
        block = slice(start, start + INNER_BLOCK)
        lefts = np.ascontiguousarray(left[:, block]).view("<u2")
        rights = np.ascontiguousarray(right[block]).view("<u2").astype(float)
        for limb in range(LIMBS):
            partial = lefts[:, limb::LIMBS].astype(float) @ rights
            sums[..., limb : limb + LIMBS] += partial.astype(np.int64).reshape(rows, columns, LIMBS)
    total: Any = sum(sums[..., limb].astype(object) << 16 * limb for limb in range(2 * LIMBS - 1))
    return total % FIELD.modulus


class Shares:
    """Values are MPyC's secure integer arrays, but the features stay as the bytes that came."""

    def __init__(self, runtime: Any) -> None:
        self._runtime = runtime
        # Integers, because MPyC 0.11 masks fixed-point arrays with fewer bits than it promises.
        self._array = runtime.SecInt(WIDTH, p=FIELD.modulus).array
        self._product = runtime.coroutine(self._reshared_product)
        runtime.np_is_zero_public = runtime.coroutine(self._is_zero_public)

    def constant(self, integers: NDArray[np.int64]) -> Any:
        return self._array(integers.astype(object))

    def product(self, left: Any, right: Any) -> Any:
        return self._product(left, right)

    def shift_down(self, value: Any, bits: int) -> Any:
        return self._runtime.np_trunc(value, f=bits)

    def is_negative(self, value: Any) -> Any:
        return self._runtime.np_sgn(value, l=COMPARED_WIDTH, LT=True)

    def unpacked(self, shares: NDArray[np.void]) -> Any:
        integers = np.array(FIELD.from_bytes(shares.tobytes()), object)
        return self._array(integers.reshape(shares.shape))

    async def packed(self, value: Any) -> NDArray[np.void]:
        """This party's shares of a value, once they are computed."""
        if isinstance(value, np.ndarray):
            return value
        shares = (await self._runtime.gather(value)).value
        return np.frombuffer(FIELD.to_bytes(shares.flat), SHARE).reshape(shares.shape)

    async def _reshared_product(self, left: Any, right: Any):  # type: ignore[no-untyped-def]
        # No return annotation: MPyC would take it for the type of the result.
        await self._runtime.returnType((self._array, (left.shape[0], right.shape[1])))
        factors = await self.packed(left), await self.packed(right)
        product = await asyncio.to_thread(modular_product, *factors)  # the links keep beating
        return self._runtime._reshare(self._array(product))

    async def _is_zero_public(self, value: Any):  # type: ignore[no-untyped-def]
        """The zero test inside a comparison, with MPyC's full multiplication.

        MPyC 0.11 opens `value * mask` without resharing it. That shows a product of two
        polynomials, which a party can factor to find `value`.
        """
        await self._runtime.returnType(asyncio.Future)
        mask = self._array(self._runtime._np_randoms(self._array.sectype.field, value.size))
        return await self._runtime.output(value * mask.reshape(value.shape)) == 0
