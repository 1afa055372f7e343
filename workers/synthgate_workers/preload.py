"""Imported by the fork server, so that each child starts with its code and kernels in memory.

Forking is safe after the warm-up because it leaves no thread behind that a child would wait for:
the engine joins its own and keeps OpenMP to one, and Arrow and OpenBLAS remake theirs after a fork.
"""

import gc

import structlog

import synthgate.cli  # noqa: F401  (each child imports the parent's main script again)
import synthgate_workers.worker  # noqa: F401
from synthgate.engine.warmup import warm_up
from synthgate.service.logs import configure_logs

configure_logs("info")
try:
    warm_up()
except Exception:
    structlog.get_logger().exception("the warm-up failed, so jobs will start more slowly")
gc.freeze()  # or each child's collector would touch, and so copy, every page
