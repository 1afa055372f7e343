"""VCF and BCF. Only positions, alleles and the GT field are read."""

import ctypes
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np
from numba import njit

from synthgate.engine.genomics import bits
from synthgate.engine.genomics.bits import Flags
from synthgate.engine.genomics.cohort import variant_table
from synthgate.engine.genomics.formats.parsed import NO_ALTERNATE, NO_CALL, Parsed, no_variants
from synthgate.engine.tables.source import Limits
from synthgate.errors import InputError

FIXED_FIELDS = 9
CLOSE_ON_EXEC = 1
BGZF_END = bytes.fromhex("1f8b08040000000000ff0600424302001b0003000000000000000000")
TAB, COLON, DOT, SLASH, BAR, ZERO = b"\t:./|0"
# A file cut within its last call would seem to end in a haploid one.
CUT_CALL = re.compile(rb"[|/][\d.]+\t\d+$")
DIGIT = re.compile(rb"\d")
TOO_MANY = "with too many copies or alleles"
CUT_SHORT = "The file seems to be truncated: copy or export it again."


def read_vcf(lines: Iterable[bytes], limits: Limits, format: str = "vcf") -> Parsed:
    numbered = ((number, line) for number, line in enumerate(lines, 1) if line.strip())
    names = _samples(numbered)
    limits.check(rows=len(names))
    records = _Records(len(names))
    for number, line in numbered:
        if not line.startswith(b"#"):
            if not line.endswith(b"\n") and CUT_CALL.search(line[-20:]):
                raise _malformed(number)
            records.add(line.rstrip(), number)
            if len(records.rows) >= bits.BLOCK:
                limits.check(cells=len(names) * len(records.variants))
                records.flush(bits.BLOCK)
        elif b"\tGT" in line and not line.startswith(b"#CHROM"):
            records.skipped["commented out"] += 1
    return records.parsed(format, names)


def bcf_lines(data: bytes) -> Iterator[bytes]:
    """A BCF file as VCF text."""
    import cyvcf2

    # htslib quotes records in its messages, and takes names for URLs. It gets a nameless file in
    # memory, so that no plain text reaches a disk either.
    cyvcf2.cyvcf2.set_htslib_log_level(0)
    # Conda's Python is built without `os.memfd_create`.
    with os.fdopen(ctypes.CDLL(None).memfd_create(b"cohort", CLOSE_ON_EXEC), "wb") as file:
        file.write(data)
        file.flush()
        reader = cyvcf2.VCF(f"/proc/self/fd/{file.fileno()}")
        try:
            yield from reader.raw_header.encode().splitlines()
            yield from (str(record).encode() for record in reader)
        finally:
            reader.close()


def _samples(numbered: Iterator[tuple[int, bytes]]) -> list[str]:
    number, line = next(((n, text) for n, text in numbered if b"##" not in text[:6]), (None, b""))
    if number is None:
        raise InputError("truncated_vcf", f"The VCF ends within its header. {CUT_SHORT}")
    if b"#CHROM\tPOS\t" not in line[:16]:
        message = f"Line {number} should be the VCF's header: #CHROM, POS and so on, between tabs."
        raise InputError("bad_vcf", message, line=number)
    if not (names := line.rstrip().decode(errors="replace").split("\t")[FIXED_FIELDS:]):
        message = "The VCF lists variants but no samples. Export it with its genotypes."
        raise InputError("no_samples", message, line=number)
    return names


def _malformed(number: int) -> InputError:
    message = f"Line {number} has a genotype that is malformed or cut off. {CUT_SHORT}"
    return InputError("bad_vcf", message, line=number)


class _Records:
    """Collects records, with a row of haplotypes for each alternate allele."""

    def __init__(self, people: int) -> None:
        self.people = people
        self.variants: list[tuple[str, int, str, str, str, int]] = []
        self.rows: list[Flags] = []
        self.packed: list[tuple[bits.Words, bits.Words]] = []
        self.skipped: Counter[str] = Counter()
        self.unphased = self.phased = self.haploid = 0
        self.annotated = False

    def add(self, line: bytes, number: int) -> None:
        fields = line.split(b"\t", FIXED_FIELDS)
        if len(fields) <= FIXED_FIELDS:
            raise self._wrong_length(0, number)
        if not fields[1].isdigit() or len(fields[1]) > 18:
            raise InputError("bad_vcf", f"POS on line {number} is not a position.", line=number)
        self.annotated = self.annotated or fields[8] != b"GT" or bool(DIGIT.search(fields[7]))
        if fields[8].split(b":")[0] != b"GT":
            self.skipped["with no GT field"] += 1
            return
        chromosome, position, name, ref, alt = (f.decode(errors="replace") for f in fields[:5])
        alts, calls = alt.upper().split(","), np.empty(2 * self.people, np.uint8)
        samples, highest, phased, unphased, haploid, polyploid = _parse_calls(
            np.frombuffer(fields[-1], np.uint8), calls
        )
        if samples < 0:
            raise _malformed(number)
        if samples != self.people:
            raise self._wrong_length(samples, number)
        if alt == "." or polyploid or len(alts) >= NO_CALL:
            cause = NO_ALTERNATE if alt == "." and not highest else TOO_MANY
            self.skipped[cause] += 1
            return
        if highest > len(alts):
            message = f"A genotype on line {number} names an allele that ALT does not list."
            raise InputError("bad_vcf", message, line=number)
        self.phased += phased
        self.unphased += unphased
        self.haploid += haploid
        for index, allele in enumerate(alts, 1):
            self.variants.append((chromosome, int(position), name, ref.upper(), allele, number))
            one = calls if len(alts) == 1 else np.where(calls == NO_CALL, calls, calls == index)
            self.rows.append(one)

    def flush(self, count: int) -> None:
        calls = np.ascontiguousarray(np.stack(self.rows[:count]).T)
        self.packed.append((bits.pack(calls == 1), bits.pack(calls == NO_CALL)))
        del self.rows[:count]

    def parsed(self, format: str, names: list[str]) -> Parsed:
        if not self.variants:
            raise no_variants("; ".join(f"{n:,} {cause}" for cause, n in self.skipped.items()))
        if self.rows:
            self.flush(len(self.rows))
        alleles, missing = (
            np.concatenate(parts, axis=1).reshape(self.people, 2, -1)
            for parts in zip(*self.packed, strict=True)
        )
        *fields, record = map(list, zip(*self.variants, strict=True))
        notices = []
        if self.phased and self.unphased:
            notices.append("Only some genotypes are phased, so all were read as unphased.")
        if self.haploid:
            notices.append(f"Read {self.haploid:,} haploid calls as homozygous.")
        variants = variant_table(*fields).assign(record=record)
        return Parsed(
            *(format, names, variants, alleles, missing),
            phased=not self.unphased,
            skipped=self.skipped,
            notices=notices,
            annotated=self.annotated,
        )

    def _wrong_length(self, samples: int, number: int) -> InputError:
        short = samples < self.people
        return InputError(
            "truncated_vcf" if short else "bad_vcf",
            f"Line {number} has {samples:,} genotypes, but the header names {self.people:,} "
            f"samples. {CUT_SHORT if short else 'Export the file again.'}",
            line=number,
        )


@njit(cache=True, nogil=True)
def _parse_calls(text: Flags, calls: Flags) -> tuple[int, int, int, int, int, int]:
    """Fill `calls` with two allele numbers a sample.

    Gives the samples found (-1 if one is malformed), the highest allele, and the counts of phased
    and of unphased heterozygotes, of haploid calls and of those with more than two copies.
    """
    at = samples = highest = phased = unphased = haploid = polyploid = 0
    while at < len(text):
        copies, first, second, separator = 0, 0, 0, 0
        if text[at] == BAR or text[at] == SLASH:  # VCF 4.4 may mark the first allele's phase
            at += 1
        while True:
            start, allele = at, 0
            if at < len(text) and text[at] == DOT:
                allele, at = NO_CALL, at + 1
            else:
                while at < len(text) and ZERO <= text[at] <= ZERO + 9:
                    allele, at = min(10 * allele + text[at] - ZERO, NO_CALL), at + 1
                highest = max(highest, allele)
            if at == start:
                return -1, 0, 0, 0, 0, 0
            first, second, copies = allele if copies == 0 else first, allele, copies + 1
            if at == len(text) or (text[at] != BAR and text[at] != SLASH):
                break
            separator, at = text[at], at + 1
        if at < len(text) and text[at] != TAB and text[at] != COLON:
            return -1, 0, 0, 0, 0, 0
        while at < len(text) and text[at] != TAB:
            at += 1
        if 2 * samples < len(calls):
            calls[2 * samples], calls[2 * samples + 1] = first, second
        if first != second and first != NO_CALL and second != NO_CALL:
            phased += separator == BAR
            unphased += separator == SLASH
        haploid += copies == 1 and first != NO_CALL
        polyploid += copies > 2
        samples, at = samples + 1, at + 1
    return samples, highest, phased, unphased, haploid, polyploid
