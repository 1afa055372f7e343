"""Every measure of a cohort's utility, and the score."""

from collections.abc import Callable
from typing import Any

import numpy as np

from synthgate.engine.genomics.findings import (
    CohortUtility,
)
from synthgate.engine.genomics.study import CohortStudy
from synthgate.engine.genomics.utility import people, variants
from synthgate.engine.genomics.utility.sides import Sides
from synthgate.engine.utility.measure import Measure, attempted

# By field of `CohortUtility`.
MEASURES: dict[str, Callable[[Sides], Measure]] = {
    "frequencies": variants.frequencies,
    "major_allele": variants.major_allele,
    "fixed": variants.fixed,
    "spectrum": variants.spectrum,
    "heterozygosity": people.heterozygosity,
    "fst": variants.fst,
    "distance": people.distance,
    "ld": variants.ld,
    "ld_decay": variants.ld_decay,
    "pca": people.pca,
    "populations": people.populations,
}
SCORED = ("frequencies", "ld", "pca")


def assess_utility(study: CohortStudy) -> CohortUtility:
    measures = _measure(study, tuple(MEASURES))
    return CohortUtility(score=_score(study, measures), variants_kept=_kept(study), **measures)


def quick_score(study: CohortStudy) -> float:
    return _score(study, _measure(study, SCORED)) or 0.0


def _measure(study: CohortStudy, names: tuple[str, ...]) -> dict[str, Any]:
    sides = Sides([c for c in (study.training, study.release, study.holdout) if c is not None])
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
