"""The worker that `synthgate serve` keeps running when there is no broker."""

import os
import subprocess
import sys
from contextlib import suppress
from threading import Event, Lock, Thread

import structlog

log = structlog.get_logger()


class EmbeddedWorker:
    """A byte on the worker's standard input wakes it. The end of that input stops it, so it
    does not outlive a server that was killed."""

    def __init__(self) -> None:
        self._reader, self._writer = os.pipe()
        os.set_blocking(self._writer, False)
        self._stopping, self._writing = Event(), Lock()
        self._keeper = Thread(target=self._keep_running, daemon=True)

    def start(self) -> None:
        self._keeper.start()

    def announce(self) -> None:
        with self._writing, suppress(BlockingIOError):
            if not self._stopping.is_set():
                os.write(self._writer, b".")

    def stop(self) -> None:
        with self._writing:
            self._stopping.set()
            os.close(self._writer)
        self._keeper.join(20)

    def _keep_running(self) -> None:
        command = [sys.executable, "-P", "-m", "synthgate_workers.embedded"]
        while not self._stopping.is_set():
            status = subprocess.call(command, stdin=self._reader)
            if not self._stopping.wait(1):
                log.error("the worker ended, and is being started again", status=status)
