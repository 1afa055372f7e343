"""Is this synthetic dataset safe to release, and is it still useful?"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from synthgate.errors import InputError, SynthgateError

if TYPE_CHECKING:
    from synthgate.engine.policy import Policy
    from synthgate.engine.result import Result
    from synthgate.engine.tables.source import ReadOptions, Source
    from synthgate.library import Release, assess, save_report, synthesize

__all__ = [
    "InputError",
    "Policy",
    "ReadOptions",
    "Release",
    "Result",
    "Source",
    "SynthgateError",
    "assess",
    "save_report",
    "synthesize",
]


def __getattr__(name: str) -> Any:
    # On first use, so that the command line and the client start without the numerical stack.
    if name in __all__:
        return getattr(import_module("synthgate.library"), name)
    raise AttributeError(f"module 'synthgate' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
