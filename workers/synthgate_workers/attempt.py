"""One attempt at a task: run it in a child, watch over it, and store how it ended."""

import time
from collections.abc import Callable
from enum import Enum, auto
from functools import partial
from threading import Event
from typing import Any

import psutil
import structlog

from synthgate.errors import SynthgateError
from synthgate.service.context import Context, Transaction
from synthgate.service.datasets import work as reading
from synthgate.service.db import OUTAGE
from synthgate.service.jobs import work as assessing
from synthgate.service.problems import Failure
from synthgate.service.releases import work as writing
from synthgate.service.tasks import service as tasks
from synthgate_workers.child import OUT_OF_MEMORY, UNFORESEEN, perform
from synthgate_workers.processes import Child, Processes

WORK: dict[str, tasks.Work] = {"ds": reading, "job": assessing, "file": writing}
MOST_ATTEMPTS = 3
WATCH_SECONDS = 0.1
HEARTBEAT_SECONDS = 0.5
CRASHED = Failure(
    code="crashed",
    detail=f"The process doing this work was lost {MOST_ATTEMPTS} times, most likely for lack of "
    "memory. Use fewer rows or columns, or a worker with more memory.",
)

log = structlog.get_logger()


class Break(Enum):
    """An attempt that ended with no outcome."""

    LOST_CLAIM = auto()
    LOST_CHILD = auto()
    SHUTDOWN = auto()


class Attempt:
    def __init__(
        self, context: Context, processes: Processes, stopping: Event, claim: tasks.Claim
    ) -> None:
        self.context = context
        self.processes = processes
        self.stopping = stopping
        self.claim = claim
        self.work = WORK[claim.kind]

    def run(self) -> None:
        started = time.monotonic()
        try:
            outcome = CRASHED if self.claim.attempt > MOST_ATTEMPTS else self._perform()
            stored = self._despite_outages(partial(self._store, outcome))
        except OUTAGE:
            raise  # only when stopping; the lease will lapse
        except Exception as error:
            log.exception("task met a fault")
            outcome = Failure.of(error) if isinstance(error, SynthgateError) else UNFORESEEN
            stored = self._despite_outages(partial(self._store, outcome))
        name = outcome.name.lower() if isinstance(outcome, Break) else "succeeded"
        log.info(
            "task ended",
            outcome=outcome.code if isinstance(outcome, Failure) else name,
            stored=stored,
            seconds=round(time.monotonic() - started, 3),
        )

    def _perform(self) -> Any:
        work = self._despite_outages(self._begin)
        if work is None:
            return Break.LOST_CLAIM
        labels = structlog.contextvars.get_contextvars()
        try:
            with self.processes.running(
                partial(perform, work, self.context.settings, labels)
            ) as child:
                log.info("task started", pid=child.process.pid)
                return self._watch(child)
        except EOFError, OSError, psutil.Error:
            return Break.SHUTDOWN if self.stopping.is_set() else Break.LOST_CHILD

    def _begin(self, tx: Transaction) -> Callable[..., Any] | None:
        return self.work.begin(tx, self.claim) if tasks.renew(tx, self.claim, 0, None) else None

    def _watch(self, child: Child) -> Any:
        allowed = self.context.settings.job_seconds
        started = renewed = time.monotonic()
        share, stage = 0.0, None
        while not self.stopping.is_set():
            if child.connection.poll(WATCH_SECONDS):
                kind, content = child.connection.recv()
                if kind == "end":
                    return content
                share, stage = max(share, content[0]), content[1]
            if child.memory > self.processes.memory_cap:
                return OUT_OF_MEMORY
            if time.monotonic() - started > allowed:
                return Failure(
                    code="deadline_exceeded",
                    detail=f"The work was stopped after {allowed:g} seconds. Use less data or a "
                    "faster method, or have the operator raise SYNTHGATE_JOB_SECONDS.",
                )
            if time.monotonic() - renewed > HEARTBEAT_SECONDS:
                if not self._still_held(share, stage):
                    return Break.LOST_CLAIM
                renewed = time.monotonic()
        return Break.SHUTDOWN

    def _still_held(self, share: float, stage: str | None) -> bool:
        try:
            with self.context.transaction() as tx:
                return tasks.renew(tx, self.claim, share, stage)
        except OUTAGE:
            return True  # carry on: no other worker can claim it either

    def _store(self, outcome: Any, tx: Transaction) -> bool:
        """Fenced by the claim's token, so that of all attempts only one ever stores an outcome."""
        if isinstance(outcome, Break):
            if held := tasks.release(tx, self.claim, charge=outcome is not Break.SHUTDOWN):
                self.work.requeue(tx, self.claim)
        elif held := tasks.finish(tx, self.claim):
            store = self.work.fail if isinstance(outcome, Failure) else self.work.succeed
            store(tx, self.claim, outcome)
        return held

    def _despite_outages[Output](self, step: Callable[[Transaction], Output]) -> Output:
        while True:
            try:
                with self.context.transaction() as tx:
                    return step(tx)
            except OUTAGE:
                log.warning("the database is full, busy or out of reach; trying again")
                if self.stopping.wait(1):
                    raise
