"""Mode collapse: the categories and the regions of the real data that a release lacks."""

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.vq import vq

from synthgate.engine.frozen import Frozen
from synthgate.engine.learn.binning import Binning
from synthgate.engine.learn.features import k_means, points
from synthgate.engine.study import Study
from synthgate.engine.tables.table import Table

REGIONS, ROWS_PER_REGION, MOST_ROWS = 50, 50, 10_000
# A mode is lost when a table has under a fifth of the rows that it should have there. Only modes
# due this many rows are judged, as chance alone then loses one in 2,000.
LOST_BELOW, LEAST_EXPECTED = 0.2, 10


class Lost(Frozen):
    """Of the modes large enough to judge, those that a table nearly or wholly lacks."""

    modes: int
    lost: int
    real_share: float
    """The share of real rows that are in a lost mode."""


class ModeCollapse(Frozen):
    """Lower is better. Each figure stands beside what real holdout rows get."""

    categories: Lost
    regions: Lost
    """The regions are k-means clusters of the training rows."""
    holdout_categories: Lost | None = None
    holdout_regions: Lost | None = None
    columns: tuple[str, ...] = ()
    """The columns that lost a category."""


def measure_mode_collapse(study: Study) -> ModeCollapse:
    names = [name for name in study.compared if study.training[name].type != "text"]
    real, rng = study.coarsen(study.training).select(names), study.rng("mode collapse")
    binning = Binning.fit(real, 32)

    def placed(table: Table) -> NDArray[np.float64]:
        return points(binning.apply(table.take(rng.permutation(table.rows)[:MOST_ROWS])), binning)

    centres, real_region = k_means(
        placed(real), int(np.clip(real.rows // ROWS_PER_REGION, 1, REGIONS)), rng
    )

    def levels(table: Table) -> dict[str, tuple[int, int, NDArray[np.bool_]]]:
        return {
            c.name: _lost(c.values + 1, table[c.name].values + 1) for c in real if not c.ordered
        }

    def figures(table: Table) -> tuple[Lost, Lost]:
        found = [(0, 0, np.zeros(real.rows, np.bool_)), *levels(table).values()]
        modes, lost, rows = zip(*found, strict=True)
        regions = _lost(real_region, vq(placed(table), centres)[0])
        return (
            Lost(modes=sum(modes), lost=sum(lost), real_share=np.any(rows, axis=0).mean()),
            Lost(modes=regions[0], lost=regions[1], real_share=regions[2].mean()),
        )

    categories, regions = figures(study.release)
    control = figures(study.coarsen(study.holdout)) if study.holdout else (None, None)
    return ModeCollapse(
        categories=categories,
        regions=regions,
        holdout_categories=control[0],
        holdout_regions=control[1],
        columns=tuple(name for name, (_, lost, _) in levels(study.release).items() if lost),
    )


def _lost(real: NDArray[np.integer], other: NDArray[np.integer]) -> tuple[int, int, NDArray]:
    """From each row's mode: how many were judged, how many lost, and the real rows in those."""
    counts = np.bincount(real)
    expected = counts * len(other) / len(real)
    judged = np.minimum(counts, expected) >= LEAST_EXPECTED
    found = np.bincount(other, minlength=len(counts))[: len(counts)]
    lost = judged & (found < LOST_BELOW * expected)
    return int(judged.sum()), int(lost.sum()), lost[real]
