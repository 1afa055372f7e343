"""The data-copying test of Meehan, Chaudhuri and Dasgupta (2020)."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.vq import vq

from synthgate.engine.estimate import Estimate
from synthgate.engine.learn.binning import Binning
from synthgate.engine.learn.discriminator import auc
from synthgate.engine.learn.features import k_means, points
from synthgate.engine.risk.attacks.classifier import some_columns
from synthgate.engine.risk.intervals import area_error
from synthgate.engine.risk.membership.scene import Scene

CELLS, SAMPLE, FEWEST_ROWS = 5, 2_000, 20


class DataCopying(Estimate):
    """C_T, a Z score: far below 0 is copying and far above is underfitting.

    It compares how near the training rows are to release rows and to holdout rows, cell by cell.
    It is a diagnostic with no limit and no bounds, not a risk.
    """

    cells: tuple[float, ...] = ()
    """The Z score of each k-means cell that has enough release rows."""


def z_score(released: NDArray[Any], holdout: NDArray[Any]) -> float:
    """Mann and Whitney's Z, corrected for ties: negative where `released` is the smaller."""
    ties = np.unique(np.concatenate([released, holdout]), return_counts=True)[1]
    untied = 1 - (ties**3 - ties).sum() / (ties.sum() ** 3 - ties.sum())
    error = area_error(len(released), len(holdout)) * untied**0.5
    return float((auc(holdout, released) - 0.5) / error) if error else 0.0


def data_copying(scene: Scene) -> DataCopying:
    if len(scene.real) < 2:
        return DataCopying.not_applicable("The test needs a holdout.")
    rng, metric, trained = scene.study.rng("data copying"), scene.by_size.metric, scene.real[0].rows
    names = some_columns(scene, rng)
    tables = [table.select(names) for table in (*scene.real, scene.study.release)]
    rows = [rng.choice(table.rows, min(table.rows, SAMPLE), replace=False) for table in tables]
    samples = [table.take(some) for table, some in zip(tables, rows, strict=True)]
    binning = Binning.fit(samples[0])
    training, *others = (points(binning.apply(sample), binning) for sample in samples)
    centres = k_means(training, CELLS, rng)[0]
    held_cell, released_cell = (vq(side, centres)[0] for side in others)

    index = metric.index(metric.real[:, :trained])
    held, released = (
        index.nearest(codes, metric.costs).distances[:, 0]
        for codes in (metric.real[:, trained + rows[1]], metric.release[:, rows[2]])
    )
    cells = [(released[released_cell == c], held[held_cell == c]) for c in range(len(centres))]
    cells = [cell for cell in cells if len(cell[0]) > FEWEST_ROWS and len(cell[1])]
    if not cells:
        return DataCopying.not_applicable(f"No cell has more than {FEWEST_ROWS} release rows.")
    scores = [z_score(*cell) for cell in cells]
    value = np.average(scores, weights=[len(cell[1]) for cell in cells])
    return DataCopying(value=value, cells=tuple(scores))
