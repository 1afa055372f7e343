"""The store as a whole: making it, and checking that this process fits it."""

from functools import cache

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from cryptography.fernet import InvalidToken
from sqlalchemy import func, select
from sqlalchemy.orm import Mapped, mapped_column

from synthgate.errors import SynthgateError
from synthgate.service.context import Context, Transaction
from synthgate.service.db import Record, Wrapped, new_id
from synthgate.service.encryption import KEY_FILE, new_master_key


class Installation(Record):
    """The store's one row about itself. Its columns never change, so any version can read it."""

    __tablename__ = "installation"

    key_check: Mapped[bytes] = mapped_column(Wrapped)
    """Opens only under the right master key."""

    @property
    def marker(self) -> str:
        """A file which shows that the file store belongs with this database."""
        return f"installations/{self.id}"


def alembic_config(tx: Transaction | None = None) -> Config:
    config = Config(attributes={"connection": tx and tx.connection()})
    config.set_main_option("script_location", "synthgate_migrations:.")
    return config


@cache
def _revisions() -> list[str]:
    """Newest first."""
    scripts = ScriptDirectory.from_config(alembic_config())
    return [script.revision for script in scripts.walk_revisions()]


def stored_revision(tx: Transaction) -> str | None:
    revision = MigrationContext.configure(tx.connection()).get_current_revision()
    if revision and revision not in _revisions():
        raise SynthgateError("newer_format", "A later Synthgate migrated this database. Upgrade.")
    return revision


def upgrade(tx: Transaction, revision: str = "head") -> None:
    """The first step of its transaction. Dispose of the engine's connections afterwards."""
    if not tx.on_postgres:  # SQLite alters a table by dropping it and copying it back
        tx.connection().exec_driver_sql("PRAGMA foreign_keys=OFF")
    tx.lock("migrate")
    if stored_revision(tx) is None and tx.on_postgres:
        _check_encoding(tx)
    command.upgrade(alembic_config(tx), revision)


def _check_encoding(tx: Transaction) -> None:
    encoding = tx.scalar(select(func.current_setting("server_encoding")))
    if encoding not in ("UTF8", "SQL_ASCII"):  # the second stores any bytes
        message = f"A {encoding} database cannot hold every name. Create one with ENCODING 'UTF8'."
        raise SynthgateError("bad_setting", message)


def migrate(context: Context) -> None:
    """Make the store, or bring it up to date. Several processes may do so at once."""
    with context.transaction() as tx:
        upgrade(tx)
        if tx.scalar(select(Installation)) is None:
            if not context.master_keys.read():
                context.master_keys.write([new_master_key()])
            installation = Installation(id=new_id("store"), key_check=tx.wrap(b""))
            context.storage.put_encrypted(installation.marker, b"")
            tx.add(installation)
    context.engine.dispose()
    check_installation(context)


def check_installation(context: Context) -> None:
    """Refuse to work on a store that this process would misread or split in two."""
    with context.transaction() as tx:
        if stored_revision(tx) != _revisions()[0]:
            raise SynthgateError(
                "not_migrated", "The database is not up to date. Run `synthgate migrate`."
            )
    check_keys_and_files(context)


def check_keys_and_files(context: Context) -> None:
    with context.transaction() as tx:
        installation = tx.scalars(select(Installation)).one()
        try:
            tx.unwrap(installation.key_check)
        except InvalidToken:
            raise SynthgateError(
                "bad_master_key",
                "The master key is not the one that this database was encrypted under. Give every "
                f"process the same SYNTHGATE_MASTER_KEY or {KEY_FILE}.",
            ) from None
    if not context.storage.exists(installation.marker):
        raise SynthgateError(
            "wrong_storage",
            "The file store does not belong with this database. Give every process the same "
            "SYNTHGATE_DATA_DIR or S3 bucket.",
        )
