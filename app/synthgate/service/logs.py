"""Logs as one JSON object a line, in which an exception has a type and a place but no message."""

import logging
import sys
import traceback

import structlog
from structlog.typing import EventDict, Processor


def configure_logs(level: str) -> None:
    shared: list[Processor] = [
        structlog.contextvars.merge_contextvars,
        structlog.stdlib.add_log_level,
        structlog.processors.TimeStamper(fmt="iso", key="time"),
        _without_messages,
    ]
    # Through `logging`, which drops a line that it cannot write: a full disk must stop no work.
    ours = logging.Logger("synthgate")
    ours.addHandler(logging.StreamHandler(sys.stderr))
    structlog.configure(
        [*shared, structlog.processors.JSONRenderer()],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=lambda *_: ours,
    )
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(
            processor=structlog.processors.JSONRenderer(), foreign_pre_chain=shared
        )
    )
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)


def _without_messages(_: object, __: str, event: EventDict) -> EventDict:
    """Libraries quote the value that they choked on, which may be somebody's diagnosis."""
    info = event.pop("exc_info", None)
    error = sys.exception() if info is True else info[1] if isinstance(info, tuple) else info
    chain: list[dict[str, object]] = []
    while error and len(chain) < 5:
        frames = traceback.extract_tb(error.__traceback__)[-12:]
        chain.append(
            {
                "type": f"{type(error).__module__}.{type(error).__name__}",
                "at": [f"{frame.filename}:{frame.lineno} {frame.name}" for frame in frames],
            }
        )
        error = error.__cause__ or error.__context__
    return {**event, "exception": chain} if chain else event
