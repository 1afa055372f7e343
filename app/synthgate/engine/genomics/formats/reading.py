"""From a source to a cohort and its profile."""

import importlib.util
import io
import re
from collections.abc import Iterator
from dataclasses import replace

from synthgate.engine.genomics.cohort import Cohort
from synthgate.engine.genomics.formats.companions import with_map, with_populations
from synthgate.engine.genomics.formats.files import File, files_of, format_of
from synthgate.engine.genomics.formats.matrices import read_matrix
from synthgate.engine.genomics.formats.parsed import Parsed
from synthgate.engine.genomics.formats.plink import read_plink
from synthgate.engine.genomics.formats.vcf import BGZF_END, CUT_SHORT, bcf_lines, read_vcf
from synthgate.engine.tables.formats import refusing
from synthgate.engine.tables.formats.compression import unread_members
from synthgate.engine.tables.formats.text import as_utf8
from synthgate.engine.tables.profile import CohortProfile, Guesses, Profile
from synthgate.engine.tables.source import DEFAULT_LIMITS, Limits, ReadOptions, Source
from synthgate.errors import InputError

CHUNK = 2**22
MAP = re.compile(r"(?i)\.g?map(\.|$)|genetic.?map")
LABELS = re.compile(r"(?i)pop|label|\.panel$")
# The other files that a format is read from, by their suffixes.
PARTS = {"plink": (".bim", ".fam"), "dosages": (".legend",), "haplotypes": (".legend",)}
UNPLACED = "The file gives no positions, so its variants are taken to lie in order, 1 kb apart."


def read_cohort(source: Source, limits: Limits = DEFAULT_LIMITS) -> Cohort:
    if not importlib.util.find_spec("cyvcf2"):
        message = "Genomic data needs the `genomic` extra: pip install 'synthgate[genomic]'."
        raise InputError("extra_missing", message)
    with refusing("genomic"):
        try:
            return _read(files_of(source), source.options, limits)
        except EOFError:
            raise _truncated() from None


def profile_cohort(cohort: Cohort) -> Profile:
    labels = set() if cohort.populations is None else set(cohort.populations) - {""}
    return Profile(
        rows=cohort.rows,
        columns=(),
        people=cohort.rows,
        guesses=Guesses(format=cohort.format),
        notices=cohort.notices,
        cohort=CohortProfile(
            variants=cohort.sites,
            chromosomes=cohort.variants["chromosome"].nunique() if cohort.placed else 0,
            phased=cohort.phased,
            missing=1 - cohort.called.mean() / (2 * cohort.rows),
            genetic_map=cohort.mapped,
            populations=len(labels),
        ),
    )


def _read(files: list[File], options: ReadOptions, limits: Limits) -> Cohort:
    found = [(file, format) for file in files if (format := format_of(file))]
    if not found and options.kind:
        named = [f for f in files if not (MAP.search(f.name) or LABELS.search(f.name))] or files
        found = [(file, options.kind) for file in named if file.suffix != ".legend"]
    found = [(file, format) for file, format in found if file.suffix != ".bim"] or found
    if len(found) != 1:
        raise InputError(
            "not_one_cohort",
            f"The zip archive holds {len(found)} files of genotypes. Send one; join chromosomes "
            "first with `bcftools concat`.",
        )
    main, format = found[0]
    others = [file for file in files if file is not main]
    parts = {file.suffix: file for file in others if file.suffix in PARTS.get(format, ())}
    parsed = _parse(main, format, parts, options, limits)
    cohort = parsed.cohort()
    if not cohort.placed:
        cohort = cohort.noting(UNPLACED)
    if maps := [file for file in others if MAP.search(file.name)]:
        cohort = with_map(cohort, [_content(file, limits) for file in maps])
    others = [f for f in others if f.suffix not in (".bim", ".fam", ".legend", ".tbi", ".csi")]
    others = [file for file in others if not MAP.search(file.name)]
    if labels := next((file for file in others if LABELS.search(file.name)), None):
        cohort = with_populations(cohort, parsed.names, _content(labels, limits))
    if unused := len(others) - bool(labels):
        cohort = cohort.noting(
            f"{unused} of the zip's files were not read. A genetic map's name must end in .map or "
            ".gmap, and that of population labels must hold `pop`."
        )
    read = [file.member for file in (main, labels, *parts.values(), *maps) if file and file.member]
    unread = unread_members(main.archive, read) if main.archive else ()
    return replace(cohort, unread=cohort.unread + unread)


def _parse(
    main: File, format: str, parts: dict[str, File], options: ReadOptions, limits: Limits
) -> Parsed:
    beside = {suffix: _content(file, limits) for suffix, file in parts.items()}
    if format == "plink":
        if not {".bim", ".fam"} <= beside.keys():
            message = "PLINK data comes as three files. Send the .bed, .bim and .fam in one zip."
            raise InputError("incomplete_plink", message)
        return read_plink(_content(main, limits), beside[".bim"], beside[".fam"], limits)
    if format in ("vcf", "bcf"):
        _require_end(main)
        if format == "bcf":
            return read_vcf(bcf_lines(_content(main, limits)), limits, format)
        with main.open() as stream:
            wide = b"\0" in stream.read(8)  # as a redirection in PowerShell saves it
        text = as_utf8(_content(main, limits), options.encoding)[0] if wide else b""
        return read_vcf(io.BytesIO(text) if wide else _lines(main, limits), limits)
    legend = beside.get(".legend")
    haploid = (options.kind or format) == "haplotypes"
    data = _content(main, limits)
    return read_matrix(
        data, "haplotypes" if haploid else "dosages", limits, options.encoding, legend
    )


def _chunks(file: File, limits: Limits) -> Iterator[bytes]:
    size = 0
    with file.open() as stream:
        while chunk := stream.read(CHUNK):
            limits.check(bytes=(size := size + len(chunk)))
            yield chunk


def _content(file: File, limits: Limits) -> bytes:
    return b"".join(_chunks(file, limits))


def _lines(file: File, limits: Limits) -> Iterator[bytes]:
    """A VCF can be many times the size of its alleles, so it is never held whole."""
    begun: list[bytes] = []
    for chunk in _chunks(file, limits):
        for line in io.BytesIO(chunk):
            begun.append(line)
            if line.endswith(b"\n"):
                yield b"".join(begun)
                begun.clear()
    yield b"".join(begun)


def _require_end(file: File) -> None:
    """BGZF cut between two of its blocks is still valid gzip. Only its end marker is absent."""
    with file.raw() as stream:
        start = stream.read(len(BGZF_END))
        if start[:4] == BGZF_END[:4] and start[12:14] == b"BC":
            stream.seek(-len(BGZF_END), io.SEEK_END)
            if stream.read() != BGZF_END:
                raise _truncated()


def _truncated() -> InputError:
    return InputError("truncated_vcf", f"The compressed data ends too early. {CUT_SHORT}")
