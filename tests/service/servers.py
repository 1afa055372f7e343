"""Real servers for tests, each on a free loopback port with its files in a temporary folder."""

import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import psycopg
import redis

from tests.needs import need

PATIENCE = 600
"""Generous, as a first start compiles kernels and the machine may be busy."""


def until(condition, what, seconds=PATIENCE, longest_pause=0.3):
    """Return the first true value of `condition()`."""
    deadline, pause = time.monotonic() + seconds, 0.02
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(pause := min(pause * 1.3, longest_pause))
    return value


def unused_ports():
    """Ports below the range that the system hands out, each given once.

    A port is free for a while before its server binds it. So a process holds the first port of a
    block, which keeps other test processes out of the rest.
    """
    with ExitStack() as held:
        for first in range(10_000, 30_000, 100):
            if binds(held.enter_context(socket.socket()), first):
                for port in range(first + 1, first + 100):
                    with socket.socket() as probe:
                        free = binds(probe, port)
                    if free:
                        yield port


def binds(probe, port):
    return succeeds(lambda: probe.bind(("127.0.0.1", port)), OSError)


free_port = unused_ports().__next__


def succeeds(action, *errors):
    try:
        action()
    except errors:
        return False
    return True


class Daemon:
    """A server that can be stopped and started again on the same port and files."""

    user = None
    stop_signal = signal.SIGTERM

    def __init__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="synthgate-test-"))
        self.port = free_port()
        if self.user:
            shutil.chown(self.folder, self.user)

    def start(self):
        log = self.folder / "log"
        with log.open("a") as output:
            self.process = subprocess.Popen(
                self.command(), stdout=output, stderr=output, cwd=self.folder, user=self.user
            )
        until(lambda: self.process.poll() is not None or self.answers(), type(self).__name__)
        assert self.process.poll() is None, log.read_text()

    def stop(self):
        self.process.send_signal(signal.SIGCONT)
        self.process.send_signal(self.stop_signal)
        self.process.wait(PATIENCE)

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)


class Postgres(Daemon):
    user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
    stop_signal = signal.SIGINT

    def __init__(self):
        debian = os.pathsep.join(map(str, Path("/usr/lib/postgresql").glob("*/bin")))
        initdb = shutil.which("initdb", path=debian) or shutil.which("initdb")
        need(initdb, "PostgreSQL is not installed")
        super().__init__()
        self.bin = Path(initdb).parent
        options = ["--auth=trust", "--username=synthgate", "--encoding=UTF8", "--no-sync"]
        subprocess.run(
            [initdb, *options, "data"],
            cwd=self.folder,
            user=self.user,
            check=True,
            capture_output=True,
        )

    def command(self):
        address = ["-h", "127.0.0.1", "-p", str(self.port), "-k", ""]
        return [self.bin / "postgres", "-D", "data", "-F", *address]

    def url(self, database="postgres"):
        return f"postgresql://synthgate@127.0.0.1:{self.port}/{database}"

    def answers(self):
        return succeeds(lambda: psycopg.connect(self.url()).close(), psycopg.OperationalError)

    def new_database(self, options=""):
        name = f"test_{secrets.token_hex(4)}"
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name} {options}")
        return self.url(name)


class Redis(Daemon):
    def __init__(self):
        need(shutil.which("redis-server"), "Redis is not installed")
        super().__init__()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self.client = redis.Redis.from_url(self.url)

    def command(self):
        return ["redis-server", "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]

    def answers(self):
        return succeeds(self.client.ping, redis.ConnectionError)
