"""Compressed files, measured before they are held in memory."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
from collections.abc import Callable
from functools import partial
from pathlib import PurePosixPath
from typing import Any

from synthgate.engine.tables.source import Limits
from synthgate.errors import InputError

STREAMS: dict[str, Callable[..., Any]] = {"gzip": gzip.open, "bzip2": bz2.open, "xz": lzma.open}
# What decompresses to more than this is measured before it is kept.
KEPT_AT_ONCE = 2**26
CHUNK = 2**22


def decompressed(data: bytes, format: str, limits: Limits) -> bytes:
    return _measured(lambda: STREAMS[format](io.BytesIO(data)), limits)


def unzipped(data: bytes, chosen: str | None, limits: Limits) -> tuple[bytes, str]:
    """The member of that name or else the only table, and its name."""
    archive = zipfile.ZipFile(io.BytesIO(data))
    files = [
        member
        for member in archive.infolist()
        if member.file_size and not PurePosixPath(member.filename).name.startswith((".", "~$"))
    ]
    tables = [m for m in files if not re.search(r"(?i)readme|licen[cs]e|\.(pdf|md)$", m.filename)]
    found = [member for member in files if member.filename == chosen] or tables
    if not found:
        raise InputError("empty_file", "The zip archive is empty: it holds no table.")
    if len(found) > 1:
        names = ", ".join(repr(member.filename[:80]) for member in found[:10])
        raise InputError(
            "not_one_table",
            f"The zip archive holds {len(found)} files that could be the table ({names}). "
            "Send one table, or name it with `sheet`.",
        )
    limits.check(bytes=found[0].file_size)
    return _measured(partial(archive.open, found[0]), limits), found[0].filename


def _measured(opened: Callable[[], Any], limits: Limits) -> bytes:
    with opened() as stream:
        start = stream.read(min(KEPT_AT_ONCE, limits.bytes + 1))
        size = len(start)
        while size <= limits.bytes and (chunk := stream.read(CHUNK)):
            size += len(chunk)
    limits.check(bytes=size)
    if size == len(start):
        return bytes(start)
    with opened() as stream:
        return bytes(stream.read(size))
