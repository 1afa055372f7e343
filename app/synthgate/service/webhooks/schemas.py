from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field

from synthgate.engine.frozen import Frozen


class WebhookRequest(Frozen):
    url: Annotated[str, Field(pattern=r"^https?://[!-~]+$", max_length=2000)]
    """Its host must be one of SYNTHGATE_WEBHOOK_HOSTS."""


class WebhookView(Frozen):
    model_config = ConfigDict(from_attributes=True)

    id: str
    created_at: datetime
    url: str


class NewWebhook(WebhookView):
    secret: str
    """For verifying signatures. Shown this once."""


class Attempt(Frozen):
    at: datetime
    status: int | None = None
    """The receiver's HTTP status."""
    error: str | None = None
    """Why there was no answer."""


class DeliveryView(Frozen):
    model_config = ConfigDict(from_attributes=True)

    id: str
    """Sent as `webhook-id`, and the same at every attempt."""
    created_at: datetime
    status: Literal["pending", "delivered", "failed"]
    event: dict[str, Any]
    attempts: list[Attempt]
