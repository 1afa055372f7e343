"""Signing checkpoints, and checking a project's trail against its seals and checkpoints."""

from collections.abc import Iterator, Sequence

import structlog
from joserfc.jwk import KeySet
from sqlalchemy import func, select

from synthgate.engine.frozen import Frozen
from synthgate.errors import InputError
from synthgate.service.audit.models import AuditEvent, Head, StoredCheckpoint, event_id
from synthgate.service.audit.reading import stored_events
from synthgate.service.audit.service import head_of
from synthgate.service.audit.signer import Signer, public_keys
from synthgate.service.auth.caller import Caller
from synthgate.service.context import Context, Transaction
from synthgate.service.db import now
from synthgate.service.problems import Conflict
from synthgate.verification.signed import NotVerified, Signed, opened
from synthgate.verification.trail import Checkpoint, Event, linked

log = structlog.get_logger()


class Integrity(Frozen):
    intact: bool
    events: int
    """How many were found sound before any fault."""
    code: str | None = None
    fault: str | None = None


def verify_trail(context: Context, caller: Caller, kept: str | None = None) -> Integrity:
    """`kept` is a checkpoint that was exported. It alone shows a database put back in time."""
    sound = 0
    try:
        for event in _verified(context, caller.project_id, kept):
            sound = event.sequence
    except NotVerified as error:
        return Integrity(intact=False, events=sound, code=error.code, fault=error.message)
    except ValueError, TypeError:
        fault = "An event was changed into something that cannot be read."
        return Integrity(intact=False, events=sound, code="event_changed", fault=fault)
    return Integrity(intact=True, events=sound)


def _verified(context: Context, project_id: str, kept: str | None) -> Iterator[Event]:
    query = select(AuditEvent).where(AuditEvent.project_id == project_id)
    with context.transaction() as tx:
        own = select(StoredCheckpoint.document).where(StoredCheckpoint.project_id == project_id)
        stored = tx.scalars(own).all()
        head = head_of(tx, project_id)  # so that nothing is added between the two reads
        last_id = tx.scalar(query.with_only_columns(func.max(AuditEvent.id)))
        signers = Signer.every(tx)
    keys, newest = public_keys(signers), signers[-1]
    checkpoints = _stored_checkpoints(stored, keys)
    checkpoints += [_kept_checkpoint(kept, keys, project_id)] if kept else []

    def sealed() -> Iterator[Event]:
        for row in stored_events(context, query.where(AuditEvent.id <= (last_id or ""))):
            # Once a key has sealed an event, those that it replaced can seal no later one.
            while signers and not _sealed_by(signers[0], row):
                del signers[0]
            if not signers or row.id != event_id(project_id, row.sequence):
                message = f"Event {row.sequence} was forged or moved, or follows a cut."
                raise NotVerified("bad_seal", message)
            yield Event.model_validate(row)

    reached = None
    for event in linked(sealed(), checkpoints):
        reached = event.hash
        yield event
    if reached != head.hash:
        raise NotVerified("trail_cut", "The trail does not end where it should: it was cut.")
    _check_head(newest, head)


def _sealed_by(signer: Signer, row: AuditEvent) -> bool:
    before = signer.head_seal(row.project_id, row.sequence - 1, row.previous)
    return row.seal == signer.event_seal(before, row.hash)


def _stored_checkpoints(documents: Sequence[str], keys: KeySet) -> list[Checkpoint]:
    try:
        return [opened(document, Checkpoint, keys) for document in documents]
    except InputError:
        raise NotVerified("bad_signature", "A stored checkpoint was changed.") from None


def _kept_checkpoint(document: str, keys: KeySet, project_id: str) -> Checkpoint:
    checkpoint = opened(document, Checkpoint, keys)
    if checkpoint.project_id != project_id:
        raise InputError("other_project", "That checkpoint is another project's.")
    return checkpoint


def _check_head(signer: Signer, head: Head) -> None:
    if head.seal != signer.seal_of(head):
        raise NotVerified("trail_cut", "The record of where the trail ends was forged.")


def make_checkpoint(tx: Transaction, project_id: str) -> Signed[Checkpoint]:
    """Sign the head, unless it is forged. The log gets a copy, beyond the database's reach."""
    head, signer = head_of(tx, project_id), Signer.of(tx)
    try:
        _check_head(signer, head)
    except NotVerified as error:
        raise Conflict(error.code, error.message) from None
    signed = signer.sign(
        Checkpoint(project_id=project_id, sequence=head.sequence, hash=head.hash, issued_at=now())
    )
    id = event_id(project_id, head.sequence)
    if tx.get(StoredCheckpoint, id) is None:
        text = signed.model_dump_json()
        tx.add(
            StoredCheckpoint(id=id, project_id=project_id, sequence=head.sequence, document=text)
        )
        tx.afterwards.append(lambda: log.info("audit checkpoint", checkpoint=text))
    return signed


def sign_checkpoints(context: Context) -> None:
    """A worker's chore: one checkpoint for each trail that has grown since its last."""
    signed = select(StoredCheckpoint).where(
        StoredCheckpoint.project_id == Head.project_id, StoredCheckpoint.sequence >= Head.sequence
    )
    with context.transaction() as tx:
        grown = tx.scalars(select(Head.project_id).where(~signed.exists())).all()
    for project_id in grown:
        try:
            with context.transaction() as tx:
                make_checkpoint(tx, project_id)
        except Conflict:
            log.error("an audit trail was tampered with", project_id=project_id)
