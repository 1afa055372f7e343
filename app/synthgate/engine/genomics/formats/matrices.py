"""Matrices as text: haplotypes of 0 or 1, or dosages of 0, 1 or 2 by person or by variant."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import chain
from typing import Literal

import numpy as np
import pandas as pd

from synthgate.engine.genomics import bits
from synthgate.engine.genomics.cohort import UNNAMED, unplaced_variants, variant_table
from synthgate.engine.genomics.formats.parsed import NO_CALL, Parsed, from_dosages
from synthgate.engine.genomics.formats.text import fields_of, lines_of, numbers, split
from synthgate.engine.tables.notation.spellings import GAPS
from synthgate.engine.tables.source import Limits
from synthgate.engine.tables.unread import doubted
from synthgate.errors import InputError

Kind = Literal["dosages", "haplotypes"]

NOT_A_CALL = 254
CALLS: dict[float, int] = {0: 0, 1: 1, 2: 2, -1: NO_CALL, -9: NO_CALL}
# 1:1243896_C_T, chr1:1243896:C:T and the like.
PLACED = re.compile(r"^(\w+?)[:_-](\d{1,10})[:_-]([ACGTN]+)[:_/>-]([ACGTN]+)$")
VARIANT = re.compile(rf"rs\d+(_\w+)?|(chr)?(\d\d?|X|Y|MT?):\d+\S*|{PLACED.pattern}", re.IGNORECASE)
# With fewer variants than this, a matrix is a table unless the caller says otherwise.
FEWEST_VARIANTS = 100
FEWEST_SAMPLES = 10
MOST_TITLES = 10


@lru_cache(1024)
def call_of(field: str) -> int:
    if not field or field.lower() in GAPS:
        return NO_CALL
    with suppress(ValueError):
        return CALLS.get(float(field), NOT_A_CALL)
    return NOT_A_CALL


def is_call(field: str) -> bool:
    return call_of(field) != NOT_A_CALL


def lists_variants(rows: list[list[str]]) -> bool:
    """Under a header of samples, each line is a variant's name and then calls."""
    return len(rows) > 1 and all(
        len(calls) > FEWEST_SAMPLES and VARIANT.fullmatch(name) and all(map(is_call, calls))
        for name, *calls in rows[1:]
    )


def names_variants(header: list[str]) -> bool:
    """Nearly every column is named as only a variant would be."""
    count = sum(VARIANT.fullmatch(name) is not None for name in header)
    return count >= max(FEWEST_VARIANTS, 0.9 * len(header))


def titles(lines: list[str]) -> int:
    """How many lines stand above a header of variants."""
    headers = (
        n
        for n, line in enumerate(lines[:MOST_TITLES])
        if any(names_variants(fields) for _, fields in split([line]))
    )
    return next(headers, 0)


def read_matrix(
    data: bytes, kind: Kind, limits: Limits, encoding: str | None, legend: bytes | None = None
) -> Parsed:
    text = lines_of(data, encoding)
    start = titles(text)
    unread = doubted("the lines above its header", text[:start])
    lines = ((start + number, fields) for number, fields in split(text[start:]))
    if (first := next(lines, None)) is None:
        raise InputError("empty_file", "The file is empty.")
    header = first[1] if sum(map(is_call, first[1])) < len(first[1]) / 2 else None
    labels, calls = _rows(lines if header else chain([first], lines), header, kind, limits)
    while header and not header[-1] and calls.shape[1] > 1:  # a delimiter ended each line
        header, calls = header[:-1], calls[:, :-1]
    sites = calls.shape[1]
    names = header[-sites:] if header else [UNNAMED] * sites
    if header and kind == "dosages" and all(map(VARIANT.fullmatch, labels)):
        labels, names, calls, sites = names, labels, calls.T, len(labels)
    variants = _variants(names)
    if legend is not None:
        variants = _legend(legend, sites)
    if kind == "dosages":
        return Parsed(kind, labels, variants, *from_dosages(calls), phased=False, unread=unread)
    if len(calls) % 2:
        raise InputError(
            "bad_matrix",
            f"The file has {len(calls):,} haplotypes, an odd number: it may be truncated. "
            "Give each person two lines, one after the other.",
        )
    alleles, missing = (bits.pack(calls.reshape(-1, 2, sites) == call) for call in (1, NO_CALL))
    return Parsed(kind, _people(labels), variants, alleles, missing, phased=True, unread=unread)


def _rows(
    lines: Iterator[tuple[int, list[str]]], header: list[str] | None, kind: Kind, limits: Limits
) -> tuple[list[str], np.ndarray]:
    labels: list[str] = []
    rows: list[np.ndarray] = []
    highest = 1 if kind == "haplotypes" else 2
    for number, fields in lines:
        if not rows:
            leading, width = _leading(fields, header), max(len(fields), len(header or ()))
            # The name follows a tag in a .hapt file, and a family in PLINK's export.
            name = int(leading > 1 and (header is None or header[0].upper() == "FID"))
        if len(fields) != width:
            raise InputError(
                "bad_matrix",
                f"Line {number} has {len(fields):,} fields where the first has {width:,}. "
                "The file may be truncated.",
                line=number,
            )
        row = np.frombuffer(bytes(map(call_of, fields[leading:])), np.uint8)
        if len(wrong := np.flatnonzero((row > highest) & (row != NO_CALL))):
            raise InputError(
                "bad_matrix",
                f"Field {leading + wrong[0] + 1:,} of line {number} is not a whole number from 0 "
                f"to {highest}, as {kind} are. Round imputed dosages, leave missing calls empty, "
                "and put other columns before the variants.",
                line=number,
            )
        labels.append((leading and fields[name]) or f"{len(labels)}")
        rows.append(row)
        limits.check(rows=len(rows), cells=len(rows) * len(row))
    if not rows or not len(rows[0]):
        raise InputError("no_variants", "The file has no genotypes. Check the export.")
    return labels, np.stack(rows)


def _leading(fields: list[str], header: list[str] | None) -> int:
    """How many columns come before the variants: names, families, phenotypes."""
    if header is None:
        return next((n for n, field in enumerate(fields[:3]) if is_call(field)), 0)
    unnamed = max(len(fields) - len(header), 0)  # R writes no name over its row names
    named = [n for n, name in enumerate(header[:20]) if VARIANT.fullmatch(name)]
    if named and (named[0] or unnamed):
        return unnamed + named[0]
    text = [n for n, field in enumerate(fields[:20]) if not is_call(field)]
    labelled = re.fullmatch(r"(?i)|.*(id|sample|name|index)", header[0]) is not None
    return max(unnamed, labelled, text[0] + 1 if text else 0)


def _people(labels: list[str]) -> list[str]:
    """A person's name, where both of their haplotypes carry it with a suffix."""
    stems = [re.sub(r"[_.:-][AB012ab]$", "", label) for label in labels]
    if stems[::2] == stems[1::2]:
        return stems[::2]
    if len(set(stems)) == len(stems) / 2:
        message = "A person's two haplotypes are not on adjacent lines. Sort the lines by name."
        raise InputError("bad_matrix", message)
    return [f"{number}" for number in range(len(labels) // 2)]


def _variants(names: list[str]) -> pd.DataFrame:
    parts = pd.Series(names).str.extract(PLACED)
    if parts.isna().any(axis=None):
        return unplaced_variants(names)
    return variant_table(parts[0], parts[1], names, parts[2], parts[3])


def _legend(data: bytes, sites: int) -> pd.DataFrame:
    """IMPUTE's legend: a header, then each variant's name, position and two alleles."""
    rows = fields_of(data, "legend", 4)[1:]
    if len(rows) != sites:
        message = f"The legend lists {len(rows):,} variants, but the matrix has {sites:,}."
        raise InputError("bad_matrix", message)
    name, position, ref, alt = (pd.Series(column) for column in zip(*rows, strict=True))
    chromosome = name.str.extract(r"^((?:chr)?(?:\d\d?|X|Y|MT?)):")[0].fillna("0")
    positions = numbers(position.tolist(), "legend", "position")
    return variant_table(chromosome, positions, name, ref.str.upper(), alt.str.upper())
