"""What happens around every request: an id, a cap on the body, a log line and a timing."""

import secrets
import time

import structlog
from fastapi import HTTPException, Request
from prometheus_client import Histogram
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from synthgate.service.problems import respond

METHODS = {"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"}
BODY_BYTES = 8 << 20
OWN_BODY_LIMIT = "synthgate.own_body_limit"
"""Set in the scope by a route that streams its body and counts it itself."""

log = structlog.get_logger()


class RequestMiddleware:
    def __init__(self, app: ASGIApp, durations: Histogram) -> None:
        self.app = app
        self.durations = durations

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        request_id = secrets.token_hex(8)
        structlog.contextvars.clear_contextvars()
        structlog.contextvars.bind_contextvars(request_id=request_id)
        started, status, received = time.perf_counter(), 0, 0

        async def capped() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > BODY_BYTES and not scope.get(OWN_BODY_LIMIT):
                raise HTTPException(413, f"A request's body may hold {BODY_BYTES:,} bytes.")
            return message

        async def labelled(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                headers = MutableHeaders(scope=message)
                headers["X-Request-ID"] = request_id
                headers.setdefault("X-Content-Type-Options", "nosniff")
                headers.setdefault("Cache-Control", "no-store")
            await send(message)

        try:
            await self.app(scope, capped, labelled)
        except Exception as error:
            if status:
                raise  # the server breaks the connection, so that a short file cannot pass as whole
            response = await respond(Request(scope), error)
            await response(scope, receive, labelled)
        finally:
            # The route's name, not the address: a query may hold what a user typed.
            route = getattr(scope.get("route"), "name", "other")
            method = scope["method"] if scope["method"] in METHODS else "other"
            seconds = round(time.perf_counter() - started, 4)
            self.durations.labels(method, route, status).observe(seconds)
            log.info("request", method=method, route=route, status=status, seconds=seconds)
        return None
