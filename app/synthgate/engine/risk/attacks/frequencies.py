"""Whether a person's values, alone and in pairs, are commoner in the release than in the world.

The likelihood ratio test of Sankararaman and others (2009), on histograms rather than means. Each
count says very little, but a faithful release holds thousands, and no row need be near the person.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from synthgate.engine.risk.attacks.marginals import reference_half
from synthgate.engine.risk.membership.scene import Scene
from synthgate.engine.risk.search.metrics import Floats, by_frequency
from synthgate.engine.risk.search.values import Values
from synthgate.engine.threads import in_threads

FINE, COARSE = 256, 8
# Rows added to each count, so that the noise of small ones does not drown the rest.
PRIOR = 6.0
# Pairs repeat each other's evidence, so together they get this share of the single values' spread.
PAIRS_WEIGHT = 0.6
MOST_PAIRED, MOST_PAIRED_CELLS = 100, 5e8


def score(scene: Scene) -> Floats:
    half, columns = reference_half(scene), scene.as_released
    released = len(columns[0].release)
    # Each row's table: one half of the real people, the other, or the release.
    source = np.append(half, np.full(released, 2)).astype(np.uint8)
    scale = np.bincount(source, minlength=3).clip(1)
    scale = scale[:2].mean() / scale
    against = 1 - source[scene.rows]

    def ratios(cells: NDArray[np.uint8], within: NDArray[np.uint8]) -> Floats:
        return _ratios(cells, int(cells.max()) + 1, within, source, scale, scene.rows, against)

    whole = np.zeros((1, len(source)), np.uint8)
    single = np.sum(in_threads(lambda c: ratios(_cells(c, FINE), whole), columns), axis=0)
    most = min(MOST_PAIRED, int(np.sqrt(2 * MOST_PAIRED_CELLS / len(source))))
    chosen = scene.study.rng("paired columns").permutation(len(columns))[:most]
    coarse = np.array([_cells(columns[index], COARSE) for index in chosen])
    paired = np.sum(in_threads(lambda at: ratios(coarse[at], coarse[:at]), range(len(coarse))), 0)
    paired -= (len(coarse) - 1) * sum(ratios(cells, whole) for cells in coarse)
    return single + PAIRS_WEIGHT * paired * single.std() / max(paired.std(), 1e-6)


def _cells(column: Values, most: int) -> NDArray[np.uint8]:
    """Each real and then each released row's cell: a range of numbers, or a common level."""
    counts = column.real_counts
    if column.numbers is None:
        cell = by_frequency(column)
    elif column.count <= most:
        cell = np.arange(column.count)
    else:
        # A point mass counts as one cell's worth, which leaves the others for the other values.
        mass = np.minimum(counts[1:], counts[1:].sum() / most)
        cell = np.append(0, 1 + (mass.cumsum() - mass / 2) * (most - 1) // (mass.sum() + 1e-9))
    return cell.clip(max=most - 1).astype(np.uint8).take(np.append(column.real, column.release))


@njit(cache=True, nogil=True)
def _ratios(
    cells: NDArray[np.uint8],
    used: int,
    within: NDArray[np.uint8],
    source: NDArray[np.uint8],
    scale: Floats,
    rows: NDArray[np.intp],
    against: NDArray[np.uint8],
) -> Floats:
    """The log ratio of released to real rows in each target's cell, summed over the ways to split
    the cells further that `within` gives."""
    total, logs = np.zeros(len(rows)), np.empty((FINE, COARSE, 3))
    for other in within:
        logs[:used] = 0
        for row in range(len(cells)):
            logs[cells[row], other[row], source[row]] += 1
        for cell in range(used):
            for part in range(COARSE):
                for table in range(3):
                    logs[cell, part, table] = np.log(logs[cell, part, table] * scale[table] + PRIOR)
        for target, row in enumerate(rows):
            own = logs[cells[row], other[row]]
            total[target] += own[2] - own[against[target]]
    return total
