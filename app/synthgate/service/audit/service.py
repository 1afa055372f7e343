from typing import Any

from synthgate.service.audit.models import AuditEvent
from synthgate.service.auth.caller import Caller
from synthgate.service.auth.models import Owned
from synthgate.service.context import Transaction
from synthgate.service.db import new_id


def record(
    tx: Transaction,
    caller: Caller | None,
    action: str,
    subject: Owned | None = None,
    /,
    **details: Any,
) -> None:
    """Add an event to the transaction that makes the change. Details never hold a cell's value."""
    owner = subject or caller
    tx.add(
        AuditEvent(
            id=new_id("evt"),
            project_id=owner and owner.project_id,
            actor_id=caller and caller.id,
            action=action,
            subject_id=subject and subject.id,
            details=details,
        )
    )
