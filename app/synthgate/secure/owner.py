"""The owner's side of a run: send shares, and put the result together."""

import asyncio
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from synthgate.secure.credentials import PARTY_NAMES, Credentials
from synthgate.secure.fixed import Fixed
from synthgate.secure.job import Job
from synthgate.secure.library import recombine, split
from synthgate.secure.link import Link, Links


def compute_on_shares(
    credentials: Credentials,
    job: Job,
    inputs: tuple[Fixed, Fixed],
    timeout: float,
    step_done: Callable[[], None],
) -> NDArray[np.float64]:
    """The integers of the job's last step, one after another."""
    links = Links()

    async def call(name: str) -> None:
        links.add(await Link.dial(credentials, name, timeout))

    async def work() -> list[bytes]:
        # Nothing is sent until all three have shown their certificates.
        calls = await asyncio.gather(*map(call, PARTY_NAMES), return_exceptions=True)
        for failure in filter(None, calls):
            raise failure
        parties = [links[name] for name in PARTY_NAMES]
        await _send(parties, [job.model_dump_json().encode()] * len(parties))
        for matrix in inputs:
            for row in matrix.value.astype(np.int64):
                await _send(parties, split(row))
        # A party sends an empty message for each step, and then its shares of the result.
        while not any(shares := [await party.receive() for party in parties]):
            step_done()
        await _send(parties, [b""] * len(parties))
        return shares

    return recombine(asyncio.run(links.run(work())))


async def _send(parties: list[Link], messages: list[bytes]) -> None:
    for party, message in zip(parties, messages, strict=True):
        party.send(message)
        await party.flush()
