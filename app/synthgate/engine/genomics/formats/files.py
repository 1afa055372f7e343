"""Tells a cohort from a table by its first bytes, and opens the files of a zip."""

import csv
import gzip
import io
import zipfile
import zlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any

from synthgate.engine.genomics.formats.matrices import (
    FEWEST_VARIANTS,
    is_call,
    lists_variants,
    names_variants,
    titles,
)
from synthgate.engine.genomics.formats.plink import MAGIC
from synthgate.engine.genomics.formats.text import split
from synthgate.engine.tables.formats.compression import MOST_MEMBERS
from synthgate.engine.tables.source import Source

# Enough for the names of some ten thousand samples, and a line of their calls.
HEAD = 2**18
SHOWN_LINES = 10
GZIP, ZIP = b"\x1f\x8b", b"PK\x03\x04"


@dataclass(frozen=True)
class File:
    name: str
    raw: Callable[[], IO[bytes]]
    archive: zipfile.ZipFile | None = None
    member: zipfile.ZipInfo | None = None

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name.lower().removesuffix(".gz")).suffix

    def open(self) -> Any:
        """Its content, decompressed as it is read."""
        with self.raw() as stream:
            compressed = stream.read(len(GZIP)) == GZIP
        return _Gzip(self.raw()) if compressed else self.raw()


class _Gzip(gzip.GzipFile):
    def __init__(self, stream: IO[bytes]) -> None:
        super().__init__(fileobj=stream, mode="rb")
        self.myfileobj = stream  # type: ignore[assignment]  # closed along with this


def files_of(source: Source) -> list[File]:
    """The source itself, or the members of its zip."""
    data = source.data
    if not isinstance(data, bytes | Path):
        return [File(source.filename, lambda: io.BytesIO(data.to_csv(index=False).encode()))]
    raw: Any = partial(data.open, "rb") if isinstance(data, Path) else partial(io.BytesIO, data)
    with raw() as stream:
        if stream.read(len(ZIP)) != ZIP:
            return [File(source.filename, raw)]
    archive = zipfile.ZipFile(data if isinstance(data, Path) else io.BytesIO(data))
    return [
        File(name, partial(archive.open, member), archive, member)
        for member in archive.infolist()[:MOST_MEMBERS]
        if not member.is_dir() and not (name := PurePosixPath(member.filename).name).startswith(".")
    ]


def holds_cohort(source: Source) -> bool:
    if source.options.kind is not None:
        return source.options.kind != "table"
    if not isinstance(source.data, bytes | Path):
        return names_variants([str(name) for name in source.data.columns])
    # A file that cannot be opened is left to the table reader, which says why.
    damaged = (EOFError, csv.Error, zipfile.BadZipFile, zlib.error)
    with suppress(OSError, RuntimeError, ValueError, *damaged):
        return any(map(format_of, files_of(source)))
    return False


def format_of(file: File) -> str | None:
    with file.open() as stream:
        head = stream.read1(HEAD)
        with suppress(EOFError):  # so that a truncated VCF is still known for one
            head += stream.read(HEAD - len(head))
    if head.startswith(b"BCF\x02"):
        return "bcf"
    if head.startswith(MAGIC) or file.suffix == ".bim":
        return "plink"
    text = head.replace(b"\0", b"").decode("ascii", "ignore").replace('"', "").lstrip()
    if text.startswith(("##fileformat=VCF", "#CHROM\tPOS\t")) or file.suffix == ".vcf":
        return "vcf"
    lines = text.splitlines() or [""]
    lines = lines[titles(lines) :][:SHOWN_LINES]
    rows = [fields for _, fields in split(lines)] or [[]]
    del rows[-1][-1:]  # the head may end within a field
    first, fields = lines[0], rows[0]
    calls = fields[2:]
    # A .hapt line is a tag, a name and alleles, between spaces.
    if file.suffix == ".hapt" or (
        len(calls) >= FEWEST_VARIANTS
        and first.count(" ") >= len(calls)
        and not is_call(fields[1])
        and set(calls) <= {"0", "1"}
    ):
        return "haplotypes"
    return "dosages" if names_variants(fields) or lists_variants(rows[:-1]) else None
