"""Files that the library and the client save for their caller."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from synthgate.errors import InputError, SynthgateError

Location = str | os.PathLike[str]


def format_of(path: Location) -> str:
    name = Path(path).name.lower()
    return "vcf.gz" if name.endswith(".vcf.gz") else Path(name).suffix[1:]


def report_format(path: Location, error: type[SynthgateError] = InputError) -> str:
    if (format := format_of(path)) not in ("html", "pdf"):
        raise error("unknown_format", "A report's path must end in .html or .pdf.")
    return format


@contextmanager
def replacing(path: Location) -> Iterator[Path]:
    """Where to write, so that `path` gets the whole file or stays as it was.

    As in writing over it, a link is followed and a file that was private stays so.
    """
    path = Path(path).resolve()
    partial = path.with_name(f".{path.name}.{uuid.uuid4().hex}")
    try:
        partial.touch(path.stat().st_mode & 0o777 | 0o200 if path.exists() else 0o666)
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
