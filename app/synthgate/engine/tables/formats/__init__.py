"""Every supported format, told apart by its first bytes and read into a sheet of cells."""

import gzip
import io
import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

from synthgate.engine.tables.cells import Sheet
from synthgate.engine.tables.formats import delimited, json_lines, packages, typed, workbook
from synthgate.engine.tables.formats.text import as_utf8
from synthgate.engine.tables.source import Limits, ReadOptions, Source
from synthgate.errors import InputError, SynthgateError

# What decompresses to more than this is measured before it is kept.
KEPT_AT_ONCE = 2**26
CHUNK = 2**22
SIGNATURES = {
    "gzip": rb"\x1f\x8b",
    "zip": rb"PK(\x03\x04|\x05\x06)",
    "parquet": rb"PAR1\x15",
    "xls": rb"\xd0\xcf\x11\xe0",
    "sas7bdat": rb"\x00{12}\xc2\xea\x81\x60",
    "xpt": rb"HEADER RECORD\*{7}LIB",
    "sav": rb"\$FL[23]@",
    "por": rb"(?s).{40}ASCII SPSS PORT FILE",
    "dta": rb"<stata_dta>|[\x66-\x73][\x01\x02]\x01",
}


def open_sheet(source: Source, limits: Limits) -> Sheet:
    data = source.data
    if isinstance(data, Path):
        try:
            limits.check(bytes=data.stat().st_size)
            data = data.read_bytes()
        except OSError as error:
            message = f"Cannot open {error.filename}: {error.strerror}."
            raise InputError("unreadable_file", message) from None
    if not isinstance(data, bytes):
        with refusing("DataFrame"):
            return typed.read_frame(data, limits)
    limits.check(bytes=len(data))
    # Twice at most, for a zip of a gzip or of a workbook.
    for _ in range(2):
        if (format := _format(data)) in ("gzip", "zip"):
            with refusing(format):
                data = _unpacked(data, format, source.options, limits)
    with refusing(format := _format(data)):
        return _read(data, format, source, limits)


def _format(data: bytes) -> str:
    format = next((name for name, start in SIGNATURES.items() if re.match(start, data)), "text")
    if format == "zip":
        with refusing(format):
            names = zipfile.ZipFile(io.BytesIO(data)).namelist()
        return "xlsx" if "xl/workbook.xml" in names else format
    return format


def _read(data: bytes, format: str, source: Source, limits: Limits) -> Sheet:
    options = source.options
    if format == "parquet":
        return typed.read_parquet(data, limits)
    if format in ("xlsx", "xls"):
        return workbook.read(data, format, options, limits)
    if format in packages.READERS:
        return packages.read(data, format, options, limits)
    text, encoding = as_utf8(data, options.encoding)
    name = source.filename or (source.data.name if isinstance(source.data, Path) else "")
    named_json = re.search(r"(?i)\.(jsonl?|ndjson)\b", name)
    if (named_json or re.match(rb'\s*(\[\s*)?\{\s*"', text)) and not options.delimiter:
        return json_lines.read(text, encoding, limits)
    return delimited.read(text, encoding, options, limits)


def _unpacked(data: bytes, format: str, options: ReadOptions, limits: Limits) -> bytes:
    opened: Callable[[], Any] = partial(_gunzip, data)
    if format == "zip":
        archive = zipfile.ZipFile(io.BytesIO(data))
        member = _member(archive, options.sheet)
        limits.check(bytes=member.file_size)
        opened = partial(archive.open, member)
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


def _gunzip(data: bytes) -> gzip.GzipFile:
    return gzip.GzipFile(fileobj=io.BytesIO(data))


def _member(archive: zipfile.ZipFile, chosen: str | None) -> zipfile.ZipInfo:
    files = [
        member
        for member in archive.infolist()
        if not member.is_dir() and not PurePosixPath(member.filename).name.startswith(".")
    ]
    tables = [m for m in files if not re.search(r"(?i)readme|licen[cs]e|\.(pdf|md)$", m.filename)]
    found = [member for member in files if member.filename == chosen] or tables
    if len(found) != 1:
        names = ", ".join(repr(member.filename[:80]) for member in found[:10])
        raise InputError(
            "not_one_table",
            f"The zip archive holds {len(found)} files that could be the table ({names}). "
            "Send one table, or name it with `sheet`.",
        )
    return found[0]


@contextmanager
def refusing(format: str) -> Iterator[None]:
    """Replace a library's error, which may quote a cell, with one of ours."""
    try:
        yield
    except (SynthgateError, MemoryError):
        raise
    except BaseException as error:
        if not isinstance(error, Exception) and type(error).__name__ != "PanicException":  # Rust's
            raise
        raise InputError(
            "unreadable_file",
            f"The {format} data cannot be read: it is damaged, cut short, protected by a "
            "password or of an unsupported kind. Export it again.",
        ) from None
