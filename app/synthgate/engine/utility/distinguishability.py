"""Whether boosted trees can tell synthetic rows from real ones."""

from typing import Literal

import numpy as np

from synthgate.engine.learn.discriminator import auc, cross_scores
from synthgate.engine.utility.measure import Measure, NotApplicable
from synthgate.engine.utility.samples import Sample, Samples

MOST_ROWS = 20_000
LEAST_ROWS = 20
# Holdout rows that are this easily told from the training rows cannot stand for them.
SHIFTED_AUC = 0.55


class Distinguishability(Measure):
    title: str = "AUC of telling synthetic rows from real ones (0.5 is best)"
    pmse: Measure | None = None
    """The mean squared gap between a row's propensity and one half (Snoke et al. 2018)."""
    against: Literal["holdout", "training"] | None = None
    """The real rows that the release was set against."""


def measure_distinguishability(samples: Samples) -> Distinguishability:
    """Cross-validated, on equal numbers of rows from each side."""
    real, release, holdout = samples.real, samples.release, samples.holdout
    if min(real.rows, release.rows) < LEAST_ROWS:
        raise NotApplicable(f"It needs at least {LEAST_ROWS} real and synthetic rows.")
    baseline_auc = baseline_pmse = None
    if holdout and holdout.rows >= LEAST_ROWS:
        baseline_auc, baseline_pmse = _tell_apart(samples, real, holdout)
    if holdout and baseline_auc is not None and baseline_auc <= SHIFTED_AUC:
        real = holdout
    value, pmse = _tell_apart(samples, real, release)
    return Distinguishability(
        value=value,
        holdout=baseline_auc,
        pmse=Measure(title="pMSE (lower is better)", value=pmse, holdout=baseline_pmse),
        against="holdout" if real is holdout else "training",
    )


def _tell_apart(samples: Samples, a: Sample, b: Sample) -> tuple[float, float]:
    rows = min(a.rows, b.rows, MOST_ROWS)
    a, b = a.head(rows), b.head(rows)
    scores = cross_scores(a.table, b.table, samples.study.rng("discriminator"), a.people, b.people)
    return auc(*scores), float(np.mean((np.concatenate(scores) - 0.5) ** 2))
