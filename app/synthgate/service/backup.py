"""Backups. One is a data folder without its master key, whatever store it was taken from."""

from pathlib import Path
from typing import Any

from sqlalchemy import JSON, DateTime, MetaData, event, func, select

from synthgate.errors import SynthgateError
from synthgate.service.audit.service import record
from synthgate.service.context import Context, Transaction
from synthgate.service.db import SQLITE_FILE, Moment
from synthgate.service.encryption import flush_to_disk
from synthgate.service.installation import (
    check_installation,
    check_keys_and_files,
    migrate,
    stored_revision,
    upgrade,
)


def back_up(context: Context, folder: Path) -> None:
    """Copy the store as it stands at one moment, while the service goes on."""
    check_installation(context)
    draft = folder.with_name(f"{folder.name}.partial")
    for path in (folder, draft):
        if path.exists():
            raise SynthgateError("backup_exists", f"{path} exists already. Name a new folder.")
    with context.transaction() as tx:
        record(tx, None, "store.backed_up")
    backup = _in_folder(context, draft)
    _copy(context, backup)
    backup.engine.dispose()
    draft.rename(folder)  # so that a backup which was cut short cannot pass as whole
    flush_to_disk(folder.parent)


def restore(context: Context, folder: Path) -> None:
    """Fill an empty store from a backup of this or any earlier version."""
    if not (folder / SQLITE_FILE).is_file() or folder.suffix == ".partial":
        raise SynthgateError("not_a_backup", f"{folder} is not a finished backup.")
    with context.transaction() as tx:
        if stored_revision(tx):
            raise SynthgateError(
                "store_not_empty", "Restore into a new database, before `migrate` or `serve`."
            )
    if any(context.storage.files("datasets")):  # a deletion in one would take the other's files
        raise SynthgateError(
            "store_not_empty",
            "The data folder or bucket holds datasets, which another database may need. Restore "
            "into an empty one, with the master key in place.",
        )
    backup = _in_folder(context, folder)
    backup.master_keys = context.master_keys
    check_keys_and_files(backup)
    _copy(backup, context)
    for store in (backup, context):
        store.engine.dispose()
    migrate(context)
    with context.transaction() as tx:
        record(tx, None, "store.restored")


def _in_folder(context: Context, folder: Path) -> Context:
    local = {"data_dir": folder, "database_url": None, "s3_bucket": None}
    return Context(context.settings.model_copy(update=local))


def _copy(source: Context, target: Context) -> None:
    with target.transaction() as writing:
        with source.transaction() as reading:
            if reading.on_postgres:
                reading.connection(execution_options={"isolation_level": "REPEATABLE READ"})
            else:
                reading.connection().exec_driver_sql("BEGIN")
            upgrade(writing, stored_revision(reading) or "head")
            _copy_rows(reading, writing)
        if writing.on_postgres:  # it commits only once the files are there
            writing.execute(
                select(func.set_config("idle_in_transaction_session_timeout", "0", True))
            )
        # A file is written before the row that names it, so these hold all that the rows name.
        source.storage.copy_to(target.storage)


def _copy_rows(reading: Transaction, writing: Transaction) -> None:
    """By the tables that are there, not by today's models, which may be later than the rows."""
    tables = MetaData()
    event.listen(tables, "column_reflect", _portable_type)
    tables.reflect(reading.connection(), only=lambda name, _: name != "alembic_version")
    for table in tables.sorted_tables:
        writing.execute(table.delete())  # a revision may have put in a first row
        query = select(table).order_by(*table.primary_key).execution_options(yield_per=200)
        for rows in reading.execute(query).mappings().partitions():
            writing.execute(table.insert(), list(map(dict, rows)))
        if writing.on_postgres and (counter := table.autoincrement_column) is not None:
            sequence = func.pg_get_serial_sequence(table.name, counter.name)
            writing.execute(select(func.setval(sequence, func.max(counter))))


def _portable_type(_: object, __: object, column: dict[str, Any]) -> None:
    kind = column["type"].as_generic()
    portable = {DateTime: Moment(), JSON: JSON(none_as_null=True)}
    column["type"] = portable.get(type(kind), kind)
