"""Where events may be sent: nowhere, but for the hosts that the settings name."""

import httpx

from synthgate.errors import InputError
from synthgate.service.settings import Settings


def allowed_hosts(settings: Settings) -> list[str]:
    return settings.webhook_hosts.lower().replace(",", " ").split()


def destination(settings: Settings, address: str) -> httpx.URL:
    """The address as the sender parses it, so that what is checked is what is called."""
    try:
        url = httpx.URL(address)
    except httpx.InvalidURL, ValueError:
        raise InputError("invalid_url", "The webhook's `url` is not a valid address.") from None
    if url.userinfo:
        raise InputError("invalid_url", "Leave credentials out of `url`: events are signed.")
    if url.netloc.decode() not in allowed_hosts(settings):
        raise InputError(
            "host_not_allowed",
            "Events may go only to the hosts in SYNTHGATE_WEBHOOK_HOSTS. Ask whoever runs the "
            "service to add this one, with its port unless that is the scheme's usual one.",
        )
    return url
