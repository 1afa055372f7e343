"""PLINK 1 binary files. As in PLINK's own VCF export, a .bim's first allele is the alternate."""

import numpy as np

from synthgate.engine.genomics import bits
from synthgate.engine.genomics.cohort import UNKNOWN_ALT, UNKNOWN_REF, variant_table
from synthgate.engine.genomics.formats.parsed import NO_CALL, Parsed, from_dosages
from synthgate.engine.genomics.formats.text import fields_of, numbers
from synthgate.engine.tables.source import Limits
from synthgate.errors import InputError

MAGIC = b"\x6c\x1b\x01"
FIELDS = 6
# The four people of each possible byte, as copies of the first allele.
DOSAGES = np.array([2, NO_CALL, 1, 0], np.uint8)[np.arange(256)[:, None] >> np.arange(0, 8, 2) & 3]
CHROMOSOMES = {"23": "X", "24": "Y", "25": "X", "26": "MT"}


def read_plink(bed: bytes, bim: bytes, fam: bytes, limits: Limits) -> Parsed:
    sites, people = fields_of(bim, ".bim file", FIELDS), fields_of(fam, ".fam file", FIELDS)
    limits.check(rows=len(people), cells=len(people) * len(sites))
    width = -(-len(people) // 4)
    if not bed.startswith(MAGIC) or len(bed) != len(MAGIC) + width * len(sites):
        raise InputError(
            "bad_plink",
            f"The .bed file does not hold the {len(people):,} people of the .fam and the "
            f"{len(sites):,} variants of the .bim: it is truncated, of another dataset or not a "
            "PLINK file. Make all three again with `plink --make-bed`.",
        )
    octets = np.frombuffer(bed, np.uint8, offset=len(MAGIC)).reshape(len(sites), width)
    parts = [
        from_dosages(DOSAGES[block].reshape(len(block), -1)[:, : len(people)].T)
        for block in np.split(octets, range(bits.BLOCK, len(sites), bits.BLOCK))
    ]
    alleles, missing = (np.concatenate(part, axis=2) for part in zip(*parts, strict=True))
    chromosome, name, cm, position, alt, ref = list(zip(*sites, strict=True))[:FIELDS]
    variants = variant_table(
        [CHROMOSOMES.get(code, code) for code in chromosome],
        numbers(position, ".bim file", "position"),
        list(name),
        [UNKNOWN_REF if allele in ("0", ".") else allele.upper() for allele in ref],
        [UNKNOWN_ALT if allele in ("0", ".") else allele.upper() for allele in alt],
    )
    if mapped := bool((distances := numbers(cm, ".bim file", "genetic distance")).any()):
        variants["cm"] = distances
    names = [person[1] for person in people]
    if len(set(names)) < len(names):  # numbered within each family
        names = [f"{person[0]}_{person[1]}" for person in people]
    return Parsed("plink", names, variants, alleles, missing, False, mapped)
