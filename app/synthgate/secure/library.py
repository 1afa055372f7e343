"""MPyC, imported without its side effects, and the owner's use of its Shamir sharing."""

import asyncio
import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from unittest.mock import patch

import numpy as np
from numpy.typing import NDArray

from synthgate.errors import SynthgateError
from synthgate.secure.fixed import WIDTH

PARTIES = 3
THRESHOLD = 1
"""So many parties together learn nothing."""
MASK_BITS = 46
"""A mask is this much longer than the number that it hides."""


@contextmanager
def _arguments(*arguments: str) -> Iterator[None]:
    """MPyC takes its settings from sys.argv, and sets up a root logger that has no handler."""
    argv = ["mpyc", "--no-log", "--no-uvloop", *arguments]
    with patch.object(sys, "argv", argv), patch.object(logging, "basicConfig"):
        yield


with _arguments():
    from mpyc import finfields, thresha
    from mpyc.asyncoro import MessageExchanger as MessageExchanger

FIELD = finfields.GF(finfields.find_prime_root(WIDTH + MASK_BITS + 2))
SHARE = np.dtype((np.void, FIELD.byte_length))
"""A share as it travels: a little-endian integer."""


def new_runtime(index: int) -> Any:
    """This process's runtime, on the running loop. It opens no socket: the caller connects it."""
    with _arguments():
        from mpyc.runtime import setup  # which also makes a runtime, of no use to us
    # The portable mode sends plain integers. Otherwise MPyC unpickles what its peers send.
    with _arguments(
        f"-M{PARTIES}", f"-T{THRESHOLD}", f"-I{index}", f"-K{MASK_BITS}", "--mix32-64bit"
    ):
        runtime = setup()
    asyncio.get_running_loop().set_exception_handler(_unless_cancelled)
    return runtime


def _unless_cancelled(loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
    """When a run is abandoned, MPyC would print a traceback for each step still under way."""
    if not isinstance(context.get("exception"), asyncio.CancelledError | asyncio.InvalidStateError):
        loop.default_exception_handler(context)


def split(integers: NDArray[np.int64]) -> list[bytes]:
    """Each party's shares, from the operating system's randomness."""
    shares = thresha.random_split(FIELD, integers.ravel().tolist(), THRESHOLD, PARTIES)
    return [FIELD.to_bytes(share) for share in shares]


def recombine(shares: list[bytes]) -> NDArray[np.float64]:
    """The integers behind all the parties' shares. Any two give them; the third is a check."""
    points = [(index + 1, FIELD.from_bytes(share)) for index, share in enumerate(shares)]
    if len({len(share) for share in shares}) == 1:
        first, second = (thresha.np_recombine(FIELD, pair) for pair in (points[:2], points[1:]))
        if np.all(first == second):
            return first.signed_().astype(float)
    raise SynthgateError(
        "secure_inconsistent",
        "The parties' shares of the result disagree, so one of them did not follow the protocol.",
    )
