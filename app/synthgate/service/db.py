"""The database: its connection, and what all models share."""

import secrets
import sqlite3
import time
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, ClassVar

from sqlalchemy import (
    URL,
    DateTime,
    Dialect,
    Engine,
    LargeBinary,
    MetaData,
    TypeDecorator,
    create_engine,
    event,
    make_url,
)
from sqlalchemy.exc import (
    ArgumentError,
    InterfaceError,
    InternalError,
    OperationalError,
    TimeoutError,
)
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column

from synthgate.errors import SynthgateError
from synthgate.service.settings import Settings

SQLITE_FILE = "synthgate.db"
PATIENCE_SECONDS = 30
POSTGRES_DEFAULTS = {
    "client_encoding": "utf8",  # or a SQL_ASCII database would answer in bytes
    "connect_timeout": "5",
    # Together these notice a server that vanished while we waited for its answer.
    "keepalives_idle": "10",
    "keepalives_interval": "5",
    "tcp_user_timeout": f"{PATIENCE_SECONDS * 1000}",
}
OUTAGE = (OperationalError, InterfaceError, InternalError, TimeoutError)
"""What may pass. `InternalError` covers a transaction that idled too long, and a standby."""


class Moment(TypeDecorator[datetime]):
    """A time in UTC, which SQLite would otherwise hand back without its zone."""

    impl = DateTime(timezone=True)
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and (value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC))


class Wrapped(TypeDecorator[bytes]):
    """A secret encrypted by `Transaction.wrap`. Key rotation finds every column of this type."""

    impl = LargeBinary
    cache_ok = True


class Base(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "pk": "pk_%(table_name)s",
        }
    )
    type_annotation_map: ClassVar = {datetime: Moment}


def now() -> datetime:
    return datetime.now(UTC)


def new_id(prefix: str) -> str:
    """An id that sorts by the time it was made, so that lists need no other order."""
    return f"{prefix}_{time.time_ns() // 1000:014x}{secrets.token_hex(6)}"


class Record(Base):
    """A row with an id from `new_id`."""

    __abstract__ = True

    id: Mapped[str] = mapped_column(primary_key=True, sort_order=-2)
    created_at: Mapped[datetime] = mapped_column(default=now, sort_order=-1)


def database_url(settings: Settings) -> URL:
    if settings.database_url is None:
        return URL.create("sqlite", database=str(settings.data_dir.resolve() / SQLITE_FILE))
    with suppress(ArgumentError, ValueError):  # their words may quote the password
        url = make_url(settings.database_url.get_secret_value())
        if url.get_backend_name() in ("postgres", "postgresql") and "@" not in (url.host or ""):
            return url.set(drivername="postgresql+psycopg")
        if url.get_backend_name() == "sqlite" and url.database not in (None, "", ":memory:"):
            return url
    raise SynthgateError(
        "bad_setting",
        "SYNTHGATE_DATABASE_URL must name a SQLite file, or be a URL such as "
        "postgresql://user:password@host/name. Write an @ in the password as %40.",
    )


def connect(settings: Settings) -> Engine:
    url = database_url(settings)
    shared: dict[str, Any] = {"hide_parameters": True, "pool_size": 10, "max_overflow": 10}
    if url.get_backend_name() == "postgresql":
        url = url.set(query={**POSTGRES_DEFAULTS, **url.query})
        engine = create_engine(url, pool_pre_ping=True, **shared)
        event.listen(engine, "connect", _configure_postgres)
        return engine
    if sqlite3.sqlite_version_info < (3, 35):  # for RETURNING
        message = "This Python's SQLite is older than 3.35. Use another Python, or PostgreSQL."
        raise SynthgateError("bad_setting", message)
    # The driver begins a transaction at the first write. Reads before it take no lock and see
    # what is committed, as they do in PostgreSQL.
    options = {"timeout": PATIENCE_SECONDS, "isolation_level": "IMMEDIATE"}
    engine = create_engine(url, connect_args=options, **shared)
    event.listen(engine, "connect", _configure_sqlite)
    return engine


def _configure_postgres(connection: Any, _: object) -> None:
    # A frozen process must not keep its locks for ever.
    connection.execute(f"SET idle_in_transaction_session_timeout = '{PATIENCE_SECONDS}s'")
    # Whatever the server's default: a read after a lock must see what its last holder wrote.
    connection.execute("SET default_transaction_isolation = 'read committed'")
    connection.commit()


def _configure_sqlite(connection: sqlite3.Connection, _: object) -> None:
    for pragma in ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON", "secure_delete=ON"):
        connection.execute(f"PRAGMA {pragma}")
