"""What every reader gives, and the checks that they share."""

import re
from collections import Counter
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from synthgate.engine.genomics import bits
from synthgate.engine.genomics.bits import Words
from synthgate.engine.genomics.cohort import UNNAMED, Cohort
from synthgate.errors import InputError

NO_CALL = 255
# What a release may repeat: nothing that could break a VCF line or start a formula.
CHROMOSOME = re.compile(r"\w[\w.:*+|-]{0,99}", re.ASCII)
NAME = re.compile(r"\w[\w.:;/<>-]{0,199}", re.ASCII)
ALLELE = re.compile(r"[A-Z]+|[0-9*]|<[\w:*]+>", re.ASCII)
LAST_POSITION = 2**31 - 1
NO_ALTERNATE = "with no alternate allele"


@dataclass(eq=False)
class Parsed:
    """A file's people and variants, in the file's order."""

    format: str
    names: list[str]
    """Of the samples. They attach population labels, and go further only as hashes."""
    variants: pd.DataFrame
    alleles: Words
    missing: Words
    phased: bool
    mapped: bool = False
    skipped: Counter[str] = field(default_factory=Counter)
    """Variants left out, by cause."""
    notices: list[str] = field(default_factory=list)
    annotated: bool = False
    unread: tuple[str, ...] = ()

    def cohort(self) -> Cohort:
        """With the usable variants, each once, in order along each chromosome."""
        if len(set(self.names)) < len(self.names):
            raise InputError(
                "repeated_sample",
                "Two samples have the same name. Each person must appear once, or a copy of them "
                "could not be told from chance. Remove or rename the repeats.",
            )
        variants, skipped = self.variants, self.skipped.copy()
        name = variants["name"].where(variants["name"].str.fullmatch(NAME.pattern), UNNAMED)
        usable = (
            variants["chromosome"].str.fullmatch(CHROMOSOME.pattern)
            & variants["position"].between(0, LAST_POSITION)
            & variants["ref"].str.fullmatch(ALLELE.pattern)
            & variants["alt"].str.fullmatch(ALLELE.pattern)
        )
        repeated = variants.duplicated(["chromosome", "position", "ref", "alt"]) & usable
        skipped["with an unusable chromosome, position or allele"] = int((~usable).sum())
        skipped["repeating an earlier one"] = int(repeated.sum())
        causes = "; ".join(f"{count:,} {cause}" for cause, count in (+skipped).items())
        kept = np.flatnonzero(usable & ~repeated)
        if not len(kept):
            raise no_variants(causes)
        chromosome = pd.factorize(variants["chromosome"])[0]
        order = kept[np.lexsort((variants["position"].to_numpy()[kept], chromosome[kept]))]
        notices = [f"Skipped {skipped.total():,} variants: {causes}."] if causes else []
        return Cohort(
            variants.assign(name=name),
            self.alleles,
            self.phased,
            self.missing if self.missing.any() else None,
            mapped=self.mapped,
            format=self.format,
            notices=(*notices, *self.notices),
            name_hashes=frozenset(map(hash, self.names)),
            numbered=_numbered(self.names),
            skipped=skipped.total() - skipped[NO_ALTERNATE],
            annotated=self.annotated,
            unread=self.unread,
        ).at(order)


def _numbered(names: list[str]) -> bool:
    """Whether the last numbers in the names count up from 0 or 1, with no gap."""
    numbers = pd.Series(names).str.extract(r"([0-9]{1,15})[^0-9]*$")[0].astype(float).to_numpy()
    return any(np.array_equal(np.sort(numbers), np.arange(len(names)) + n) for n in (0, 1))


def no_variants(causes: str) -> InputError:
    why = f" (skipped: {causes})" if causes else ""
    return InputError("no_variants", f"The file has no usable variant{why}. Check the export.")


def from_dosages(dosages: NDArray[np.uint8]) -> tuple[Words, Words]:
    """Alleles and gaps from counts of the alternate allele, by person and variant."""
    lost = dosages == NO_CALL
    alleles = np.stack([bits.pack(dosages == 2), bits.pack((dosages > 0) & ~lost)], axis=1)
    return alleles, np.stack([bits.pack(lost)] * 2, axis=1)
