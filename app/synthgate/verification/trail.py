"""A project's audit trail: each event holds the hash of the one before it."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any, ClassVar

from pydantic import ConfigDict

from synthgate.engine.frozen import Frozen
from synthgate.verification.signed import NotVerified, Statement

START = "0" * 64


class Event(Frozen):
    model_config = ConfigDict(from_attributes=True)

    project_id: str
    sequence: int
    """Counts from 1 in each project."""
    created_at: datetime
    actor_id: str | None
    """None where the service acted by itself."""
    actor_name: str | None
    action: str
    subject_id: str | None
    details: dict[str, Any]
    previous: str
    hash: str = ""

    def digest(self) -> str:
        """What `hash` must be. Stored trails depend on every byte of this recipe."""
        when = self.created_at.isoformat(timespec="microseconds")
        place = [self.previous, self.project_id, self.sequence, when]
        what = [self.actor_id, self.actor_name, self.action, self.subject_id, self.details]
        text = json.dumps(place + what, sort_keys=True, separators=(",", ":"))
        return hashlib.sha256(text.encode()).hexdigest()


class Checkpoint(Statement):
    """The trail had reached this event. Whoever keeps a copy can show that it was cut later."""

    kind: ClassVar = "checkpoint"

    sequence: int
    hash: str
    issued_at: datetime


def linked(events: Iterable[Event], checkpoints: Iterable[Checkpoint]) -> Iterator[Event]:
    """Each event, once it is known to follow the last and to agree with every checkpoint."""
    due = sorted(checkpoints, key=lambda checkpoint: -checkpoint.sequence)
    previous = START
    for sequence, event in enumerate(events, 1):
        if event.sequence != sequence:
            raise NotVerified("event_missing", f"Event {sequence} is missing or out of place.")
        if event.previous != previous or event.digest() != event.hash:
            raise NotVerified("event_changed", f"Event {sequence} was changed or moved.")
        while due and due[-1].sequence == sequence:
            if due.pop().hash != event.hash:
                raise NotVerified("trail_rewritten", f"A checkpoint has another event {sequence}.")
        previous = event.hash
        yield event
    if due:
        message = f"The trail was cut: a checkpoint shows that it had {due[0].sequence} events."
        raise NotVerified("trail_cut", message)
