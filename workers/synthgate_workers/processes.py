"""Starting children, and measuring them."""

import multiprocessing
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from threading import Event
from typing import Any

import psutil
import structlog

from synthgate.service.settings import Settings
from synthgate_workers.child import perform

CONTAINER_MEMORY = Path("/sys/fs/cgroup/memory.max")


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
        self._settings = settings
        self.memory_cap = (settings.job_memory_mb or 0) << 20 or _machine_memory() * 3 // 4
        self.warm = Event()
        """Set once kernels are compiled and the fork server answers."""
        cores = int(os.environ.get("NUMBA_NUM_THREADS") or _cores())
        threads = settings.job_threads or max(cores // settings.worker_slots, 1)
        os.environ |= {"NUMBA_NUM_THREADS": str(threads), "OMP_WAIT_POLICY": "passive"}
        os.environ["OMP_NUM_THREADS"] = str(threads)  # Arrow sizes its pool by this

    def warm_up(self) -> None:
        multiprocessing.set_forkserver_preload(["synthgate_workers.preload"])
        trial = multiprocessing.get_context("forkserver").Process()
        trial.start()
        trial.join()
        self.warm.set()

    @contextmanager
    def running(self, work: Callable[..., Any]) -> Iterator[Child]:
        """A child that is killed on leaving the block."""
        # A file can be read without kernels, so an upload need not wait for their compilation.
        starter: Any = multiprocessing.get_context("forkserver" if self.warm.is_set() else "spawn")
        ours, theirs = multiprocessing.Pipe()
        labels = structlog.contextvars.get_contextvars()
        with ours:
            with theirs:
                process = starter.Process(
                    target=perform, args=(work, self._settings, theirs, labels)
                )
                process.start()
            child = Child(ours, psutil.Process(process.pid))
            try:
                yield child
            finally:
                with suppress(psutil.Error):
                    child.process.kill()


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _machine_memory() -> int:
    total: int = psutil.virtual_memory().total
    with suppress(OSError, ValueError):  # it reads "max" where there is no limit
        return min(total, int(CONTAINER_MEMORY.read_text()))
    return total
