"""The process that does one task, and can be killed at no cost to any other."""

import logging
import os
import resource
import signal
import warnings
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from threading import Lock, Thread
from typing import Any

import structlog

from synthgate.errors import SynthgateError
from synthgate.service.logs import configure_logs
from synthgate.service.problems import Failure
from synthgate.service.settings import Settings
from synthgate.service.storage import Storage

OUT_OF_MEMORY = Failure(
    code="out_of_memory",
    detail="The work needed more memory than it may use. Use fewer rows or columns, or have the "
    "operator raise SYNTHGATE_JOB_MEMORY_MB.",
)
UNFORESEEN = Failure(
    code="internal_error",
    detail="Synthgate met a fault of its own. Its operator can find it in the logs by this id.",
)

log = structlog.get_logger()


def perform(
    work: Callable[..., Any], settings: Settings, labels: dict[str, Any], parent: Connection
) -> None:
    """Send `("progress", (share, stage))` any number of times, then `("end", outcome)`."""
    configure_logs(settings.log_level)
    _seclude(parent)
    structlog.contextvars.bind_contextvars(**labels)
    sending = Lock()

    def progress(share: float, stage: str) -> None:
        with sending:
            parent.send(("progress", (float(share), stage)))

    try:
        outcome = work(Storage(settings), progress)
    except SynthgateError as error:
        outcome = Failure.of(error)
    except MemoryError:
        outcome = OUT_OF_MEMORY
    except Exception:
        log.exception("task met a fault")
        outcome = UNFORESEEN
    with sending:
        parent.send(("end", outcome))
    _end_with(parent)  # so that the parent always finds the process that it started


def _seclude(parent: Connection) -> None:
    # These reach the whole process group, and it is the parent that decides what they mean.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    # A core dump, a warning or a library's log line could each hold cells in the clear.
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    warnings.showwarning = lambda *_, **__: None
    logging.basicConfig(handlers=[logging.NullHandler()], force=True)
    with suppress(OSError):  # if Linux must kill something for memory, let it be this
        Path("/proc/self/oom_score_adj").write_text("1000")
    Thread(target=_end_with, args=[parent], daemon=True).start()


def _end_with(parent: Connection) -> None:
    parent.poll(None)  # the parent sends nothing, so this returns when it is gone
    os._exit(1)
