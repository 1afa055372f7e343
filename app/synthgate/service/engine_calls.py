"""Every call that the service makes into the engine."""

from synthgate.engine.datasets import (
    MEDIA_TYPES,
    archive,
    as_source,
    describe,
    formats,
    load,
    plan,
    run,
    write,
)

__all__ = [
    "MEDIA_TYPES",
    "archive",
    "as_source",
    "describe",
    "formats",
    "load",
    "plan",
    "run",
    "write",
]
