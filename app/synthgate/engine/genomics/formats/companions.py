"""What may come in a zip beside the genotypes: a genetic map and population labels."""

import re
from dataclasses import replace
from itertools import zip_longest

import numpy as np
import pandas as pd

from synthgate.engine.genomics.cohort import MORGANS_PER_BASE, Cohort
from synthgate.engine.genomics.formats.text import lines_of, numbers, split
from synthgate.engine.tables.unread import as_line, doubted
from synthgate.errors import InputError

LONGEST_LABEL = 40


def chromosome_key(names: pd.Series) -> pd.Series:
    """The same for `1` and `chr1`."""
    return names.str.upper().str.removeprefix("CHR").replace({"M": "MT", "23": "X"})


def with_map(cohort: Cohort, files: list[bytes]) -> Cohort:
    """Interpolate each chromosome's map; beyond its ends, assume 1 cM a megabase."""
    points = pd.concat(map(_map_points, files)).sort_values("position")
    variants, covered = cohort.variants.copy(), 0
    chromosomes = variants.groupby(chromosome_key(variants["chromosome"])).indices
    for chromosome, sites in chromosomes.items():
        unnamed = (points["chromosome"] == "") & (len(chromosomes) == 1)
        if len(known := points[(points["chromosome"] == chromosome) | unnamed]):
            position = variants["position"].to_numpy()[sites]
            beyond = position - position.clip(known["position"].min(), known["position"].max())
            within = np.interp(position, known["position"], known["cm"].cummax())
            variants.loc[sites, "cm"] = within + beyond * MORGANS_PER_BASE * 100
            covered += len(sites)
    if not covered:
        raise InputError("bad_map", "The genetic map covers none of the cohort's chromosomes.")
    rest = cohort.sites - covered
    notices = [f"The map leaves out {rest:,} variants, which get 1 cM a megabase."] if rest else []
    return replace(cohort, variants=variants, mapped=True).noting(*notices)


def _map_points(data: bytes) -> pd.DataFrame:
    """From a table with a header, as SHAPEIT, Eagle and HapMap have, or from PLINK's .map."""
    rows = [fields for _, fields in split(lines_of(data))]
    header = rows[0] if rows else []
    places = [_column(header, name) for name in ("chr", "pos|^bp", r"^cm$|map|\(cm\)")]
    if places[1] is None and len(header) == 4:
        places = [0, 3, 2]
    else:
        rows = rows[1:]
    chromosome, position, cm = places
    if position is None or cm is None or {len(row) for row in rows} != {len(header)}:
        message = "The genetic map needs the columns `chr`, `pos` and `cM`, filled on every line."
        raise InputError("bad_map", message)
    columns = list(zip(*rows, strict=True))
    points = {
        "chromosome": "" if chromosome is None else chromosome_key(pd.Series(columns[chromosome])),
        "position": numbers(columns[position], "genetic map", "position"),
        "cm": numbers(columns[cm], "genetic map", "distance"),
    }
    return pd.DataFrame(points)


def with_populations(cohort: Cohort, names: list[str], data: bytes) -> Cohort:
    """From a table of sample names and labels: the column named `pop...`, or else the next."""
    rows = [fields for _, fields in split(lines_of(data))]
    # PLINK joins the family's name to the person's when it writes a VCF.
    known = {*names, *(name.partition("_")[2] for name in names)} - {""}
    hits = [len(known.intersection(column)) for column in zip_longest(*rows)]
    key = max(reversed(range(len(hits))), key=hits.__getitem__, default=0)
    column = _column(rows[0] if rows else [], "^pop")
    column = key + 1 if column is None else column
    labels = {row[key]: row[column][:LONGEST_LABEL] for row in rows if len(row) > max(key, column)}
    found = np.array([labels.get(n) or labels.get(n.partition("_")[2], "") for n in names])
    if (unlabelled := int((found == "").sum())) == len(names):
        raise InputError(
            "bad_populations",
            "The population labels name none of the samples. Give each sample's name in one "
            "column and its label in a column called `population`.",
        )
    notices = [f"{unlabelled:,} people have no population label."] if unlabelled else []
    strangers = (as_line(row) for row in rows if known.isdisjoint(row))
    unread = cohort.unread + doubted("the population labels of people who are not in it", strangers)
    return replace(cohort, populations=found, unread=unread).noting(*notices)


def _column(header: list[str], pattern: str) -> int | None:
    return next((n for n, name in enumerate(header) if re.search(pattern, name.lower())), None)
