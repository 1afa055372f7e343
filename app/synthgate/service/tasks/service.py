"""The queue's operations. The table is the truth: a broker only says that it is worth a look."""

import secrets
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any, Protocol

from sqlalchemy import ColumnElement, delete, select, update

from synthgate.service.context import Transaction
from synthgate.service.db import new_id
from synthgate.service.problems import Failure
from synthgate.service.tasks.models import Lane, Task

SMALL_CELLS = 500_000
"""The largest table for a small lane."""


@dataclass(frozen=True)
class Claim:
    """One attempt's hold on a task."""

    subject_id: str
    lane: Lane
    token: str
    attempt: int

    @property
    def kind(self) -> str:
        """How its subject's id begins: `ds`, `job` or `file`."""
        return self.subject_id.partition("_")[0]


class Work(Protocol):
    """What a kind of task does. Each function runs while the worker holds the task."""

    def begin(self, tx: Transaction, claim: Claim) -> Callable[..., Any]:
        """Return what the child process calls, with its `Storage` and a `Progress`."""

    def succeed(self, tx: Transaction, claim: Claim, output: Any) -> None: ...

    def fail(self, tx: Transaction, claim: Claim, failure: Failure) -> None: ...

    def requeue(self, tx: Transaction, claim: Claim) -> None: ...


def enqueue(tx: Transaction, subject_id: str, lane: Lane) -> Task:
    tx.add(task := Task(id=new_id("task"), subject_id=subject_id, lane=lane))
    tx.afterwards.append(tx.context.announce)
    return task


def withdraw(tx: Transaction, subject_id: str) -> bool:
    """Call off the work, unless it has ended. Its worker stops at the next heartbeat."""
    return _found(tx, delete(Task).where(Task.subject_id == subject_id))


def unfinished(tx: Transaction, subject_ids: Collection[str]) -> set[str]:
    return set(tx.scalars(select(Task.subject_id).where(Task.subject_id.in_(subject_ids))))


def claim_next(tx: Transaction, lanes: Collection[Lane], *, take_over: bool) -> Claim | None:
    """Hold the oldest free task in these lanes, or with `take_over` one whose lease has ended."""
    free: ColumnElement[bool] = Task.token.is_(None)
    if take_over:
        free |= Task.lease_ends < tx.clock
    oldest = select(Task.id).where(Task.lane.in_(lanes), free).order_by(Task.id).limit(1)
    if tx.scalar(oldest) is None:  # an idle worker takes no lock
        return None
    token = secrets.token_hex(8)
    row = tx.execute(
        update(Task)
        .where(Task.id == oldest.with_for_update(skip_locked=True).scalar_subquery())
        .values(token=token, attempts=Task.attempts + 1, lease_ends=_lease_end(tx), progress=0)
        .returning(Task.subject_id, Task.lane, Task.attempts)
    ).first()
    return row and Claim(row.subject_id, row.lane, token, row.attempts)


def renew(tx: Transaction, claim: Claim, progress: float, stage: str | None) -> bool:
    """Extend the lease. Like `release` and `finish`, this is False once the claim is lost."""
    values = {"lease_ends": _lease_end(tx), "progress": progress, "stage": stage}
    return _found(tx, update(Task).where(*_held(claim)).values(values))


def release(tx: Transaction, claim: Claim, *, charge: bool) -> bool:
    """Hand the task back for another attempt."""
    attempts = claim.attempt if charge else claim.attempt - 1
    values = {"token": None, "lease_ends": None, "attempts": attempts, "progress": 0, "stage": None}
    return _found(tx, update(Task).where(*_held(claim)).values(values))


def finish(tx: Transaction, claim: Claim) -> bool:
    return _found(tx, delete(Task).where(*_held(claim)))


def _held(claim: Claim) -> tuple[Any, ...]:
    return Task.subject_id == claim.subject_id, Task.token == claim.token


def _lease_end(tx: Transaction) -> Any:
    return tx.clock + tx.context.settings.lease_seconds


def _found(tx: Transaction, change: Any) -> bool:
    return tx.scalar(change.returning(Task.id)) is not None
