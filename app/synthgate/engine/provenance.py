"""What is needed to repeat a job and to tell which evidence it had."""

import hashlib
import platform
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from synthgate.engine.frozen import Frozen
from synthgate.engine.tables.source import Source


class Provenance(Frozen):
    inputs: dict[str, str]
    """The SHA-256 of each input, by its part in the job."""
    seed: int
    method: str | None
    """The synthesis method, or None for a release made elsewhere."""
    settings: dict[str, Any]
    versions: dict[str, str]
    seconds: dict[str, float]
    """By stage. Risk and utility run side by side."""


class Stopwatch:
    def __init__(self) -> None:
        self.seconds: dict[str, float] = {}

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.seconds[name] = round(time.perf_counter() - start, 3)


def digest(source: Source) -> str:
    """Of a file's bytes, or of a DataFrame's names and values."""
    if isinstance(source.data, bytes):
        return hashlib.sha256(source.data).hexdigest()
    if isinstance(source.data, Path):
        with source.data.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    from pandas.util import hash_pandas_object

    rows = hash_pandas_object(source.data, index=False).to_numpy()
    return hashlib.sha256(repr(list(source.data.columns)).encode() + rows.tobytes()).hexdigest()


@cache
def versions() -> dict[str, str]:
    packages = ("synthgate", "numpy", "numba", "scipy", "scikit-learn", "pandas", "pyarrow")
    return {"python": platform.python_version()} | {name: version(name) for name in packages}
