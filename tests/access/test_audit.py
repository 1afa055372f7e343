"""The trail, against someone who can write to the database but has no master key."""

import csv
import hashlib
import io
import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import delete, select, text, update
from typer.testing import CliRunner

from synthgate.cli import app as cli
from synthgate.service.audit import reading
from synthgate.service.audit.checking import sign_checkpoints
from synthgate.service.audit.models import AuditEvent, Head, SigningKey, StoredCheckpoint
from synthgate.service.audit.service import record
from synthgate.service.audit.signer import Signer
from synthgate.service.auth.service import authenticate
from synthgate.service.context import Context
from synthgate.service.rotation import rotate_master_key, rotate_signing_key
from synthgate.verification.signed import opened, read_keys
from synthgate.verification.trail import Checkpoint, Event
from tests.access.office import Person
from tests.service.deployment import expect

EVENTS = 5
"""An office begins with its project and four keys."""


def numbered(sequence):
    return AuditEvent.sequence == sequence


def events(tx):
    return tx.scalars(select(AuditEvent).order_by(AuditEvent.id)).all()


def rehash(tx):
    """All that can be mended without the signing key."""
    previous, head = "0" * 64, tx.scalar(select(Head))
    for row in events(tx):
        row.previous = previous
        row.hash = previous = Event.model_validate(row).digest()
        head.sequence, head.hash = row.sequence, row.hash


def edit(**values):
    return lambda tx: tx.execute(update(AuditEvent).where(numbered(3)).values(values))


def remove(*sequences):
    return lambda tx: tx.execute(delete(AuditEvent).where(AuditEvent.sequence.in_(sequences)))


def swap(tx):
    a, b = events(tx)[2:4]
    for name in (*Event.model_fields.keys() - {"sequence"}, "seal"):
        mine, theirs = getattr(a, name), getattr(b, name)
        setattr(a, name, theirs), setattr(b, name, mine)


def append(tx):
    last = events(tx)[-1]
    fields = dict(Event.model_validate(last)) | {"sequence": EVENTS + 1, "previous": last.hash}
    fields["hash"] = Event(**fields).digest()
    tx.add(AuditEvent(**fields, id=f"{last.id[:-1]}{EVENTS + 1}", seal=last.seal))


def then_rehash(change):
    return lambda tx: (change(tx), rehash(tx))


TAMPERING = {
    "actor": edit(actor_id="key_someone_else"),
    "name": edit(actor_name="Someone else"),
    "action": edit(action="key.revoked"),
    "subject": edit(subject_id=None),
    "details": edit(details={"name": "analyst", "role": "recipient"}),
    "details of another shape": edit(details=[1]),
    "time": edit(created_at=text("'2020-01-01 00:00:00.000000'")),
    "moved to another project": edit(project_id="prj_other"),
    "first removed": remove(1),
    "middle removed": remove(3),
    "last removed": remove(EVENTS),
    "all removed": remove(*range(EVENTS + 1)),
    "reordered": swap,
    "appended": append,
    "head removed": lambda tx: tx.execute(delete(Head)),
    "edited and rehashed": then_rehash(edit(action="key.revoked")),
    "reordered and rehashed": then_rehash(swap),
    "appended and rehashed": then_rehash(append),
    "cut and rehashed": then_rehash(remove(EVENTS)),
    "signing key removed": lambda tx: tx.execute(delete(SigningKey)),
    "signing key swapped for a known secret": lambda tx: tx.execute(
        update(SigningKey).values(secret=tx.wrap(b"whsec_known-to-an-admin"))
    ),
}


def snapshot(context):
    """Returns a function that puts the audit tables back as they are now."""
    tables = [model.__table__ for model in (AuditEvent, Head, SigningKey, StoredCheckpoint)]
    with context.transaction() as tx:
        rows = {table: tx.execute(select(table)).mappings().all() for table in tables}

    def restore():
        with context.transaction() as tx:
            for table, kept in rows.items():
                tx.execute(delete(table))
                for row in kept:
                    tx.execute(table.insert().values(dict(row)))

    return restore


def test_every_kind_of_tampering_is_found(either_office):
    office, restore = either_office, snapshot(either_office.context)
    for name, tamper in TAMPERING.items():
        assert office.reviewer.read("/audit/verify") == {
            "intact": True,
            "events": EVENTS,
            "code": None,
            "fault": None,
        }
        with office.context.transaction() as tx:
            tamper(tx)
        assert office.reviewer.read("/audit/verify")["intact"] is False, name
        restore()


@pytest.mark.parametrize("column", ["details", "created_at", "sequence"])
def test_a_row_that_cannot_be_read_is_a_fault_and_no_crash(office, column):
    with office.context.transaction() as tx:
        tx.execute(text(f"UPDATE audit_events SET {column} = 'x' WHERE sequence = 2"))
    assert office.reviewer.read("/audit/verify")["intact"] is False


def test_later_events_do_not_heal_a_cut_and_no_checkpoint_blesses_it(office):
    with office.context.transaction() as tx:
        then_rehash(remove(EVENTS))(tx)
    expect(409, office.reviewer.post("/v1/audit/checkpoints"))
    office.admin.hire("analyst")
    found = office.reviewer.read("/audit/verify")
    assert (found["intact"], found["events"]) == (False, EVENTS - 1)


def test_a_kept_checkpoint_shows_a_database_put_back_in_time(either_office):
    office, restore = either_office, snapshot(either_office.context)
    office.admin.hire("admin")
    kept = office.reviewer.make("/audit/checkpoints")

    def against(checkpoint):
        return expect(200, office.reviewer.post("/v1/audit/verify", json=checkpoint))

    assert against(kept)["intact"]
    restore()
    assert office.reviewer.read("/audit/verify")["intact"]  # which is why a copy is kept
    assert against(kept)["code"] == "trail_cut"
    office.admin.hire("analyst")
    assert against(kept)["code"] == "trail_rewritten"
    kept["statement"]["sequence"] -= 1
    assert not against(kept)["intact"]


def test_workers_sign_each_trail_that_grew_and_a_cut_behind_that_is_found(office):
    with office.context.transaction() as tx:
        old_head = dict(tx.execute(select(Head.__table__)).mappings().one())
    office.admin.hire("admin")
    sign_checkpoints(office.context)
    sign_checkpoints(office.context)
    (stored,) = office.reviewer.read("/audit/checkpoints")["items"]
    assert stored["statement"]["sequence"] == EVENTS + 1
    with office.context.transaction() as tx:
        remove(EVENTS + 1)(tx)
        tx.execute(update(Head).values(old_head))
    assert office.reviewer.read("/audit/verify")["code"] == "trail_cut"


def test_concurrent_writers_keep_the_chain_whole(either_office, monkeypatch):
    office, writers, each = either_office, 6, 15
    monkeypatch.setattr(reading, "BATCH", 7)

    def write(writer):
        context = Context(office.context.settings)  # its own connections, as a process has
        for number in range(each):
            with context.transaction() as tx:
                caller = authenticate(tx, office.admin.key)
                record(tx, caller, "test.wrote", writer=writer, number=number, odd=(0.1, "é\0"))
        context.engine.dispose()

    with ThreadPoolExecutor(writers) as pool:
        writing = pool.map(write, range(writers))
        rotate_signing_key(office.context)
        assert office.reviewer.read("/audit/verify")["intact"]
        list(writing)
    found = office.reviewer.read("/audit/verify")
    assert (found["intact"], found["events"]) == (True, EVENTS + writers * each + 1)


def test_the_recipe_of_a_hash_stays_as_stored_trails_need_it():
    who = {"actor_id": None, "actor_name": "Zoë", "subject_id": "s", "details": {"b": 0.1, "a": 1}}
    when = "2030-01-02T03:04:05Z"
    event = Event(project_id="p", sequence=1, created_at=when, action="x", previous="0", **who)
    line = b'["0","p",1,"2030-01-02T03:04:05.000000+00:00",'
    line += rb'null,"Zo\u00eb","x","s",{"a":1,"b":0.1}]'
    assert event.digest() == hashlib.sha256(line).hexdigest()


def test_a_change_that_is_rolled_back_leaves_no_event(office):
    def fail():
        with office.context.transaction() as tx:
            record(tx, None, "test.wrote")
            raise KeyError

    with pytest.raises(KeyError):
        fail()
    assert office.reviewer.read("/audit/verify")["events"] == EVENTS


def test_a_new_master_key_keeps_the_trail_and_the_public_key(office):
    keys = office.reviewer.read("/signing-keys")
    rotate_master_key(office.context)
    master = office.context.master_keys
    master.write(master.read()[:1])
    assert office.reviewer.read("/signing-keys") == keys
    assert office.reviewer.read("/audit/verify")["intact"]
    assert len(office.reviewer.events("master_key")) == 1


def test_events_are_filtered_and_paged(either_office):
    office = either_office
    everything = office.reviewer.read("/audit")["items"]
    assert [event["sequence"] for event in everything] == [5, 4, 3, 2, 1]

    def found(**query):
        return [event["sequence"] for event in office.reviewer.read("/audit", **query)["items"]]

    assert found(action="key") == found(action="key.created") == [5, 4, 3, 2]
    assert found(action="ke") == found(action="k_y") == []
    assert found(subject_id=office.analyst.id) == [3]
    assert found(actor_id=everything[0]["actor_id"]) == [5, 4, 3]
    assert found(since=everything[2]["created_at"], until=everything[0]["created_at"]) == [4, 3]
    assert found(since="0001-01-01T00:00:00+23:00", until="9999-12-31T23:59:59-23:00")
    assert found(cursor=office.reviewer.read("/audit", limit=2)["next"]) == [3, 2, 1]


def test_what_people_typed_stays_text_in_a_spreadsheet(office):
    names = ["=HYPERLINK(1)", "+1", "@x", '-2,"=3";=4']
    for name in names:
        office.admin.hire("analyst", name).get("/v1/audit")
    answer = office.reviewer.get("/v1/audit/export", params={"action": "request"})
    rows = list(csv.DictReader(io.StringIO(answer.content.decode("utf-8-sig"))))
    assert [row["actor_name"] for row in rows] == [f"'{name}" for name in names]
    assert json.loads(rows[0]["details"])["code"] == "wrong_role"
    assert len(office.reviewer.events("audit.exported")) == 1


def test_an_export_is_checked_offline(office, tmp_path):
    office.admin.hire("analyst", "Zoë", expires_in_days=0.1)
    trail, checkpoint, keys = (tmp_path / name for name in ("trail", "checkpoint", "keys"))
    checkpoint.write_text(json.dumps(office.reviewer.make("/audit/checkpoints")))
    keys.write_text(json.dumps(office.reviewer.read("/signing-keys")))
    lines = office.reviewer.get("/v1/audit/export?format=jsonl").content.splitlines(True)

    def status(*kept):
        trail.write_bytes(b"".join(kept))
        arguments = ["verify-audit", trail, checkpoint, "--key", keys]
        return CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False).exit_code

    assert status(*lines) == 0
    assert status(*lines[:EVENTS]) == status(*lines[1:]) == status() == status(b"junk") == 1
    assert status(*(line.replace(b'"recipient"', b'"analyst"') for line in lines)) == 1


def test_refusals_are_recorded_but_nobody_can_flood_the_trail(office):
    for stranger in (Person(office.app, None), Person(office.app, "sg_wrong")):
        expect(401, stranger.get("/v1/jobs"))
    assert office.reviewer.events("request") == []
    for _ in range(70):
        expect(403, office.recipient.get("/v1/jobs/typed-by-the-caller"))
    expect(403, office.recipient.delete(f"/v1/keys/{office.analyst.id}"))
    other, *flood = office.reviewer.events("request.refused")
    assert 60 <= len(flood) < 70
    assert "typed-by" not in json.dumps(flood)
    assert (other["actor_id"], other["subject_id"]) == (office.recipient.id, office.analyst.id)
    assert other["details"] == {
        "route": "DELETE /keys/{key_id}",
        "status": 403,
        "code": "wrong_role",
    }


def test_a_new_signing_key_keeps_every_trail_and_checkpoint(either_office):
    office, other = either_office, either_office.other_project()
    kept = office.reviewer.make("/audit/checkpoints")
    (old,) = office.reviewer.read("/signing-keys")["keys"]
    kids = [rotate_signing_key(office.context) for _ in range(2)]
    keys = office.reviewer.read("/signing-keys")["keys"]
    assert [key["kid"] for key in keys] == [*kids[::-1], old["kid"]]
    assert expect(200, office.reviewer.post("/v1/audit/verify", json=kept))["intact"]
    assert other.read("/audit/verify")["intact"]
    assert len(other.events("signing_key.rotated")) == 2
    latest = json.dumps(office.reviewer.make("/audit/checkpoints"))
    assert opened(latest, Checkpoint, read_keys(json.dumps({"keys": keys[:1]})))


def test_a_replaced_signing_key_can_seal_nothing_more(office):
    rotate_signing_key(office.context)
    office.admin.hire("analyst")
    with office.context.transaction() as tx:
        old, last = Signer.every(tx)[0], events(tx)[-1]
        before = old.head_seal(last.project_id, last.sequence - 1, last.previous)
        last.seal = old.event_seal(before, last.hash)
    assert office.reviewer.read("/audit/verify")["code"] == "bad_seal"


def test_a_new_signing_key_does_not_heal_a_cut(office):
    with office.context.transaction() as tx:
        then_rehash(remove(EVENTS))(tx)
    rotate_signing_key(office.context)
    assert office.reviewer.read("/audit/verify")["intact"] is False
