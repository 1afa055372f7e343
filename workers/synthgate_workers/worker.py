"""A worker: it claims tasks while it has room for them. Both ways of running use it."""

import time
from collections import Counter
from collections.abc import Callable
from threading import Condition, Event, Thread
from typing import get_args

import structlog

from synthgate.service.audit.checking import sign_checkpoints
from synthgate.service.context import Context
from synthgate.service.datasets.deletion import apply_retention, remove_strays
from synthgate.service.db import OUTAGE
from synthgate.service.tasks.models import Lane
from synthgate.service.tasks.service import Claim, claim_next
from synthgate.service.webhooks.outbox import deliver_due
from synthgate_workers.attempt import Attempt
from synthgate_workers.processes import Processes

LANES: tuple[Lane, ...] = get_args(Lane)
SWEEP_SECONDS = 1
CHORES: dict[Callable[[Context], object], float] = {
    deliver_due: 1,
    apply_retention: 60,
    remove_strays: 6 * 3600,
    sign_checkpoints: 3600,
}
"""What each worker also does, and the seconds between two turns."""

log = structlog.get_logger()


class Worker:
    def __init__(self, context: Context, processes: Processes) -> None:
        self.context = context
        self.stopping = Event()
        self._processes = processes
        self._busy: Counter[Lane] = Counter()
        self._room = Condition()
        self._last_outage = float("-inf")

    def start(self) -> None:
        Thread(target=self._warm_up, daemon=True).start()
        Thread(target=self._repeat, args=(self.sweep, SWEEP_SECONDS), daemon=True).start()
        for chore, seconds in CHORES.items():
            Thread(target=self._repeat, args=(chore, seconds, self.context), daemon=True).start()

    def stop(self) -> None:
        """Hand running tasks back to the queue, without counting the attempt against them."""
        self.stopping.set()
        with self._room:
            self._room.wait_for(lambda: not self._busy.total(), timeout=15)

    def work(self, claim: Claim | None = None) -> None:
        """Do tasks in this thread until there is none that this worker has room for."""
        while claim := claim or self._claim():
            label = "dataset_id" if claim.kind == "ds" else f"{claim.kind}_id"
            labels = {label: claim.subject_id, "attempt": claim.attempt}
            with structlog.contextvars.bound_contextvars(**labels):
                try:
                    Attempt(self.context, self._processes, self.stopping, claim).run()
                except Exception:
                    log.exception("task left for its lease to lapse")
            with self._room:
                self._busy[claim.lane] -= 1
                self._room.notify_all()
            claim = None

    def sweep(self) -> None:
        """Take up whatever is waiting, whether or not a message told of it."""
        while claim := self._claim():
            Thread(target=self.work, args=[claim], daemon=True).start()

    def _claim(self) -> Claim | None:
        settings, warm = self.context.settings, self._processes.warm.is_set()
        reading = warm or self._processes.compiling  # files need no kernel
        with self._room:
            lanes = [
                lane
                for lane in LANES
                if self._busy[lane] < settings.worker_slots
                and (reading if lane.endswith("reads") else warm)
            ]
            if self.stopping.is_set() or not lanes:
                return None
            # Nobody could renew a lease in an outage, so its holder gets time to do so now.
            settled = time.monotonic() - self._last_outage > settings.lease_seconds
            try:
                with self.context.transaction() as tx:
                    claim = claim_next(tx, lanes, take_over=settled)
            except OUTAGE:
                log.warning("the database is full, busy or out of reach; trying again")
                self._last_outage = time.monotonic()
                return None
            if claim:
                self._busy[claim.lane] += 1
            return claim

    def _warm_up(self) -> None:
        started = time.monotonic()
        while not _succeeds(self._processes.wait_until_warm):
            time.sleep(1)
        log.info("worker ready", seconds=round(time.monotonic() - started, 1))
        self.sweep()

    def _repeat(self, chore: Callable[..., object], seconds: float, *arguments: object) -> None:
        pause = min(seconds, 60)  # not at once, when the worker has enough to do
        while not self.stopping.wait(pause):
            _succeeds(chore, *arguments)
            pause = seconds


def _succeeds(chore: Callable[..., object], *arguments: object) -> bool:
    try:
        chore(*arguments)
    except Exception:
        log.exception("chore failed", chore=chore.__name__)
        return False
    return True
