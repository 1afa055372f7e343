"""Sending a request, and sending it again where that is safe."""

import random
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx

from synthgate.client.answers import ApiError, Failure

TURNED_AWAY = (429, 503)
"""The service did nothing, so any request may be sent again."""
LOST_ON_THE_WAY = (502, 504)
STILL_WRITING = ("release_not_ready", "certificate_not_ready")
"""Not faults to retry: the caller decides how long to wait for a worker."""
SILENT_SECONDS = 300
"""How long the service may say nothing, besides the `wait` that a request asks of it."""
NEVER_SENT = (httpx.ConnectError, httpx.ConnectTimeout)


@dataclass(frozen=True)
class Sender:
    http: httpx.Client
    retries: int

    def send(
        self, method: str, route: str, *, repeatable: bool = True, **request: Any
    ) -> httpx.Response:
        held = request.get("params", {}).get("wait", 0)
        request["timeout"] = httpx.Timeout(SILENT_SECONDS + held, connect=10)
        attempt = 0
        while True:
            pause = min(0.25 * 2**attempt, 15) * random.uniform(1, 1.5)
            try:
                answer = self._once(method, route, **request)
            except httpx.TransportError as fault:
                host, kind = self.http.base_url.netloc.decode(), type(fault).__name__
                error = ApiError("unreachable", f"The service at {host} did not answer ({kind}).")
                again = repeatable or isinstance(fault, NEVER_SENT)
            else:
                if answer.is_success:
                    return answer
                error, status = _refusal(answer), answer.status_code
                again = status in TURNED_AWAY or (repeatable and status in LOST_ON_THE_WAY)
                if (asked := answer.headers.get("Retry-After", "")).isdecimal():
                    pause = min(int(asked), 60)
            attempt += 1
            if not again or attempt > self.retries or error.code in STILL_WRITING:
                raise error
            time.sleep(pause)

    def _once(
        self,
        method: str,
        route: str,
        file: Path | None = None,
        into: Path | None = None,
        **request: Any,
    ) -> httpx.Response:
        if file:
            with file.open("rb") as content:
                return self.http.request(method, route, content=content, **request)
        with self.http.stream(method, route, **request) as answer:
            if into and answer.is_success:
                with into.open("wb") as saved:
                    saved.writelines(answer.iter_bytes())
            else:
                answer.read()
        return answer


def _refusal(answer: httpx.Response) -> ApiError:
    try:
        failure = Failure.model_validate(answer.json())
    except ValueError:
        detail = (
            f"The answer was HTTP {answer.status_code}, and not Synthgate's. Check the address."
        )
        failure = Failure(code="bad_answer", detail=detail)
    if answer.status_code == 500 and (request_id := answer.headers.get("X-Request-ID")):
        failure = failure.model_copy(update={"detail": f"{failure.detail} It is {request_id}."})
    return failure.as_error(answer.status_code)
