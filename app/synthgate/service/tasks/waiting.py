"""Holding an answer until its task has ended, at the cost of no thread and no connection."""

import asyncio
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Annotated

from anyio import to_thread
from fastapi import Query, Request
from sqlalchemy.exc import SQLAlchemyError

from synthgate.service.context import Context
from synthgate.service.problems import Refusal
from synthgate.service.tasks.service import unfinished

FILE_WAIT = 240
"""Seconds that a download or a certificate waits for a worker, unless told otherwise."""
Wait = Annotated[
    float, Query(ge=0, le=600, description="Seconds to hold the answer until the work has ended.")
]


@dataclass(eq=False)
class _Waiter:
    subject_id: str
    since: float = field(default_factory=time.monotonic)
    ended: asyncio.Event = field(default_factory=asyncio.Event)


class Watcher:
    """Looks up all that callers wait for in one query."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._waiters: set[_Waiter] = set()
        self._watching: asyncio.Task[None] | None = None
        self.closing = False
        """Set when the server stops: callers get their answer as it stands."""

    async def wait(self, subject_id: str, seconds: float) -> None:
        self._waiters.add(waiter := _Waiter(subject_id))
        if self._watching is None or self._watching.done():
            self._watching = asyncio.create_task(self._watch())
        try:
            with suppress(TimeoutError):
                await asyncio.wait_for(waiter.ended.wait(), seconds)
        finally:
            self._waiters.discard(waiter)

    async def _watch(self) -> None:
        while waiters := list(self._waiters):
            with suppress(SQLAlchemyError):  # the work outlives an outage, so keep waiting
                going = await self._context.run(unfinished, {w.subject_id for w in waiters})
                for waiter in waiters:
                    if waiter.subject_id not in going:
                        waiter.ended.set()
            if self.closing:
                for waiter in waiters:
                    waiter.ended.set()
            # Looking costs each caller a small share of its wait, and a crowd no more than one.
            youngest = time.monotonic() - max(waiter.since for waiter in waiters)
            await asyncio.sleep(min(max(youngest / 50, 0.01, len(waiters) / 1000), 0.1))


async def until_ended(request: Request, subject_id: str, seconds: float) -> None:
    """Wait for a dataset or job, which the caller must already be known to be allowed to see."""
    if seconds:
        await request.app.state.watcher.wait(subject_id, seconds)


@dataclass(frozen=True)
class Pending:
    """Stands in for an answer that needs these tasks to end first."""

    subject_ids: list[str]


class NotReady(Refusal):
    status = 503
    headers: Mapping[str, str] = {"Retry-After": "1"}


async def once_ready[Answer](
    request: Request, attempt: Callable[[], Answer | Pending], seconds: float, code: str
) -> Answer:
    """Call `attempt` in a thread until it has an answer. When the time is up, refuse by `code`."""
    deadline = time.monotonic() + seconds
    while isinstance(answer := await to_thread.run_sync(attempt), Pending):
        if time.monotonic() >= deadline or request.app.state.watcher.closing:
            raise NotReady(code, "A worker has yet to write the release's files. Ask again.")
        for id in answer.subject_ids:
            await until_ended(request, id, max(deadline - time.monotonic(), 0))
    return answer
