"""Token buckets. They live in one process, so that a request costs the database no write."""

import time
from collections import OrderedDict
from collections.abc import Hashable, Mapping
from threading import Lock

from synthgate.service.problems import Refusal

MOST_BUCKETS = 100_000
"""Past this, the one that has rested longest is forgotten."""


class TooMany(Refusal):
    status = 429
    headers: Mapping[str, str] = {"Retry-After": "5"}


class Throttle:
    def __init__(self, per_minute: float, burst: float) -> None:
        self._rate, self._burst = per_minute / 60, burst
        self._buckets: OrderedDict[Hashable, tuple[float, float, int]] = OrderedDict()
        self._lock = Lock()

    def take(self, key: Hashable) -> int | None:
        """None if it is too soon. Otherwise, how many were turned away since the last."""
        with self._lock:
            tokens, present, missed = self._refilled(key)
            allowed = tokens >= 1
            self._buckets[key] = tokens - allowed, present, 0 if allowed else missed + 1
            self._buckets.move_to_end(key)
            if len(self._buckets) > MOST_BUCKETS:
                self._buckets.popitem(last=False)
            return missed if allowed else None

    def is_empty(self, key: Hashable) -> bool:
        return self._refilled(key)[0] < 1

    def _refilled(self, key: Hashable) -> tuple[float, float, int]:
        present = time.monotonic()
        tokens, then, missed = self._buckets.get(key, (self._burst, present, 0))
        return min(tokens + (present - then) * self._rate, self._burst), present, missed
