"""Token buckets. They live in one process, so that a request costs the database no write."""

import time
from collections.abc import Hashable, Mapping
from threading import Lock

from synthgate.service.problems import Refusal


class TooMany(Refusal):
    status = 429
    headers: Mapping[str, str] = {"Retry-After": "5"}


class Throttle:
    """Give it only known callers as keys: it forgets none."""

    def __init__(self, per_minute: float, burst: float) -> None:
        self._rate, self._burst = per_minute / 60, burst
        self._buckets: dict[Hashable, tuple[float, float, int]] = {}
        self._lock = Lock()

    def take(self, key: Hashable) -> int | None:
        """None if it is too soon. Otherwise, how many were turned away since the last."""
        with self._lock:
            present = time.monotonic()
            tokens, then, missed = self._buckets.get(key, (self._burst, present, 0))
            tokens = min(tokens + (present - then) * self._rate, self._burst)
            if tokens < 1:
                self._buckets[key] = tokens, present, missed + 1
                return None
            self._buckets[key] = tokens - 1, present, 0
            return missed
