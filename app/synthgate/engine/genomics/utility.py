"""How well a synthetic cohort keeps what geneticists measure."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from synthgate.engine.genomics import statistics
from synthgate.engine.genomics.bits import Floats, Indices
from synthgate.engine.genomics.cohort import Cohort
from synthgate.engine.genomics.findings import (
    Agreement,
    CohortUtility,
    Components,
    Curve,
    Grid,
    Population,
    Populations,
)
from synthgate.engine.genomics.statistics import Axes, common_sites, minor_frequencies, spread
from synthgate.engine.genomics.study import CohortStudy
from synthgate.engine.learn.cells import SMALL_CELL
from synthgate.engine.utility.measure import Measure, NotApplicable, attempted

STEPS, MAP_STEPS = 20, 16
SPECTRUM = np.array([0, 0.005, 0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.45, 0.501])
LD_RUNS, LD_RUN = 6, 256
PAIRED_PEOPLE, SCORED_COMPONENTS, MOST_POPULATIONS = 300, 4, 40
LEVELS = np.linspace(0.005, 0.995, 199)


@dataclass(frozen=True, eq=False)
class _Sides:
    """The training people, the release and, if there is one, the holdout."""

    cohorts: list[Cohort]

    @cached_property
    def axes(self) -> Axes:
        return Axes.of(self.cohorts[0])

    @cached_property
    def places(self) -> list[Floats]:
        if len(self.axes.explained) < 2:
            raise NotApplicable("Too few people or common variants for principal components.")
        return self.each(self.axes.place)

    @cached_property
    def linked(self) -> Indices:
        """Runs of neighbouring common variants, so that near pairs count as well as far ones."""
        sites = common_sites(self.cohorts[0])
        if len(sites) < 3:
            raise NotApplicable("Too few common variants for linkage disequilibrium.")
        starts = np.linspace(0, max(len(sites) - LD_RUN, 0), LD_RUNS).astype(np.intp)
        return sites[np.unique(np.minimum(starts[:, None] + np.arange(LD_RUN), len(sites) - 1))]

    @cached_property
    def pairs(self) -> tuple[Indices, ...]:
        return np.triu_indices(len(self.linked), 1)

    @cached_property
    def ld(self) -> list[Floats]:
        return self.each(lambda cohort: statistics.r_squared(cohort, self.linked)[self.pairs])

    def each(self, statistic: Callable[[Cohort], Any]) -> list[Any]:
        return [statistic(cohort) for cohort in self.cohorts]


def _gaps(figures: list[Any], gap: Callable[[Any, Any], Any]) -> dict[str, Any]:
    """How far the release is from the training people, and how far the holdout is."""
    gaps = (gap(figures[0], other) for other in figures[1:])
    names = ("value", "holdout")
    return {n: None if g is None else float(g) for n, g in zip(names, gaps, strict=False)}


def _correlation(first: Floats, second: Floats) -> float:
    return float(np.corrcoef(first, second)[0, 1]) if first.std() and second.std() else 0.0


def _wasserstein(first: Floats, second: Floats) -> Any:
    return abs(np.quantile(first, LEVELS, axis=0) - np.quantile(second, LEVELS, axis=0)).mean(0)


def _grid(shares: Floats) -> Grid:
    return tuple(map(tuple, shares.round(7).tolist()))


def _agreement(title: str, label: str, figures: list[Floats]) -> Agreement:
    real, release = figures[:2]
    rows, columns = (np.minimum(f * STEPS, STEPS - 1).astype(np.intp) for f in (real, release))
    counts = np.bincount(rows * STEPS + columns, minlength=STEPS**2).reshape(STEPS, STEPS)
    return Agreement(
        title=title,
        **_gaps(figures, _correlation),
        error=float(np.sqrt(((real - release) ** 2).mean())),
        x_label=f"Real {label}",
        y_label=f"Synthetic {label}",
        grid=_grid(counts / len(real)),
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
        **_gaps(figures, lambda first, second: _wasserstein(first, second) / mean),
        x_label="Quantile",
        y_label=label,
        x=levels.round(3).tolist(),
        real=real,
        release=release,
    )


def _frequencies(sides: _Sides) -> Agreement:
    title = "Correlation of allele frequencies; higher is better"
    return _agreement(title, "allele frequency", sides.each(lambda cohort: cohort.frequencies))


def _major_allele(sides: _Sides) -> Measure:
    gaps = _gaps(sides.each(lambda c: c.frequencies), lambda real, other: abs(real - other).mean())
    return Measure(title="Mean error in the major allele's frequency; lower is better", **gaps)


def _fixed(sides: _Sides) -> Measure:
    varies = sides.each(lambda cohort: minor_frequencies(cohort) > 0)
    gaps = _gaps(varies, lambda real, other: (real & ~other).sum() / max(real.sum(), 1))
    return Measure(title="Share of varying sites that became fixed; lower is better", **gaps)


def _spectrum(sides: _Sides) -> Curve:
    shares = sides.each(lambda c: np.histogram(minor_frequencies(c), SPECTRUM)[0] / c.sites)
    return Curve(
        title="Total variation between site frequency spectra; lower is better",
        **_gaps(shares, lambda real, other: abs(real - other).sum() / 2),
        x_label="Minor allele frequency, from",
        y_label="Share of variants",
        x=SPECTRUM[:-1].tolist(),
        real=shares[0].round(5).tolist(),
        release=shares[1].round(5).tolist(),
    )


def _heterozygosity(sides: _Sides) -> Curve:
    title = "Shift in heterozygosity by person, over its real mean; lower is better"
    return _distribution(title, "Heterozygosity", sides.each(statistics.heterozygosity), SMALL_CELL)


def _fst(sides: _Sides) -> Measure:
    title = "Hudson's F_ST against the real people; nearer 0 is better"
    return Measure(title=title, **_gaps(sides.cohorts, statistics.hudson_fst))


def _distance(sides: _Sides) -> Curve:
    def distances(cohort: Cohort) -> Floats:
        some = cohort.take(spread(np.arange(cohort.rows), PAIRED_PEOPLE))
        return statistics.pairwise_distances(some)

    title = "Shift in genetic distance between people, over its real mean; lower is better"
    return _distribution(
        title, "Share of alleles that differ", sides.each(distances), 10 * SMALL_CELL
    )


def _ld(sides: _Sides) -> Agreement:
    return _agreement("Correlation of pairwise r²; higher is better", "r²", sides.ld)


def _ld_decay(sides: _Sides) -> Curve:
    variants = sides.cohorts[0].variants.iloc[sides.linked]
    chromosome, position = variants["chromosome"].factorize()[0], variants["position"].to_numpy()
    first, second = sides.pairs
    near = np.flatnonzero(chromosome[first] == chromosome[second])
    if not len(near):
        raise NotApplicable("No two common variants lie on one chromosome.")
    step = (2 * np.log10(np.maximum(position[second[near]] - position[first[near]], 10))).astype(
        int
    )
    pairs = np.bincount(step)
    means = [np.bincount(step, ld[near])[pairs > 0] / pairs[pairs > 0] for ld in sides.ld]
    return Curve(
        title="Mean error in r² by distance; lower is better",
        **_gaps(means, lambda real, other: abs(real - other).mean()),
        x_label="Distance in bases (log10)",
        y_label="Mean r²",
        x=(np.flatnonzero(pairs) / 2).tolist(),
        real=means[0].round(5).tolist(),
        release=means[1].round(5).tolist(),
    )


def _pca(sides: _Sides) -> Components:
    places = [side[:, :SCORED_COMPONENTS] for side in sides.places]
    deviation = np.maximum(places[0].std(axis=0), 1e-9)

    def density(side: Floats) -> Grid:
        cells = ((side[:, :2] / deviation[:2] / 6 + 0.5) * MAP_STEPS).clip(0, MAP_STEPS - 1)
        counts = np.bincount(cells.astype(int) @ [MAP_STEPS, 1], minlength=MAP_STEPS**2)
        return _grid((counts * (counts >= SMALL_CELL)).reshape(MAP_STEPS, -1) / len(side))

    return Components(
        title="Shift along the first principal components, in deviations; lower is better",
        **_gaps(places, lambda real, other: _wasserstein(real, other).sum() / deviation.sum()),
        explained=sides.axes.explained[:SCORED_COMPONENTS].round(5).tolist(),
        real=density(places[0]),
        release=density(places[1]),
    )


def _populations(sides: _Sides) -> Populations:
    real, release = sides.cohorts[:2]
    if real.populations is None:
        raise NotApplicable("The real data has no population labels.")
    names, sizes = np.unique(real.populations[real.populations != ""], return_counts=True)
    names = names[np.argsort(-sizes, kind="stable")][: (sizes >= SMALL_CELL).sum()][
        :MOST_POPULATIONS
    ]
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
        **_gaps(shares, lambda first, second: abs(first - second).sum() / 2),
        groups=tuple(groups),
    )


# By field of `CohortUtility`.
MEASURES: dict[str, Callable[[_Sides], Measure]] = {
    "frequencies": _frequencies,
    "major_allele": _major_allele,
    "fixed": _fixed,
    "spectrum": _spectrum,
    "heterozygosity": _heterozygosity,
    "fst": _fst,
    "distance": _distance,
    "ld": _ld,
    "ld_decay": _ld_decay,
    "pca": _pca,
    "populations": _populations,
}
SCORED = ("frequencies", "ld", "pca")


def assess_utility(study: CohortStudy) -> CohortUtility:
    measures = _measure(study, tuple(MEASURES))
    return CohortUtility(score=_score(study, measures), variants_kept=_kept(study), **measures)


def quick_score(study: CohortStudy) -> float:
    return _score(study, _measure(study, SCORED)) or 0.0


def _measure(study: CohortStudy, names: tuple[str, ...]) -> dict[str, Any]:
    sides = _Sides([c for c in (study.training, study.release, study.holdout) if c is not None])
    kinds: Any = {name: CohortUtility.model_fields[name].annotation for name in names}
    return {name: attempted(kinds[name], MEASURES[name], sides) for name in names}


def _kept(study: CohortStudy) -> float:
    return study.release.sites / (study.release.sites + study.absent)


def _score(study: CohortStudy, measures: dict[str, Measure]) -> float | None:
    """Variants kept x the mean of the two correlations and of 1 less the components' shift."""
    if any(measures[name].status == "failed" for name in SCORED):
        return None
    frequencies, ld, shift = (measures[name].value for name in SCORED)
    parts = [f for f in (frequencies, ld, None if shift is None else 1 - shift) if f is not None]
    return _kept(study) * float(np.clip(parts, 0, 1).mean())
