from fastapi import APIRouter

from synthgate.service.auth.caller import visible
from synthgate.service.auth.dependencies import Admin
from synthgate.service.context import AppContext
from synthgate.service.paging import Page, Paging, page
from synthgate.service.problems import documented
from synthgate.service.webhooks import service
from synthgate.service.webhooks.models import Webhook
from synthgate.service.webhooks.schemas import DeliveryView, NewWebhook, WebhookRequest, WebhookView

router = APIRouter(tags=["webhooks"])


@router.post("/webhooks", status_code=201)
def create_webhook(context: AppContext, caller: Admin, request: WebhookRequest) -> NewWebhook:
    """Send this project's events to an address."""
    with context.transaction() as tx:
        return service.add_webhook(tx, caller, request.url)


@router.get("/webhooks")
def list_webhooks(context: AppContext, caller: Admin, window: Paging) -> Page[WebhookView]:
    with context.transaction() as tx:
        return page(tx, visible(caller, Webhook), window, WebhookView.model_validate)


@router.delete("/webhooks/{webhook_id}", status_code=204, responses=documented(404))
def delete_webhook(context: AppContext, caller: Admin, webhook_id: str) -> None:
    with context.transaction() as tx:
        service.remove_webhook(tx, caller, webhook_id)


@router.get("/webhooks/{webhook_id}/deliveries", responses=documented(404))
def list_deliveries(
    context: AppContext, caller: Admin, webhook_id: str, window: Paging
) -> Page[DeliveryView]:
    """Each event for this webhook, with every attempt to send it."""
    with context.transaction() as tx:
        query = service.deliveries(tx, caller, webhook_id)
        return page(tx, query, window, DeliveryView.model_validate)


@router.post("/deliveries/{delivery_id}/redeliver", status_code=202, responses=documented(404))
def redeliver(context: AppContext, caller: Admin, delivery_id: str) -> DeliveryView:
    """Send an event again, under the same `webhook-id`."""
    with context.transaction() as tx:
        return DeliveryView.model_validate(service.redeliver(tx, caller, delivery_id))
