"""Genotypes that are the sum of two real haplotypes, whoever's they are.

One haplotype of a gene region often has a close relative by chance. Both of a person's seldom do.
"""

import numpy as np

from synthgate.engine.genomics.bits import Floats
from synthgate.engine.genomics.cohort import Cohort
from synthgate.engine.genomics.privacy.lineup import FLOOR, HAPLOTYPE, SHARED, rows_of
from synthgate.engine.genomics.privacy.nearest import nearest

# The first guess may be a relative of the right haplotype. The turns after it settle on the pair.
TURNS = 3


def pair_scores(real: Cohort, among: Cohort) -> Floats:
    """By real haplotype: how well it and a partner add up to a genotype of `among`.

    Each fits so many times better than any other haplotype would, and the lesser ratio counts.
    Where `among` is the real people, nobody is made up of their own haplotypes.
    """
    haplotypes, own = rows_of(real, HAPLOTYPE), int(among is real)
    some, both = among.genotypes.transpose(1, 0, 2)
    found = nearest(rows_of(among, SHARED, True), rows_of(real, SHARED), own, overlap=True)
    rows, ratios = [], []
    for _ in range(TURNS):
        partner = haplotypes[found.rows]
        conflicts = np.bitwise_count((partner & ~some) | (both & ~partner)).sum(axis=1, dtype=int)
        found = nearest(both | (some & ~partner), haplotypes, own)
        best, second = found.distances.T + conflicts + FLOOR
        rows.append(found.rows)
        ratios.append(second / best)
    scores = np.ones(len(haplotypes))
    np.maximum.at(scores, np.concatenate(rows[-2:]), np.tile(np.minimum(*ratios[-2:]), 2))
    return scores
