"""What one process needs to reach the store, and the transaction that carries it."""

import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Annotated, Any

import structlog
from anyio import to_thread
from fastapi import Depends, Request
from sqlalchemy import ColumnElement, Float, cast, func, select
from sqlalchemy.orm import Session

from synthgate.service.db import connect
from synthgate.service.encryption import MasterKeys
from synthgate.service.settings import Settings
from synthgate.service.storage import Storage

MASTER_KEY_LOCK = "master key"

log = structlog.get_logger()


class Context:
    def __init__(self, settings: Settings, announce: Callable[[], None] = lambda: None) -> None:
        settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.settings = settings
        self.engine = connect(settings)
        self.storage = Storage(settings)
        self.master_keys = MasterKeys(settings)
        self.announce = announce
        """Tells the workers that there is a new task. They would find it anyway, a little later."""

    @contextmanager
    def transaction(self) -> Iterator[Transaction]:
        """Commit on leaving the block, or roll back on an error.

        A route opens its own, in one thread. As a dependency it would hold its locks while it
        waited for a thread, and a burst of requests could then leave none free.
        """
        with Transaction(self) as tx, tx.begin():
            yield tx
        for step in tx.afterwards:
            try:
                step()
            except Exception:
                log.warning("a step after a commit failed", exc_info=True)

    async def run[*Arguments, Output](
        self, step: Callable[[Transaction, *Arguments], Output], *arguments: *Arguments
    ) -> Output:
        """One transaction for a route that is `async` because it also waits or streams."""

        def transact() -> Output:
            with self.transaction() as tx:
                return step(tx, *arguments)

        return await to_thread.run_sync(transact)

    def forget_old_pages(self) -> None:
        """SQLite zeroes what is deleted, but its log holds the old pages until it is emptied."""
        if self.engine.name == "sqlite":
            with self.engine.connect() as connection:
                connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")


class Transaction(Session):
    def __init__(self, context: Context) -> None:
        super().__init__(context.engine, expire_on_commit=False)
        self.context = context
        self.on_postgres = context.engine.name == "postgresql"
        self.afterwards: list[Callable[[], Any]] = []
        """Steps to take once committed. One that fails is only logged."""

    def lock(self, name: str, *, shared: bool = False) -> None:
        """Hold a named lock to the end. In SQLite every name is the one lock on writing."""
        if self.on_postgres:
            take = func.pg_advisory_xact_lock_shared if shared else func.pg_advisory_xact_lock
            self.execute(select(take(zlib.crc32(name.encode()))))
        elif not self.connection().connection.in_transaction:
            self.connection().exec_driver_sql("BEGIN IMMEDIATE")

    @property
    def clock(self) -> ColumnElement[float]:
        """Seconds since 1970 by the database's clock, the only one that all machines share."""
        if self.on_postgres:
            return cast(func.extract("epoch", func.clock_timestamp()), Float)
        return (func.julianday("now", type_=Float) - 2440587.5) * 86400

    def wrap(self, secret: bytes) -> bytes:
        """Encrypt a secret under the master key, for a `Wrapped` column in this transaction."""
        self.lock(MASTER_KEY_LOCK, shared=True)  # a rotation must not miss it
        return self.context.master_keys.cipher.encrypt(secret)

    def unwrap(self, wrapped: bytes) -> bytes:
        return self.context.master_keys.cipher.decrypt(wrapped)


async def _context_of(request: Request) -> Context:
    context: Context = request.app.state.context
    return context


AppContext = Annotated[Context, Depends(_context_of)]
