"""Messages between two members over mutual TLS. A link that closes or falls silent ends the run."""

import asyncio
import logging
import ssl
import struct
from collections.abc import Coroutine
from contextlib import suppress
from enum import IntEnum
from typing import Any, Self

from synthgate.errors import SynthgateError
from synthgate.secure.credentials import Credentials, certified_name

HEADER = struct.Struct("<BI")
BEAT_SECONDS = 0.5
CONNECT_SECONDS = 10
"""How long a party that is still starting is waited for."""
REASON_CHARACTERS = 300


# asyncio warns of each write to a peer that has just gone; the link reports the loss once.
LOST_WRITES = ("socket.send()", "SSL connection is closed")
logging.getLogger("asyncio").addFilter(lambda record: not str(record.msg).startswith(LOST_WRITES))


class Kind(IntEnum):
    MESSAGE = 0
    BEAT = 1
    ABORT = 2
    GOODBYE = 3


class RunError(SynthgateError):
    def __init__(self, message: str) -> None:
        super().__init__("secure_run_failed", message)


class Link:
    def __init__(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, timeout: float
    ) -> None:
        self.peer = certified_name(writer.get_extra_info("peercert"))
        self._reader, self._writer, self._timeout = reader, writer, timeout
        self._inbox: asyncio.Queue[bytes] = asyncio.Queue()
        self._beating = asyncio.create_task(self._beat())

    @classmethod
    async def dial(cls, credentials: Credentials, peer: str, timeout: float) -> Self:
        host, port = credentials.addresses[peer]
        where = f"{peer} at {host}:{port}"
        with suppress(TimeoutError):
            async with asyncio.timeout(min(timeout, CONNECT_SECONDS)):
                while True:
                    try:
                        streams = await asyncio.open_connection(
                            host, port, ssl=credentials.client, server_hostname=peer
                        )
                        return cls(*streams, timeout)
                    except ssl.SSLCertVerificationError as error:
                        raise RunError(
                            f"{where} showed a wrong certificate: {error.verify_message}"
                        ) from None
                    except OSError:
                        await asyncio.sleep(0.2)
        raise RunError(
            f"{where} cannot be reached. Check that `synthgate secure party` is running."
        )

    def send(self, message: bytes, kind: Kind = Kind.MESSAGE) -> None:
        if not self._writer.is_closing():
            self._writer.write(HEADER.pack(kind, len(message)) + message)

    async def flush(self) -> None:
        with suppress(OSError):  # `listen` reports it, with the peer's reason if there is one
            await self._writer.drain()
        await asyncio.sleep(0)

    async def receive(self) -> bytes:
        """The next message. `listen` must be running."""
        return await self._inbox.get()

    async def listen(self) -> None:
        """Take in messages until the peer says goodbye or the link fails."""
        while True:
            kind, size = HEADER.unpack(await self._read(HEADER.size))
            message = await self._read(size)
            if kind == Kind.ABORT:
                reason = message[:REASON_CHARACTERS].decode(errors="replace")
                raise RunError("".join(filter(str.isprintable, reason)))
            if kind == Kind.GOODBYE:
                return
            if kind == Kind.MESSAGE:
                self._inbox.put_nowait(message)

    async def close(self) -> None:
        self._beating.cancel()
        self._writer.close()
        with suppress(OSError):
            await asyncio.wait_for(self._writer.wait_closed(), 1)
        self._writer.transport.abort()

    async def _read(self, size: int) -> bytes:
        data = bytearray()
        while len(data) < size:
            try:
                async with asyncio.timeout(self._timeout):
                    part = await self._reader.read(size - len(data))
            except TimeoutError:
                raise RunError(f"{self.peer} was silent for {self._timeout:g} seconds.") from None
            except OSError:
                part = b""
            if not part:
                raise RunError(f"{self.peer} closed its connection before the run was finished.")
            data += part
        return bytes(data)

    async def _beat(self) -> None:
        while True:
            await asyncio.sleep(BEAT_SECONDS)
            self.send(b"", Kind.BEAT)


class Links(dict[str, Link]):
    """One member's links, by peer. The failure of any ends the member's work, and is passed on."""

    def __init__(self) -> None:
        self._tasks = asyncio.TaskGroup()
        self._helpers: list[asyncio.Task[None]] = []

    def add(self, link: Link) -> None:
        self[link.peer] = link
        self.start(link.listen())

    def start(self, helper: Coroutine[Any, Any, None]) -> None:
        """Run something beside the work, for as long as the work lasts."""
        self._helpers.append(self._tasks.create_task(helper))

    async def run[T](self, work: Coroutine[Any, Any, T]) -> T:
        try:
            async with self._tasks:
                result = await work
                for helper in self._helpers:
                    helper.cancel()
            for link in self.values():
                link.send(b"", Kind.GOODBYE)
            return result
        except ExceptionGroup as failures:
            cause = failures.exceptions[0]
            if isinstance(cause, RunError):  # so that every member can name the first cause
                for link in self.values():
                    link.send(cause.message.encode(), Kind.ABORT)
            raise cause from None
        finally:
            await asyncio.gather(*(link.close() for link in self.values()))
