"""Registering webhooks, and putting events in the outbox."""

import base64
import secrets

from sqlalchemy import Select, select

from synthgate.service.audit.service import record
from synthgate.service.auth.caller import Caller, find, visible
from synthgate.service.context import Transaction
from synthgate.service.db import new_id, now
from synthgate.service.webhooks.destinations import destination
from synthgate.service.webhooks.models import Delivery, Webhook
from synthgate.service.webhooks.schemas import NewWebhook


def add_webhook(tx: Transaction, caller: Caller, url: str) -> NewWebhook:
    host = destination(tx.context.settings, url).netloc.decode()
    secret = b"whsec_" + base64.b64encode(secrets.token_bytes(32))
    webhook = Webhook(
        id=new_id("hook"),
        created_at=now(),
        project_id=caller.project_id,
        url=url,
        secret=tx.wrap(secret),
    )
    tx.add(webhook)
    record(tx, caller, "webhook.created", webhook, host=host)  # a path can hold a token
    return NewWebhook(id=webhook.id, created_at=webhook.created_at, url=url, secret=secret.decode())


def remove_webhook(tx: Transaction, caller: Caller, id: str) -> None:
    """Its log, and any events still due, go with it."""
    webhook = find(tx, caller, Webhook, id)
    tx.delete(webhook)
    record(tx, caller, "webhook.deleted", webhook)


def deliveries(tx: Transaction, caller: Caller, webhook_id: str) -> Select[Delivery]:
    webhook = find(tx, caller, Webhook, webhook_id)
    return visible(caller, Delivery).where(Delivery.webhook_id == webhook.id)


def announce(tx: Transaction, project_id: str, type: str, **data: str | None) -> None:
    """Queue an event in the transaction that makes it true. `data` holds ids and states only."""
    event = {"type": type, "timestamp": now().isoformat(), "data": data}
    # The lock keeps a webhook that is being deleted from failing the caller's transaction.
    listening = select(Webhook.id).where(Webhook.project_id == project_id)
    for webhook_id in tx.scalars(listening.with_for_update(read=True)).all():
        tx.add(
            Delivery(
                id=new_id("msg"),
                project_id=project_id,
                webhook_id=webhook_id,
                event=event,
                due=tx.clock,
            )
        )


def redeliver(tx: Transaction, caller: Caller, id: str) -> Delivery:
    """Send the event again at once, with a fresh round of retries."""
    delivery = find(tx, caller, Delivery, id)
    delivery.status, delivery.failures, delivery.due = "pending", 0, tx.scalar(select(tx.clock))
    record(tx, caller, "webhook.redelivered", delivery)
    return delivery
