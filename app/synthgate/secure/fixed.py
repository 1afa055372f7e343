"""Fixed-point matrices, so that each model is written once for shares and for the clear.

On shares, sums and public factors are free, products are cheap, and rounding and comparing cost
in proportion to their bits. So nothing is rounded unless a model asks for it.
"""

import math
from dataclasses import dataclass, replace
from typing import Any, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from synthgate.errors import InputError

WIDTH = 80
"""Every number fits this many bits, with its sign."""
INPUT_BITS = 7
"""Binary places of the scaled features."""
PRECISION = 18
"""Binary places of a rounded number. With fewer, ReLUs flip and the CNN drifts from its twin."""
COMPARED_WIDTH = PRECISION + 9
"""A number that is compared lies within 256 of zero."""
FACTOR_BITS = 8
"""Significant bits of a public factor."""


class Arithmetic(Protocol):
    """The steps that differ between shares and the clear. The others are array operators."""

    def constant(self, integers: NDArray[np.int64]) -> Any: ...
    def product(self, left: Any, right: Any) -> Any: ...
    def shift_down(self, value: Any, bits: int) -> Any: ...
    def is_negative(self, value: Any) -> Any: ...


class Clear:
    """Float64 that is never rounded. It refuses numbers that would come near overflow on shares."""

    def constant(self, integers: NDArray[np.int64]) -> Any:
        return integers.astype(float)

    def product(self, left: Any, right: Any) -> Any:
        return left @ right

    def shift_down(self, value: Any, bits: int) -> Any:
        return self._within(value, WIDTH) / 2**bits

    def is_negative(self, value: Any) -> Any:
        return (self._within(value, COMPARED_WIDTH) < 0).astype(float)

    def _within(self, value: Any, width: int) -> Any:
        if not np.abs(value).max() < 2.0 ** (width - 2):
            raise InputError(
                "secure_overflow",
                "The model's numbers grow too large for fixed-point arithmetic. "
                "Train for fewer epochs, or use the other model.",
            )
        return value


@dataclass(frozen=True)
class Fixed:
    """The matrix `value / 2**bits`."""

    value: Any
    bits: int
    arithmetic: Arithmetic

    @classmethod
    def clear(cls, numbers: NDArray[Any], bits: int = 0) -> Self:
        return cls(numbers * 2.0**bits, bits, Clear())

    def numbers(self) -> NDArray[np.float64]:
        """The numbers of a matrix in the clear."""
        return self.value / 2.0**self.bits

    def constant(self, numbers: NDArray[Any] | float) -> Self:
        """Public numbers, in the same arithmetic."""
        integers = np.rint(np.atleast_2d(numbers) * 2**PRECISION).astype(np.int64)
        return replace(self, value=self.arithmetic.constant(integers), bits=PRECISION)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.value.shape

    @property
    def T(self) -> Self:
        return replace(self, value=self.value.T)

    def __getitem__(self, key: Any) -> Self:
        return replace(self, value=self.value[key])

    def reshape(self, *shape: int) -> Self:
        return replace(self, value=self.value.reshape(shape))

    def sum(self) -> Self:
        """The sum of the rows, as one row."""
        return replace(self, value=self.value.sum(axis=0, keepdims=True))

    def mean(self) -> Self:
        """The mean of the rows, as one rounded row."""
        return (self.sum() * (1 / self.shape[0])).rounded()

    def __add__(self, other: Self | float) -> Self:
        term = other if isinstance(other, Fixed) else self.constant(other)
        bits = max(self.bits, term.bits)
        return replace(self, value=self._at(bits) + term._at(bits), bits=bits)

    def __sub__(self, other: Self | float) -> Self:
        return self + other * -1

    def __mul__(self, other: Self | float) -> Self:
        if isinstance(other, Fixed):
            return replace(self, value=self.value * other.value, bits=self.bits + other.bits)
        mantissa, exponent = math.frexp(other)
        factor, divisor = (round(mantissa * 2**FACTOR_BITS) / 2**FACTOR_BITS).as_integer_ratio()
        bits = self.bits + divisor.bit_length() - 1 - exponent
        return replace(self, value=self.value * factor, bits=bits)

    def __matmul__(self, other: Self) -> Self:
        value = self.arithmetic.product(self.value, other.value)
        return replace(self, value=value, bits=self.bits + other.bits)

    def rounded(self) -> Self:
        if self.bits <= PRECISION:
            return replace(self, value=self._at(PRECISION), bits=PRECISION)
        value = self.arithmetic.shift_down(self.value, self.bits - PRECISION)
        return replace(self, value=value, bits=PRECISION)

    def is_positive(self) -> Self:
        """1 where the rounded number is above zero, and 0 elsewhere."""
        return replace(self, value=self.arithmetic.is_negative(-self.rounded().value), bits=0)

    def _at(self, bits: int) -> Any:
        return self.value if bits == self.bits else self.value * 2 ** (bits - self.bits)
