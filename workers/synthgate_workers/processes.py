"""Starting children, and measuring them. Light to import, so that the fork server starts first."""

import math
import multiprocessing
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from multiprocessing import forkserver
from multiprocessing.connection import Connection
from pathlib import Path
from threading import Event
from typing import Any

import psutil

from synthgate.service.settings import Settings

LOADING_SECONDS = 6
"""More than the fork server needs when the kernels are in their cache."""
CONTAINER = Path("/sys/fs/cgroup")
"""Its files read "max" where there is no limit."""


@dataclass(frozen=True)
class Child:
    connection: Connection
    process: psutil.Process

    @property
    def memory(self) -> int:
        with suppress(psutil.Error):
            return int(self.process.memory_info().rss)
        return 0


class Processes:
    def __init__(self, settings: Settings) -> None:
        self.memory_cap = (settings.job_memory_mb or 0) << 20 or _machine_memory() * 3 // 4
        self.warm = Event()
        """Set once kernels are compiled and the fork server answers."""
        cores = int(os.environ.get("NUMBA_NUM_THREADS") or _cores())
        threads = settings.job_threads or max(cores // settings.worker_slots, 1)
        os.environ |= {"NUMBA_NUM_THREADS": str(threads), "OMP_WAIT_POLICY": "passive"}
        os.environ["OMP_NUM_THREADS"] = str(threads)  # Arrow sizes its pool by this

    def start_warming(self) -> None:
        """Returns at once, so the caller can load its own code meanwhile."""
        multiprocessing.set_forkserver_preload(["synthgate_workers.preload"])
        forkserver.ensure_running()

    def wait_until_warm(self) -> None:
        trial = multiprocessing.get_context("forkserver").Process()
        trial.start()
        trial.join()
        self.warm.set()

    @property
    def compiling(self) -> bool:
        """The warm-up will take long, so a child is worth starting cold. By CPU time, as on a
        machine that is merely busy a cold start would only add to the load."""
        with suppress(psutil.Error):
            children = psutil.Process().children()
            return any(child.cpu_times().user > LOADING_SECONDS for child in children)
        return False

    @contextmanager
    def running(self, target: Callable[[Connection], None]) -> Iterator[Child]:
        """A child that is killed on leaving the block."""
        starter: Any = multiprocessing.get_context("forkserver" if self.warm.is_set() else "spawn")
        ours, theirs = multiprocessing.Pipe()
        with ours:
            with theirs:
                process = starter.Process(target=target, args=[theirs])
                process.start()
            child = Child(ours, psutil.Process(process.pid))
            try:
                yield child
            finally:
                with suppress(psutil.Error):
                    child.process.kill()


def _cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    with suppress(OSError, ValueError):
        quota, period = map(int, (CONTAINER / "cpu.max").read_text().split())
        return min(cores or 1, math.ceil(quota / period))
    return cores or 1


def _machine_memory() -> int:
    total: int = psutil.virtual_memory().total
    with suppress(OSError, ValueError):
        return min(total, int((CONTAINER / "memory.max").read_text()))
    return total
