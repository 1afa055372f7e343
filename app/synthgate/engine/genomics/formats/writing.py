"""A cohort as VCF, as a DataFrame, or stored. Nothing but variants and alleles is ever written."""

import io
import json
import struct
import zlib
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import pandas as pd
import pyarrow as pa

from synthgate.engine.genomics import bits
from synthgate.engine.genomics.cohort import UNNAMED, Cohort
from synthgate.engine.genomics.formats.vcf import BAR, BGZF_END, DOT, SLASH, TAB, ZERO
from synthgate.errors import SynthgateError

BGZF_BLOCK = 0xFF00
ARCHIVE, VERSION = b"synthgate cohort\n", 1
KEY = b"synthgate"


def sample_names(people: int) -> list[str]:
    return [f"SYN{number:07d}" for number in range(1, people + 1)]


def write_vcf(cohort: Cohort, compressed: bool = False) -> bytes:
    """Compressed, it is BGZF, which tabix and bcftools can index."""
    file = io.BytesIO()
    for text in _vcf(cohort):
        file.writelines(_bgzf(text) if compressed else [text])
    file.write(BGZF_END if compressed else b"")
    return file.getvalue()


def _vcf(cohort: Cohort) -> Iterator[bytes]:
    variants = cohort.variants
    header = [
        "##fileformat=VCFv4.2",
        "##source=Synthgate",
        *(f"##contig=<ID={name}>" for name in variants["chromosome"].unique()),
        '##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">',
        "\t".join(
            ["#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT", *sample_names(cohort.rows)]
        ),
    ]
    yield "".join(f"{line}\n" for line in header).encode()
    by_site, lost = (
        None if words is None else bits.transposed(words.reshape(2 * cohort.rows, -1), cohort.sites)
        for words in (cohort.alleles, cohort.missing)
    )
    assert by_site is not None
    fields = variants[["chromosome", "position", "name", "ref", "alt"]].to_numpy().tolist()
    starts = np.flatnonzero(np.diff(variants["record"].to_numpy(), prepend=-1, append=-1)).tolist()
    line = np.tile(np.array([TAB, 0, BAR if cohort.phased else SLASH, 0], np.uint8), cohort.rows)
    lines = []
    for start, stop in pairwise(starts):
        chromosome, position, name, ref, _ = fields[start]
        alts = ",".join(field[-1] for field in fields[start:stop])
        lines.append(f"{chromosome}\t{position}\t{name}\t{ref}\t{alts}\t.\t.\t.\tGT".encode())
        calls = _calls(bits.unpack(by_site[start:stop], 2 * cohort.rows), cohort.phased)
        gaps = slice(0) if lost is None else bits.unpack(lost[start], 2 * cohort.rows) > 0
        if stop - start < 10:
            line[1::2] = calls + ZERO
            line[1::2][gaps] = DOT
            lines.append(line.tobytes() + b"\n")
        else:
            texts = calls.astype("U3")
            texts[gaps] = "."
            pairs = (f"\t{first}{chr(line[2])}{second}" for first, second in texts.reshape(-1, 2))
            lines.append("".join([*pairs, "\n"]).encode())
        if len(lines) >= bits.BLOCK:
            yield b"".join(lines)
            lines.clear()
    yield b"".join(lines)


def _calls(flags: bits.Flags, phased: bool) -> bits.Flags:
    """Each haplotype's allele number, from a row of flags for each of a record's alternates."""
    if len(flags) == 1 and phased:
        return flags[0]
    numbers = np.arange(1, len(flags) + 1, dtype=np.uint8)[:, None]
    if phased:
        return (flags * numbers).max(axis=0)
    # Unphased, two different alternates may be flagged on the same side. The lower comes first.
    dosages = flags[:, ::2] + flags[:, 1::2]
    from_top = dosages[::-1].cumsum(axis=0)
    return np.stack([(from_top >= n).sum(axis=0, dtype=np.uint8) for n in (2, 1)], axis=1).ravel()


def _bgzf(text: bytes) -> Iterator[bytes]:
    for start in range(0, len(text), BGZF_BLOCK):
        plain = text[start : start + BGZF_BLOCK]
        packed = zlib.compress(plain, 1, wbits=-zlib.MAX_WBITS)
        size, ending = len(packed) + 25, struct.pack("<II", zlib.crc32(plain), len(plain))
        yield BGZF_END[:16] + struct.pack("<H", size) + packed + ending


def dosage_frame(cohort: Cohort) -> pd.DataFrame:
    """Alternate alleles by person and variant; -1 where there was no call."""
    variants = cohort.variants.astype(str)
    names = variants["chromosome"].str.cat(variants[["position", "ref", "alt"]], sep=":")
    if not cohort.placed:
        names = variants["name"].where(variants["name"] != UNNAMED, names)
    dosages = bits.unpack(cohort.alleles, cohort.sites).sum(axis=1, dtype=np.int8)
    if cohort.missing is not None:
        dosages[bits.unpack(cohort.missing, cohort.sites).any(axis=1)] = -1
    return pd.DataFrame(dosages, pd.Index(sample_names(cohort.rows), name="sample"), names.tolist())


def dump_cohort(cohort: Cohort) -> bytes:
    """An Arrow stream with a row for each variant, described by versioned JSON."""
    table = pa.Table.from_pandas(cohort.variants, preserve_index=False)
    for name, words in (("alleles", cohort.alleles), ("missing", cohort.missing)):
        if words is not None:
            by_site = bits.transposed(words.reshape(2 * cohort.rows, -1), cohort.sites)
            column = pa.FixedSizeListArray.from_arrays(by_site.ravel(), by_site.shape[1])
            table = table.append_column(name, column)
    about = {"version": VERSION, "people": cohort.rows, "phased": cohort.phased}
    table = table.replace_schema_metadata({KEY: json.dumps(about)})
    sink, options = pa.BufferOutputStream(), pa.ipc.IpcWriteOptions(compression="zstd")
    with pa.ipc.new_stream(sink, table.schema, options=options) as writer:
        writer.write_table(table)
    return ARCHIVE + bytes(sink.getvalue())


def load_cohort(data: bytes) -> Cohort:
    table = pa.ipc.open_stream(data.removeprefix(ARCHIVE)).read_all()
    about = json.loads(table.schema.metadata[KEY])
    if about["version"] > VERSION:
        message = "This cohort was stored by a later version of Synthgate. Upgrade to open it."
        raise SynthgateError("newer_format", message)
    packed = {}
    for name in {"alleles", "missing"} & set(table.column_names):
        by_site = table[name].combine_chunks().flatten().to_numpy().reshape(len(table), -1)
        packed[name] = bits.transposed(by_site, 2 * about["people"]).reshape(about["people"], 2, -1)
    variants = table.drop_columns(list(packed)).to_pandas()
    return Cohort(variants, packed["alleles"], about["phased"], packed.get("missing"))
