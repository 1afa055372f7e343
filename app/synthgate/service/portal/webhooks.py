"""Webhooks and their delivery logs."""

from typing import Any

from fastapi import Response

from synthgate.service.auth.caller import find, visible
from synthgate.service.paging import Paging, Window, page
from synthgate.service.portal.pages import MISTAKES, Admin, Visit, page_router, redirect
from synthgate.service.webhooks import service
from synthgate.service.webhooks.destinations import allowed_hosts
from synthgate.service.webhooks.models import Webhook
from synthgate.service.webhooks.schemas import DeliveryView, WebhookRequest, WebhookView

router = page_router()


@router.get("/webhooks")
def webhooks_page(visit: Admin, window: Paging) -> Response:
    return _page(visit, window, made=None)


@router.post("/webhooks")
def add(visit: Admin, window: Paging) -> Response:
    try:
        url = WebhookRequest(url=visit.form.get("url", "")).url
        with visit.context.transaction() as tx:
            made = service.add_webhook(tx, visit.caller, url)
    except MISTAKES as mistake:
        return _page(visit, window, made=None, **visit.complaint(mistake))
    return _page(visit, window, made=made)


@router.get("/webhooks/{webhook_id}")
def log_page(visit: Admin, webhook_id: str, window: Paging) -> Response:
    with visit.context.transaction() as tx:
        webhook = find(tx, visit.caller, Webhook, webhook_id)
        query = service.deliveries(tx, visit.caller, webhook_id)
        deliveries = page(tx, query, window, DeliveryView.model_validate)
    return visit.show("deliveries.html", webhook=webhook, deliveries=deliveries)


@router.post("/webhooks/{webhook_id}/delete")
def remove(visit: Admin, webhook_id: str) -> Response:
    with visit.context.transaction() as tx:
        service.remove_webhook(tx, visit.caller, webhook_id)
    return redirect("/webhooks")


@router.post("/deliveries/{delivery_id}/redeliver")
def redeliver(visit: Admin, delivery_id: str) -> Response:
    with visit.context.transaction() as tx:
        return redirect(f"/webhooks/{service.redeliver(tx, visit.caller, delivery_id).webhook_id}")


def _page(visit: Visit, window: Window, **values: Any) -> Response:
    with visit.context.transaction() as tx:
        webhooks = page(tx, visible(visit.caller, Webhook), window, WebhookView.model_validate)
    hosts = allowed_hosts(visit.context.settings)
    return visit.show("webhooks.html", webhooks=webhooks, hosts=hosts, **values)
