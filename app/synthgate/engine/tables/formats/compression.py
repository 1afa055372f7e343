"""Compressed files, measured before they are held in memory."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from functools import partial
from pathlib import PurePosixPath
from typing import Any

from synthgate.engine.estimate import listed
from synthgate.engine.tables.formats.signatures import format_of
from synthgate.engine.tables.formats.text import as_utf8
from synthgate.engine.tables.source import Limits
from synthgate.engine.tables.unread import MOST_CHARACTERS, doubted
from synthgate.errors import InputError

STREAMS: dict[str, Callable[..., Any]] = {"gzip": gzip.open, "bzip2": bz2.open, "xz": lzma.open}
# What decompresses to more than this is measured before it is kept.
KEPT_AT_ONCE = 2**26
CHUNK = 2**22
# No more of a zip's members are looked into.
MOST_MEMBERS = 200
# What macOS, Windows, Office and tabix leave beside a file. It is binary, and holds nobody's data.
LITTER = re.compile(r"(^|/)(\._[^/]*|~\$[^/]*|\.DS_Store|Thumbs\.db)$|\.(tbi|csi)$")


def decompressed(data: bytes, format: str, limits: Limits) -> bytes:
    return _measured(lambda: STREAMS[format](io.BytesIO(data)), limits)


def unzipped(
    archive: zipfile.ZipFile, chosen: str | None, limits: Limits
) -> tuple[bytes, zipfile.ZipInfo]:
    """The content of the member of that name or else of the only table, and that member."""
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
    return _measured(partial(archive.open, found[0]), limits), found[0]


def unread_members(
    archive: zipfile.ZipFile, read: Collection[zipfile.ZipInfo], names: Iterable[str] = ()
) -> tuple[str, ...]:
    """The members besides those that were read, as one place, if they could hold rows."""
    others = [member for member in archive.infolist() if member.file_size and member not in read]
    files = [m.filename[:80] for m in sorted(others, key=lambda member: -member.file_size)]
    texts = map(partial(_text, archive), others) if len(others) <= MOST_MEMBERS else [None]
    return doubted(f"the zip's other files ({listed(files)})", texts, names)


def _text(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> str | None:
    # A member that cannot be opened, for whatever cause, is no reason to refuse the table.
    with suppress(Exception), archive.open(member) as stream:
        start = stream.read(MOST_CHARACTERS + 1)
        if LITTER.search(member.filename) and b"\0" in start:
            return ""
        if len(start) <= MOST_CHARACTERS and format_of(start) == "text":
            return as_utf8(start, None)[0].decode()
    return None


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
