"""Measures of the variants: their frequencies and their linkage."""

import numpy as np

from synthgate.engine.genomics import statistics
from synthgate.engine.genomics.bits import Floats
from synthgate.engine.genomics.findings import (
    Agreement,
    Curve,
)
from synthgate.engine.genomics.statistics import minor_frequencies
from synthgate.engine.genomics.utility.sides import Sides, as_grid, compared
from synthgate.engine.utility.measure import Measure, NotApplicable

STEPS = 20
SPECTRUM = np.array([0, 0.005, 0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.45, 0.501])


def frequencies(sides: Sides) -> Agreement:
    title = "Correlation of allele frequencies; higher is better"
    return _agreement(title, "allele frequency", sides.each(lambda cohort: cohort.frequencies))


def major_allele(sides: Sides) -> Measure:
    gaps = compared(
        sides.each(lambda c: c.frequencies), lambda real, other: abs(real - other).mean()
    )
    return Measure(title="Mean error in the major allele's frequency; lower is better", **gaps)


def fixed(sides: Sides) -> Measure:
    varies = sides.each(lambda cohort: minor_frequencies(cohort) > 0)
    gaps = compared(varies, lambda real, other: (real & ~other).sum() / max(real.sum(), 1))
    return Measure(title="Share of varying sites that became fixed; lower is better", **gaps)


def spectrum(sides: Sides) -> Curve:
    shares = sides.each(lambda c: np.histogram(minor_frequencies(c), SPECTRUM)[0] / c.sites)
    return Curve(
        title="Total variation between site frequency spectra; lower is better",
        **compared(shares, lambda real, other: abs(real - other).sum() / 2),
        x_label="Minor allele frequency, from",
        y_label="Share of variants",
        x=SPECTRUM[:-1].tolist(),
        real=shares[0].round(5).tolist(),
        release=shares[1].round(5).tolist(),
    )


def fst(sides: Sides) -> Measure:
    title = "Hudson's F_ST against the real people; nearer 0 is better"
    return Measure(title=title, **compared(sides.cohorts, statistics.hudson_fst))


def ld(sides: Sides) -> Agreement:
    return _agreement("Correlation of pairwise r²; higher is better", "r²", sides.ld)


def ld_decay(sides: Sides) -> Curve:
    variants = sides.cohorts[0].variants.iloc[sides.linked]
    chromosome, position = variants["chromosome"].factorize()[0], variants["position"].to_numpy()
    first, second = sides.pairs
    near = np.flatnonzero(chromosome[first] == chromosome[second])
    if not len(near):
        raise NotApplicable("No two common variants lie on one chromosome.")
    bases = np.maximum(position[second[near]] - position[first[near]], 10)
    step = (2 * np.log10(bases)).astype(int)
    pairs = np.bincount(step)
    means = [np.bincount(step, r2[near])[pairs > 0] / pairs[pairs > 0] for r2 in sides.ld]
    return Curve(
        title="Mean error in r² by distance; lower is better",
        **compared(means, lambda real, other: abs(real - other).mean()),
        x_label="Distance in bases (log10)",
        y_label="Mean r²",
        x=(np.flatnonzero(pairs) / 2).tolist(),
        real=means[0].round(5).tolist(),
        release=means[1].round(5).tolist(),
    )


def _agreement(title: str, label: str, figures: list[Floats]) -> Agreement:
    real, release = figures[:2]
    rows, columns = (np.minimum(f * STEPS, STEPS - 1).astype(np.intp) for f in (real, release))
    counts = np.bincount(rows * STEPS + columns, minlength=STEPS**2).reshape(STEPS, STEPS)
    return Agreement(
        title=title,
        **compared(figures, _correlation),
        error=float(np.sqrt(((real - release) ** 2).mean())),
        x_label=f"Real {label}",
        y_label=f"Synthetic {label}",
        grid=as_grid(counts / len(real)),
    )


def _correlation(first: Floats, second: Floats) -> float:
    return float(np.corrcoef(first, second)[0, 1]) if first.std() and second.std() else 0.0
