"""Measures of the people: how varied they are, and where they lie by ancestry."""

from typing import Any

import numpy as np

from synthgate.engine.genomics import statistics
from synthgate.engine.genomics.bits import Floats
from synthgate.engine.genomics.cohort import Cohort
from synthgate.engine.genomics.findings import (
    Components,
    Curve,
    Grid,
    Population,
    Populations,
)
from synthgate.engine.genomics.statistics import spread
from synthgate.engine.genomics.utility.sides import Sides, as_grid, compared
from synthgate.engine.learn.cells import SMALL_CELL
from synthgate.engine.utility.measure import NotApplicable

STEPS, MAP_STEPS = 20, 16
PAIRED_PEOPLE, SCORED_COMPONENTS, MOST_POPULATIONS = 300, 4, 40
LEVELS = np.linspace(0.005, 0.995, 199)


def heterozygosity(sides: Sides) -> Curve:
    title = "Shift in heterozygosity by person, over its real mean; lower is better"
    return _distribution(title, "Heterozygosity", sides.each(statistics.heterozygosity), SMALL_CELL)


def distance(sides: Sides) -> Curve:
    def distances(cohort: Cohort) -> Floats:
        some = cohort.take(spread(np.arange(cohort.rows), PAIRED_PEOPLE))
        return statistics.pairwise_distances(some)

    title = "Shift in genetic distance between people, over its real mean; lower is better"
    return _distribution(
        title, "Share of alleles that differ", sides.each(distances), 10 * SMALL_CELL
    )


def pca(sides: Sides) -> Components:
    places = [side[:, :SCORED_COMPONENTS] for side in sides.places]
    deviation = np.maximum(places[0].std(axis=0), 1e-9)

    def density(side: Floats) -> Grid:
        cells = ((side[:, :2] / deviation[:2] / 6 + 0.5) * MAP_STEPS).clip(0, MAP_STEPS - 1)
        counts = np.bincount(cells.astype(int) @ [MAP_STEPS, 1], minlength=MAP_STEPS**2)
        return as_grid((counts * (counts >= SMALL_CELL)).reshape(MAP_STEPS, -1) / len(side))

    return Components(
        title="Shift along the first principal components, in deviations; lower is better",
        **compared(places, lambda real, other: _wasserstein(real, other).sum() / deviation.sum()),
        explained=sides.axes.explained[:SCORED_COMPONENTS].round(5).tolist(),
        real=density(places[0]),
        release=density(places[1]),
    )


def populations(sides: Sides) -> Populations:
    real, release = sides.cohorts[:2]
    if real.populations is None:
        raise NotApplicable("The real data has no population labels.")
    names, sizes = np.unique(real.populations[real.populations != ""], return_counts=True)
    shown = min((sizes >= SMALL_CELL).sum(), MOST_POPULATIONS)
    names = names[np.argsort(-sizes, kind="stable")][:shown]
    if not len(names):
        raise NotApplicable(f"No population has {SMALL_CELL} people.")
    centres = np.stack([sides.places[0][real.populations == name].mean(axis=0) for name in names])
    # The real people are placed by the same rule, so that its mistakes cancel.
    nearest = [((centres**2).sum(1) - 2 * side @ centres.T).argmin(axis=1) for side in sides.places]
    shares = [np.bincount(side, minlength=len(names)) / len(side) for side in nearest]
    groups = (
        Population(
            name=str(name),
            real=shares[0][n],
            release=shares[1][n],
            fst=statistics.hudson_fst(real.take(nearest[0] == n), release.take(nearest[1] == n)),
        )
        for n, name in enumerate(names)
        if (nearest[0] == n).sum() >= SMALL_CELL and shares[1][n]
    )
    return Populations(
        title="Total variation between the populations' shares; lower is better",
        **compared(shares, lambda first, second: abs(first - second).sum() / 2),
        groups=tuple(groups),
    )


def _distribution(title: str, label: str, figures: list[Floats], fewest: int) -> Curve:
    """Quantiles, which stop short of the ends so that none is one person's figure."""
    if len(figures[0]) < 3 * fewest or not all(map(len, figures)):
        raise NotApplicable("Too few people to show a distribution.")
    edge = max(fewest / len(figures[0]), 0.02)
    levels = np.linspace(edge, 1 - edge, min(STEPS, len(figures[0]) // fewest))
    real, release = (np.quantile(side, levels).round(4).tolist() for side in figures[:2])
    mean = max(float(figures[0].mean()), 1e-12)
    return Curve(
        title=title,
        **compared(figures, lambda first, second: _wasserstein(first, second) / mean),
        x_label="Quantile",
        y_label=label,
        x=levels.round(3).tolist(),
        real=real,
        release=release,
    )


def _wasserstein(first: Floats, second: Floats) -> Any:
    return abs(np.quantile(first, LEVELS, axis=0) - np.quantile(second, LEVELS, axis=0)).mean(0)
