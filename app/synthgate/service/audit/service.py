"""Adding to the trail. There is no way to change or remove an event."""

import json
from typing import Any

from sqlalchemy import event, select

from synthgate.service.audit.models import AuditEvent, Head, event_id
from synthgate.service.audit.signer import Signer
from synthgate.service.auth.caller import Caller
from synthgate.service.auth.models import FIRST_PROJECT, Owned, Project
from synthgate.service.context import Transaction
from synthgate.service.db import now
from synthgate.verification.signed import NotVerified
from synthgate.verification.trail import START, Event

PENDING = "audit events"


def record(
    tx: Transaction,
    caller: Caller | None,
    action: str,
    subject: Owned | None = None,
    /,
    **details: Any,
) -> None:
    """Add an event to the transaction that makes the change. Details never hold a cell's value.

    An event of the whole installation goes to the first project, whose admins operate it.
    """
    owner = subject or caller
    first = select(Project.id).where(Project.name == FIRST_PROJECT)
    if project_id := owner.project_id if owner else tx.scalar(first):
        record_in(tx, project_id, caller, action, subject.id if subject else None, details)


def record_in(
    tx: Transaction,
    project_id: str,
    caller: Caller | None,
    action: str,
    subject_id: str | None,
    details: dict[str, Any],
) -> None:
    tx.info.setdefault(PENDING, {}).setdefault(project_id, []).append(
        {
            "actor_id": caller and caller.id,
            "actor_name": caller and caller.name,
            "action": action,
            "subject_id": subject_id,
            "details": json.loads(json.dumps(details)),  # hashed as it will be read back
        }
    )


def open_trail(tx: Transaction, project_id: str) -> None:
    seal = Signer.of(tx).head_seal(project_id, 0, START)
    tx.add(Head(project_id=project_id, sequence=0, hash=START, seal=seal))


def head_of(tx: Transaction, project_id: str) -> Head:
    """Held against other writers until the transaction ends."""
    tx.lock(f"audit {project_id}")
    if (head := tx.get(Head, project_id, populate_existing=True)) is None:
        message = "The record of where the audit trail ends is missing. Restore a backup."
        raise NotVerified("trail_cut", message)
    return head


@event.listens_for(Transaction, "before_commit")
def _append_pending(tx: Transaction) -> None:
    """A trail's lock is the last that a transaction takes, so it is brief and never deadlocks."""
    if pending := tx.info.pop(PENDING, None):
        tx.flush()
        heads = [head_of(tx, project_id) for project_id in sorted(pending)]
        signer = Signer.of(tx)
        for head in heads:
            tx.add_all([_next(head, signer, fields) for fields in pending[head.project_id]])


def _next(head: Head, signer: Signer, fields: dict[str, Any]) -> AuditEvent:
    project_id, sequence = head.project_id, head.sequence + 1
    new = Event(
        project_id=project_id, sequence=sequence, created_at=now(), previous=head.hash, **fields
    )
    hash = new.digest()
    seal = signer.event_seal(head.seal, hash)
    head.sequence, head.hash = sequence, hash
    head.seal = signer.seal_of(head)
    return AuditEvent(**dict(new) | {"hash": hash}, id=event_id(project_id, sequence), seal=seal)
