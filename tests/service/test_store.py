"""What is stored stays readable: through migration, backup, restore and a change of master key."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from sqlalchemy import func, select, text

from synthgate.errors import SynthgateError
from synthgate.service.backup import back_up, restore
from synthgate.service.context import Context
from synthgate.service.encryption import new_master_key
from synthgate.service.installation import check_installation, migrate
from synthgate.service.models import all_tables
from synthgate.service.rotation import rotate_master_key
from synthgate.service.settings import Settings
from tests.service.deployment import Deployment
from tests.service.full_store import answer_of, client, keep, open_store
from tests.service.stores import do_next

RELEASED = sorted(Path(__file__).with_name("released").glob("*"))


@pytest.fixture(scope="module")
def todays_backup(tmp_path_factory):
    keep(folder := tmp_path_factory.mktemp("today") / "backup")
    return folder


@pytest.fixture(params=["sqlite", "postgres"])
def database(request):
    return request.getfixturevalue("postgres").new_database() if request.param != "sqlite" else None


def within(then, now):
    """A later version may add fields, but may change or drop none."""
    if isinstance(then, dict):
        return all(name in now and within(value, now[name]) for name, value in then.items())
    if isinstance(then, list):
        return len(then) == len(now) and all(map(within, then, now))
    return then == now


def assert_answers_as_before(store, backup):
    with client(store) as api:
        for path, then in json.loads((backup / "answers.json").read_text()).items():
            assert within(then, answer_of(api, path)), path
        assert answer_of(api, "audit/verify")["intact"]


def test_the_migrations_make_what_the_models_describe(store):
    with store.transaction() as tx:
        assert compare_metadata(MigrationContext.configure(tx.connection()), all_tables()) == []


@pytest.mark.parametrize("released", [None, *RELEASED], ids=lambda p: p.name if p else "today")
def test_a_full_store_reopens_after_migration(released, todays_backup, database, tmp_path):
    backup = shutil.copytree(released or todays_backup, tmp_path / "backup")
    store = open_store(tmp_path / "data", database)
    restore(store, backup)
    migrate(store)
    assert_answers_as_before(store, backup)
    do_next(store)  # the job that was still queued


def test_the_full_store_has_a_row_in_every_table(todays_backup, tmp_path):
    with open_store(shutil.copytree(todays_backup, tmp_path / "copy")).transaction() as tx:
        for name, table in all_tables().tables.items():
            assert tx.scalar(select(func.count()).select_from(table)), f"add a row of {name}"


def test_a_new_master_key_replaces_the_old_and_survives_a_backup(todays_backup, database, tmp_path):
    store = open_store(tmp_path / "data", database)
    restore(store, todays_backup)
    assert rotate_master_key(store) == 4  # the check, the signer, a dataset and a webhook
    new, old = store.master_keys.read()
    back_up(store, tmp_path / "backup")
    assert not list((tmp_path / "backup").glob("master*"))

    second = open_store(tmp_path / "second")
    second.master_keys.write([old])
    with pytest.raises(SynthgateError, match="master key is not the one"):
        restore(second, tmp_path / "backup")
    second.master_keys.write([new])
    restore(second, tmp_path / "backup")
    assert_answers_as_before(second, todays_backup)


def test_nothing_is_overwritten_by_a_backup_or_a_restore(store, todays_backup):
    with pytest.raises(SynthgateError, match="exists already"):
        back_up(store, todays_backup)
    with pytest.raises(SynthgateError, match="new database"):
        restore(store, todays_backup)


@pytest.mark.slow
def test_several_processes_may_migrate_at_once(database, tmp_path):
    service = Deployment(tmp_path, database_url=database or "")
    with ThreadPoolExecutor() as pool:
        list(pool.map(service.command, ["migrate"] * 2))
    assert len((service.data_dir / "master.key").read_text().split()) == 1


def test_a_process_that_does_not_fit_the_store_refuses_to_start(store, tmp_path):
    def check(**changes):
        url = store.engine.url.render_as_string(hide_password=False)
        other = Context(Settings(**dict(store.settings) | {"database_url": url} | changes))
        with pytest.raises(SynthgateError) as refusal:
            check_installation(other)
        return refusal.value.code

    (key,) = store.master_keys.read()
    assert check(master_key=new_master_key()) == "bad_master_key"
    assert check(data_dir=tmp_path / "elsewhere") == "bad_master_key"
    assert check(data_dir=tmp_path / "elsewhere", master_key=key) == "wrong_storage"
    with store.transaction() as tx:
        tx.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    assert check() == "newer_format"
