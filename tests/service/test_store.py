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
from synthgate.service.approvals.service import decide
from synthgate.service.auth.models import ApiKey
from synthgate.service.auth.service import caller_by_id
from synthgate.service.backup import back_up, restore
from synthgate.service.context import Context
from synthgate.service.encryption import new_master_key
from synthgate.service.installation import check_installation, migrate
from synthgate.service.jobs.models import Job
from synthgate.service.models import all_tables
from synthgate.service.releases.stored import Release
from synthgate.service.rotation import rotate_master_key
from synthgate.service.settings import Settings
from synthgate.verification.certificate import Certificate
from synthgate.verification.signed import opened, read_keys
from synthgate.verification.trail import Checkpoint, Event, linked
from tests.needs import need_extra
from tests.service import stored_kinds as kinds
from tests.service.deployment import Deployment, expect
from tests.service.full_store import answer_of, client, keep, open_store
from tests.service.stores import do_all, do_next

RELEASED = sorted(Path(__file__).with_name("released").glob("*"))


@pytest.fixture(scope="module")
def today(tmp_path_factory):
    """This version's full store as a backup, and the lines of source that wrote to it."""
    need_extra("all", "cyvcf2", "jax", "opendp")
    with kinds.watching_writes() as writes:
        keep(folder := tmp_path_factory.mktemp("today") / "backup")
    return folder, writes


@pytest.fixture
def todays_backup(today):
    return today[0]


@pytest.fixture(scope="module")
def postgres_backup(postgres, tmp_path_factory):
    need_extra("all", "cyvcf2", "jax", "opendp")
    keep(folder := tmp_path_factory.mktemp("postgres") / "backup", postgres.new_database())
    return folder


@pytest.fixture
def full(todays_backup, tmp_path):
    """A transaction on a copy of it."""
    with open_store(shutil.copytree(todays_backup, tmp_path / "copy")).transaction() as tx:
        yield tx


@pytest.fixture(params=["sqlite", "postgres"])
def database(request):
    return request.getfixturevalue("postgres").new_database() if request.param != "sqlite" else None


def within(then, now):
    """A later version may add fields, but may change or drop none."""
    if isinstance(then, dict):
        return all(name in now and within(value, now[name]) for name, value in then.items())
    if isinstance(then, list):
        return len(then) == len(now) and all(map(within, then, now, strict=True))
    return then == now


def assert_answers_as_before(store, backup):
    with client(store) as api:
        for path, then in json.loads((backup / "answers.json").read_text()).items():
            assert within(then, answer_of(api, path)), path
        assert answer_of(api, "audit/verify")["intact"]


def assert_still_of_use(store):
    """What no stored answer shows: that old records can be drawn, checked and worked on."""
    with client(store) as api:
        keys = read_keys(api.get("/v1/signing-keys").content)
        for checkpoint in answer_of(api, "audit/checkpoints")["items"]:
            lines = api.get("/v1/audit/export?format=jsonl").content.splitlines()
            mark = opened(json.dumps(checkpoint), Checkpoint, keys)
            assert list(linked(map(Event.model_validate_json, lines), [mark]))
        for job in answer_of(api, "jobs?status=succeeded")["items"]:
            if not job["erased_at"]:
                assert api.get(f"/v1/jobs/{job['id']}/report.html").status_code == 200
                with store.transaction() as tx:
                    release = Release.of(tx, stored := tx.get_one(Job, job["id"]))
                    rows = stored.result(tx).sizes.release_rows
                assert release.table(store.storage).rows == rows
        terms = {"purpose": "a new one", "legal_basis": "consent", "recipient": "lab"}
        asked = expect(201, api.post("/v1/approvals", json={"job_id": job["id"], **terms}))
        with store.transaction() as tx:
            reviewer = tx.scalars(select(ApiKey.id).filter_by(name="b")).one()
            decide(tx, caller_by_id(tx, reviewer), asked["id"], "approved", "simulated people")
        store.announce = lambda: do_all(store, ["small_reads"])
        for approval in answer_of(api, f"approvals?status=approved&job_id={job['id']}")["items"]:
            issued = api.get(f"/v1/approvals/{approval['id']}/certificate")
            said = opened(issued.content, Certificate, keys)
            for format, sha256 in said.sha256.items():
                path = f"jobs/{job['id']}/synthetic?override=x&format={format}"
                assert answer_of(api, path) == sha256
    assert do_next(store).verdict  # the job that was still queued
    do_all(store)
    with client(store) as api:
        assert "processing" not in {d["status"] for d in answer_of(api, "datasets")["items"]}


def test_the_migrations_make_what_the_models_describe(store):
    with store.transaction() as tx:
        assert compare_metadata(MigrationContext.configure(tx.connection()), all_tables()) == []


@pytest.mark.parametrize("released", [None, *RELEASED], ids=lambda p: p.name if p else "today")
def test_a_full_store_reopens_after_migration(released, todays_backup, database, tmp_path):
    """Restoring copies the rows at their own revision, and migrates them where they land."""
    backup = shutil.copytree(released or todays_backup, tmp_path / "backup")
    store = open_store(tmp_path / "data", database)
    restore(store, backup)
    migrate(store)
    assert_answers_as_before(store, backup)
    assert_still_of_use(store)


@pytest.mark.slow
def test_a_full_store_that_was_made_on_postgres_reopens(postgres_backup, database, tmp_path):
    store = open_store(tmp_path / "data", database)
    restore(store, postgres_backup)
    assert_answers_as_before(store, postgres_backup)
    assert_still_of_use(store)


def test_the_full_store_has_a_value_in_every_column(full):
    columns = [column for table in all_tables().tables.values() for column in table.columns]
    assert [str(c) for c in columns if not full.scalar(select(func.count(c)))] == []


def test_the_full_store_has_every_state_format_task_and_kind_of_method(full):
    assert kinds.possible_rows() - kinds.rows_in(full) == set()


def test_the_full_store_has_every_shape_of_sealed_document(full):
    """Private results are left out, so that their secret noise cannot decide this."""
    documents = [d for d in kinds.documents_in(full) if not kinds.is_private(d)]
    assert kinds.possible_shapes() - kinds.shapes_in(documents) == set()


def test_every_line_that_writes_a_file_or_seals_a_document_wrote_to_the_full_store(today):
    outside_the_store = {line for line in today[1] if not line[0].endswith("storage.py")}
    assert kinds.possible_writes() == outside_the_store


def test_a_new_master_key_replaces_the_old_and_survives_a_backup(todays_backup, database, tmp_path):
    store = open_store(tmp_path / "data", database)
    restore(store, todays_backup)
    assert rotate_master_key(store) == 16  # the check, two signers, 12 datasets and a webhook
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


def test_a_restore_shares_no_files_with_the_store_that_it_came_from(todays_backup, tmp_path):
    restore(open_store(tmp_path / "data"), todays_backup)
    with pytest.raises(SynthgateError, match="holds datasets"):
        restore(open_store(tmp_path / "data", f"sqlite:///{tmp_path}/drill.db"), todays_backup)


def test_a_rotation_that_would_change_nothing_is_refused(store):
    (key,) = store.master_keys.read()
    with pytest.raises(SynthgateError, match="holds one key"):
        rotate_master_key(Context(Settings(**dict(store.settings) | {"master_key": key})))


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
