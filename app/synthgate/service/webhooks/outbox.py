"""Sending the events that are due: at least once each, from any number of workers."""

import asyncio
import json
from dataclasses import dataclass

import httpx
import standardwebhooks
from sqlalchemy import select, update

from synthgate.errors import InputError
from synthgate.service.context import Context, Transaction
from synthgate.service.db import now
from synthgate.service.settings import Settings
from synthgate.service.webhooks.destinations import destination
from synthgate.service.webhooks.models import Delivery, Webhook
from synthgate.service.webhooks.schemas import Attempt

MINUTE, HOUR = 60, 3600
PAUSES = (1, 5, 30, 2 * MINUTE, 10 * MINUTE, HOUR, 4 * HOUR, 12 * HOUR, 24 * HOUR)
"""Seconds before each retry."""
ANSWER_SECONDS = 10
HELD_SECONDS = 60
"""If a sender dies, another takes its events after this long."""
BATCH = 50
LOGGED_ATTEMPTS = 50


@dataclass(frozen=True)
class _Letter:
    id: str
    url: str
    secret: str
    body: str


def deliver_due(context: Context) -> int:
    """Send one batch, and return its size. No transaction is open while a receiver is called."""
    with context.transaction() as tx:
        letters = _take(tx)
    if letters:
        attempts = asyncio.run(_send_all(context.settings, letters))
        for letter, attempt in zip(letters, attempts, strict=True):
            with context.transaction() as tx:
                _log(tx, letter.id, attempt)
    return len(letters)


def _take(tx: Transaction) -> list[_Letter]:
    present = tx.scalars(select(tx.clock)).one()  # a fixed time can use the index
    due = select(Delivery.id).where(Delivery.due <= present).order_by(Delivery.due).limit(BATCH)
    if tx.scalar(due) is None:  # an idle worker takes no lock
        return []
    held = update(Delivery).where(Delivery.id.in_(due.with_for_update(skip_locked=True)))
    ids = tx.scalars(held.values(due=present + HELD_SECONDS).returning(Delivery.id)).all()
    rows = tx.execute(select(Delivery, Webhook).join(Webhook).where(Delivery.id.in_(ids)))
    return [
        _Letter(delivery.id, hook.url, tx.unwrap(hook.secret).decode(), json.dumps(delivery.event))
        for delivery, hook in rows
    ]


async def _send_all(settings: Settings, letters: list[_Letter]) -> list[Attempt]:
    async with httpx.AsyncClient(follow_redirects=False, timeout=None) as http:
        return await asyncio.gather(*(_send(http, settings, letter) for letter in letters))


async def _send(http: httpx.AsyncClient, settings: Settings, letter: _Letter) -> Attempt:
    at = now()
    signer = standardwebhooks.Webhook(letter.secret)
    headers = {
        "content-type": "application/json",
        "webhook-id": letter.id,
        "webhook-timestamp": str(int(at.timestamp())),
        "webhook-signature": signer.sign(letter.id, at, letter.body),
    }
    try:
        url = destination(settings, letter.url)  # the list may have changed since it was added
        # One deadline for the whole call, and the body unread: a receiver cannot hold us up.
        async with (
            asyncio.timeout(ANSWER_SECONDS),
            http.stream("POST", url, content=letter.body, headers=headers) as answer,
        ):
            return Attempt(at=at, status=answer.status_code)
    except InputError as error:
        return Attempt(at=at, error=error.code)
    except TimeoutError:
        return Attempt(at=at, error="timeout")
    except httpx.HTTPError, OSError:
        return Attempt(at=at, error="unreachable")


def _log(tx: Transaction, id: str, attempt: Attempt) -> None:
    tx.lock(id)
    if (delivery := tx.get(Delivery, id, with_for_update=True)) is None:
        return  # its webhook was deleted meanwhile
    delivery.attempts = [*delivery.attempts, attempt.model_dump(mode="json")][-LOGGED_ATTEMPTS:]
    if httpx.codes.is_success(attempt.status or 0):
        delivery.status, delivery.due = "delivered", None
    elif delivery.failures >= len(PAUSES):
        delivery.status, delivery.due = "failed", None
    else:
        delivery.due = tx.clock + PAUSES[delivery.failures]
        delivery.failures += 1
