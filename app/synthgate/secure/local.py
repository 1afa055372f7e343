"""All three parties on this machine: a demonstration, which protects nothing."""

import multiprocessing
import socket
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from multiprocessing.connection import Connection
from pathlib import Path

from threadpoolctl import threadpool_limits

from synthgate.secure.credentials import OWNER, PARTY_NAMES, Credentials, write_credentials
from synthgate.secure.link import RunError
from synthgate.secure.party import bind, serve


@contextmanager
def local_parties(timeout: float) -> Iterator[Credentials]:
    """Start the parties on loopback with throwaway certificates, and give the owner's."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        listeners = [stack.enter_context(bind(("127.0.0.1", 0))) for _ in PARTY_NAMES]
        write_credentials(folder, [listener.getsockname() for listener in listeners])
        all_loaded, loading = map(stack.enter_context, multiprocessing.Pipe(duplex=False))
        for name, listener in zip(PARTY_NAMES, listeners, strict=True):
            process = multiprocessing.get_context("spawn").Process(
                target=_serve, args=(folder / name, listener, timeout, loading), daemon=True
            )
            process.start()
            stack.callback(process.join)
            stack.callback(process.kill)
            listener.close()
        # A busy machine can take longer to load the parties than the owner would keep calling.
        loading.close()
        all_loaded.poll(None)  # the pipe ends when every party has closed it, or has died
        yield Credentials.load(folder / OWNER, OWNER)


def _serve(folder: Path, listener: socket.socket, timeout: float, loading: Connection) -> None:
    loading.close()
    with threadpool_limits(1), suppress(RunError, KeyboardInterrupt):  # the owner reports them
        serve(Credentials.load(folder, *PARTY_NAMES), listener, timeout)
