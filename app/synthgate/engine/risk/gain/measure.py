"""Privacy gain: the shadow-model game, played for outliers and for people picked at random."""

from collections.abc import Callable
from functools import partial
from math import hypot
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from synthgate.engine.estimate import Estimate
from synthgate.engine.learn.binning import Binning
from synthgate.engine.policy import Policy
from synthgate.engine.progress import Progress, silent
from synthgate.engine.risk.classes import Cohort, varying
from synthgate.engine.risk.gain.features import Reader
from synthgate.engine.risk.gain.findings import PrivacyGain, PrivacyGainSettings, TargetGain
from synthgate.engine.risk.gain.shadow import play
from synthgate.engine.risk.intervals import Bounds
from synthgate.engine.study import Study
from synthgate.engine.tables.table import Table

Synthesise = Callable[[Table, int, np.random.Generator], Table]
"""Fit on these real rows, and give this many rows as the job would release them."""

Kind = Literal["outlier", "random"]
FEWEST_PEOPLE = 100
SCALE = "A gain of 0 is full exposure and 0.25 a coin flip. The value is 1 - 4 x the lower gain."


def privacy_gain(
    study: Study,
    policy: Policy,
    settings: PrivacyGainSettings,
    synthesise: Synthesise,
    progress: Progress = silent,
) -> PrivacyGain:
    cohort, rng = Cohort(0, study.training_people), study.rng("privacy gain")
    seen = study.coarsen(study.training)
    seen = seen.select(varying(study.compared, seen))
    if cohort.count < FEWEST_PEOPLE or not seen.names:
        needs = f"{FEWEST_PEOPLE} training people and a released column that varies"
        return PrivacyGain.not_applicable(f"Shadow models need {needs}.", settings=settings)
    real = study.training.holding(c for c in study.training if c.name not in study.roles.minted)
    size = min(max(round(settings.rows * cohort.count / real.rows), 2), cohort.count - 1)

    def observe(
        reader: Reader, target: int, member: bool, rng: np.random.Generator
    ) -> NDArray[np.float64]:
        chosen = rng.choice(cohort.count - 1, size, replace=False)
        chosen += chosen >= target
        if member:
            chosen[0] = target
        shadow = real.take(np.isin(cohort.people, chosen, kind="table"))
        # Samples are of one size with or without the target, who may have many rows.
        rows = min(settings.rows, real.rows)
        drawn = synthesise(shadow, rows * settings.samples, rng).select(seen.names)
        starts = range(0, rows * settings.samples, rows)
        return np.array(
            [reader.read(settings.features, drawn.take(slice(s, s + rows))) for s in starts]
        )

    targets, gains = _targets(seen, cohort, settings, rng), []
    accuracies: dict[Kind, list[Bounds]] = {"outlier": [], "random": []}
    for done, (kind, person) in enumerate(targets):
        progress(done / len(targets), "Playing the privacy-gain game")
        rows = np.flatnonzero(cohort.people == person)
        game = partial(observe, Reader.of(seen, seen.take(rows)), person)
        right = play(game, settings.fits, rng, policy.confidence)
        accuracies[kind].append(right)
        gains.append(TargetGain(row=study.row_numbers(rows)[0], kind=kind, gain=_gain(right)))
    means = {kind: _mean(figures) for kind, figures in accuracies.items() if figures}
    advantage = Bounds(*(2 * right - 1 for right in max(means.values())))
    return PrivacyGain(
        **advantage.clipped()._asdict(),
        note=SCALE,
        outliers=_gain(means["outlier"]) if "outlier" in means else None,
        random=_gain(means["random"]) if "random" in means else None,
        targets=tuple(gains),
        settings=settings,
    )


def _targets(
    real: Table, cohort: Cohort, settings: PrivacyGainSettings, rng: np.random.Generator
) -> list[tuple[Kind, int]]:
    """Outliers are the people whose values are the least likely, one column at a time."""
    surprise = np.zeros(real.rows)
    for bins in Binning.fit(real).columns:
        codes = bins.apply(real[bins.name])
        # An ordered column's bins are about equally full, so what is rare is its far ends.
        counts = np.bincount(codes)
        if bins.ordered:
            below = counts[1:].cumsum()
            counts[1:] = np.minimum(below, counts[1:].sum() - below + counts[1:])
        surprise -= np.log(counts[codes])
    outliers = np.argsort(-cohort.per_person(surprise), kind="stable")[: settings.outliers]
    others = np.setdiff1d(np.arange(cohort.count), outliers)
    picked = rng.choice(others, settings.random, replace=False)
    chosen: dict[Kind, NDArray[np.intp]] = {"outlier": outliers, "random": picked}
    return [(kind, person) for kind, people in chosen.items() for person in people.tolist()]


def _mean(figures: list[Bounds]) -> Bounds:
    """Of games that were played independently."""
    value = sum(figure.value for figure in figures)
    below = hypot(*(figure.value - figure.low for figure in figures))
    above = hypot(*(figure.high - figure.value for figure in figures))
    return Bounds(value, value - below, value + above).scaled(1 / len(figures))


def _gain(right: Bounds) -> Estimate:
    return Estimate(value=(1 - right.value) / 2, low=(1 - right.high) / 2, high=(1 - right.low) / 2)
