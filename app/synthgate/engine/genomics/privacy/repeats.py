"""Samples that are one person over again, as laboratories include for quality control.

Left in, they would fall on both sides of a split, and make a copy look like a chance match.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from synthgate.engine.genomics.cohort import Cohort
from synthgate.engine.genomics.privacy.lineup import FLOOR, GENOTYPE, Lineup, rows_of
from synthgate.engine.genomics.privacy.nearest import nearest
from synthgate.engine.genomics.study import CohortStudy
from synthgate.engine.learn.cells import SMALL_CELL

# One person genotyped twice is this many times nearer than other people come to each other.
SAME_PERSON = 4
CLOSE_SHARE = 0.05


def repeated(cohort: Cohort) -> NDArray[np.bool_]:
    """Which samples repeat an earlier one. Where genomes are often alike by chance, none does."""
    if cohort.rows < SMALL_CELL:
        return np.zeros(cohort.rows, bool)
    rows = rows_of(Lineup(CohortStudy(cohort, cohort)).searched[0], GENOTYPE)
    found = nearest(rows, rows, 1)
    first, second = found.distances.T + FLOOR
    twins = np.flatnonzero(first * SAME_PERSON < np.quantile(second, CLOSE_SHARE))
    links = coo_array((np.ones(len(twins)), (twins, found.rows[twins])), (cohort.rows,) * 2)
    person = connected_components(links, directed=False)[1]
    return np.unique(person, return_index=True)[1][person] != np.arange(cohort.rows)
