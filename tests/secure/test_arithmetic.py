import numpy as np
import pytest

from tests.needs import need_extra

# ruff: noqa: E402
need_extra("secure", "mpyc", "gmpy2")

from synthgate.errors import SynthgateError
from synthgate.secure.library import FIELD, SHARE, recombine, split
from synthgate.secure.shares import INNER_BLOCK, modular_product


@pytest.mark.parametrize("shape", [(1, 1, 1), (3, 7, 2), (2, 2 * INNER_BLOCK + 5, 3)])
@pytest.mark.parametrize("largest", [False, True])
def test_the_limb_product_is_exact(shape, largest):
    rng = np.random.default_rng(0)

    def matrix(*size):
        count = SHARE.itemsize * size[0] * size[1]
        data = b"\xff" * count if largest else rng.bytes(count)
        integers = np.array(FIELD.from_bytes(data), object)
        return np.frombuffer(data, SHARE).reshape(size), integers.reshape(size)

    (left, a), (right, b) = matrix(*shape[:2]), matrix(shape[2], shape[1])
    assert np.array_equal(modular_product(left, right.T), a @ b.T % FIELD.modulus)


def test_shares_are_fresh_and_recombine():
    integers = np.array([-(2**40), -1, 0, 1, 2**40])
    assert np.array_equal(recombine(split(integers)), integers)
    assert not set(split(integers)) & set(split(integers))


@pytest.mark.parametrize("party", range(3))
@pytest.mark.parametrize("wrong", [bytes(32), bytes(16)])
def test_a_wrong_share_of_the_result_is_noticed(party, wrong):
    shares = split(np.array([1, 2]))
    shares[party] = wrong
    with pytest.raises(SynthgateError, match="disagree"):
        recombine(shares)
