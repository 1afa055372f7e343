"""One of the three operators' processes: it computes on shares for one run, and then ends."""

import asyncio
import socket
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import ValidationError

from synthgate.errors import InputError
from synthgate.secure.credentials import OWNER, PARTY_NAMES, Address, Credentials
from synthgate.secure.fixed import INPUT_BITS, Fixed
from synthgate.secure.job import Job
from synthgate.secure.library import SHARE, MessageExchanger, new_runtime
from synthgate.secure.link import Link, Links, RunError
from synthgate.secure.shares import Shares


def bind(address: Address) -> socket.socket:
    """Listen on this address and no other."""
    host, port = address
    try:
        return socket.create_server(
            address, family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        raise InputError(
            "cannot_listen",
            f"Cannot listen on {host}:{port}: {error.strerror}. Give --listen a free address.",
        ) from None


def serve(credentials: Credentials, listener: socket.socket, timeout: float) -> Job:
    """Wait for the owner, and take part in one run."""
    party = _Party(credentials, timeout)
    return asyncio.run(party.links.run(party.work(listener)))


class _Transport:
    """A link, as MPyC expects to write to one."""

    def __init__(self, link: Link) -> None:
        self.write = link.send

    def writelines(self, parts: Iterable[bytes]) -> None:
        self.write(b"".join(parts))


class _Party:
    def __init__(self, credentials: Credentials, timeout: float) -> None:
        self.credentials, self.timeout = credentials, timeout
        self.index = PARTY_NAMES.index(credentials.name)
        self.links = Links()
        self.callers = {name: asyncio.Event() for name in (OWNER, *PARTY_NAMES[: self.index])}

    async def work(self, listener: socket.socket) -> Job:
        server = await asyncio.start_server(self.admit, sock=listener, ssl=self.credentials.server)
        try:
            await self.callers[OWNER].wait()
            job = await self.receive_job()
            runtime = new_runtime(self.index)
            await self.join_peers(runtime)
        finally:
            server.close()
        await self.compute(job, Shares(runtime))
        await self.links[OWNER].receive()  # stay for the others until the owner has every result
        return job

    async def admit(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        """Let in each expected member once, as the one that its certificate names."""
        link = Link(reader, writer, self.timeout)
        if link.peer in self.callers and link.peer not in self.links:
            self.links.add(link)
            self.callers[link.peer].set()
        else:
            await link.close()

    async def receive_job(self) -> Job:
        try:
            return Job.model_validate_json(await self.links[OWNER].receive())
        except ValidationError:
            raise RunError(
                f"{self.credentials.name} cannot run this job. Use one version of Synthgate."
            ) from None

    async def join_peers(self, runtime: Any) -> None:
        """Call the later parties and wait for the earlier, as MPyC's own start would."""
        joined = runtime.parties[self.index].protocol = asyncio.Future()
        for index, name in enumerate(PARTY_NAMES):
            if index > self.index:
                self.links.add(await Link.dial(self.credentials, name, self.timeout))
                self.links.start(_relay(self.links[name], MessageExchanger(runtime, index)))
            elif index < self.index:
                await self.callers[name].wait()  # if it cannot call, it ends the run
                self.links.start(_relay(self.links[name], MessageExchanger(runtime)))
        await joined

    async def compute(self, job: Job, shares: Shares) -> None:
        owner = self.links[OWNER]
        x = Fixed(await self.receive_shares(job.rows, job.features), INPUT_BITS, shares)
        targets = shares.unpacked(await self.receive_shares(job.training_rows, job.outputs))
        for state in job.steps(x, Fixed(targets, 0, shares)):
            # Finish each step before planning the next, which bounds memory.
            finished = [await shares.packed(value.value) for value in state.values()]
            owner.send(b"")
        owner.send(b"".join(part.tobytes() for part in finished))

    async def receive_shares(self, rows: int, columns: int) -> NDArray[np.void]:
        shares = np.empty((rows, columns), SHARE)
        for row in shares:
            row[:] = np.frombuffer(await self.links[OWNER].receive(), SHARE)
        return shares


async def _relay(link: Link, exchanger: Any) -> None:
    exchanger.connection_made(_Transport(link))
    while True:
        exchanger.data_received(await link.receive())
        if exchanger.peer_pid not in (None, PARTY_NAMES.index(link.peer)):
            raise RunError(f"{link.peer} claimed to be another party.")
