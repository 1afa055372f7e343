"""Every supported format, told apart by its first bytes and read into a sheet of cells."""

import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from synthgate.engine.tables.cells import Sheet
from synthgate.engine.tables.formats import delimited, json_lines, packages, typed, workbook
from synthgate.engine.tables.formats.compression import (
    STREAMS,
    decompressed,
    unread_members,
    unzipped,
)
from synthgate.engine.tables.formats.signatures import format_of
from synthgate.engine.tables.formats.text import as_utf8
from synthgate.engine.tables.source import Limits, ReadOptions, Source
from synthgate.errors import InputError, SynthgateError

# As in a zip of a gzip.
MOST_WRAPPINGS = 2


def open_sheet(source: Source, limits: Limits) -> Sheet:
    """Each reader imports its library when it is first used."""
    data, name, options = source.data, source.filename, source.options
    if isinstance(data, Path):
        try:
            limits.check(bytes=data.stat().st_size)
            name, data = name or data.name, data.read_bytes()
        except OSError as error:
            message = f"Cannot open {error.filename}: {error.strerror}."
            raise InputError("unreadable_file", message) from None
    if not isinstance(data, bytes):
        with refusing("DataFrame"):
            return typed.read_frame(data, limits)
    limits.check(bytes=len(data))
    zips = []
    for _ in range(MOST_WRAPPINGS + 1):
        with refusing("zip"):
            format = format_of(data)
        with refusing(format):
            if format in STREAMS:
                data = decompressed(data, format, limits)
            elif format == "zip":
                archive = zipfile.ZipFile(io.BytesIO(data))
                data, member = unzipped(archive, options.sheet, limits)
                zips.append((archive, member))
                if (name := member.filename) == options.sheet:
                    options = options.model_copy(update={"sheet": None})
            else:
                sheet = _read(data, format, name, options, limits)
                names, unread = [cells.name for cells in sheet.columns], sheet.unread
                for archive, member in zips:
                    unread += unread_members(archive, [member], names)
                return replace(sheet, unread=unread)
    raise InputError("unreadable_file", "The file is compressed more than twice. Unpack it.")


def _read(data: bytes, format: str, name: str, options: ReadOptions, limits: Limits) -> Sheet:
    if format == "parquet":
        return typed.read_parquet(data, limits)
    if format in ("xlsx", "xls"):
        return workbook.read(data, format, options, limits)
    if format in packages.READERS:
        return packages.read(data, format, options, limits)
    text, encoding = as_utf8(data, options.encoding)
    named_json = re.search(r"(?i)\.(jsonl?|ndjson)\b", name)
    if (
        named_json or re.match(rb'\s*(\[\s*)?\{\s*"|\s*\[\s*\[["\d]', text)
    ) and not options.delimiter:
        return json_lines.read(text, encoding, limits)
    return delimited.read(text, encoding, options, limits)


@contextmanager
def refusing(format: str) -> Iterator[None]:
    """Replace a library's error, which may quote a cell, with one of ours."""
    try:
        yield
    except SynthgateError, MemoryError, ImportError, NameError, AttributeError:
        raise  # already clear, or no fault of the file's
    except BaseException as error:
        if not isinstance(error, Exception) and type(error).__name__ != "PanicException":  # Rust's
            raise
        raise InputError(
            "unreadable_file",
            f"The {format} data cannot be read: it is damaged, cut short, protected by a "
            "password or of an unsupported kind. Export it again.",
        ) from None
