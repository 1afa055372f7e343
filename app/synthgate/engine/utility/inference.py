"""Whether a regression on the release leads to the same conclusions (Karr et al. 2006)."""

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import qr

from synthgate.engine.learn.features import points
from synthgate.engine.utility.measure import Measure, NotApplicable
from synthgate.engine.utility.prediction import known, outcomes
from synthgate.engine.utility.samples import Sample, Samples

MOST_ROWS = 10_000
MOST_TERMS = 12
ROWS_PER_TERM = 10
Z_95 = 1.959964

Floats = NDArray[np.float64]


class Inference(Measure):
    title: str = "Overlap of regression confidence intervals (higher is better)"
    terms: int | None = None


def measure_inference(samples: Samples) -> Inference:
    """Least squares of the target, or of its commonest class, on its strongest correlates."""
    target, classes = outcomes(samples)
    blank = samples.names.index(target)

    def design(sample: Sample) -> tuple[Floats, Floats]:
        rows = np.flatnonzero(known(sample.table[target]))[:MOST_ROWS]
        codes, outcome = sample.codes[:, rows], sample.table[target].values[rows]
        codes[blank] = 0
        return points(codes, samples.binning), 1.0 * (outcome == classes[0]) if classes else outcome

    features, outcome = design(samples.real)
    terms = _strongest(features, outcome, min(MOST_TERMS, len(outcome) // ROWS_PER_TERM))
    if not len(terms):
        raise NotApplicable("Too few rows, or no column varies with the target.")
    real = confidence_intervals(features[:, terms], outcome)

    def overlap(sample: Sample) -> float:
        features, outcome = design(sample)
        if len(outcome) <= len(terms) + 1:
            return 0.0
        return interval_overlap(real, confidence_intervals(features[:, terms], outcome))

    return Inference(**samples.compare(overlap), terms=len(terms))


def _strongest(features: Floats, outcome: Floats, most: int) -> NDArray[np.intp]:
    """The features most correlated with the outcome, less any that the others determine."""
    centred = features - features.mean(0)
    lengths = np.linalg.norm(centred, axis=0)
    strength = np.abs(centred.T @ outcome) / np.maximum(lengths, 1e-9)
    chosen = np.argsort(-strength.round(9), kind="stable")[:most]
    chosen = chosen[lengths[chosen] > 1e-9]
    if not len(chosen):
        return chosen
    residual = np.abs(np.diag(qr(centred[:, chosen], mode="economic")[1]))
    return chosen[residual > 1e-6 * lengths[chosen]]


def confidence_intervals(features: Floats, outcome: Floats) -> Floats:
    """The lower and upper 95% limits of each slope, with shape (2, features)."""
    centred, outcome = features - features.mean(0), outcome - outcome.mean()
    inverse = np.linalg.pinv(centred.T @ centred, hermitian=True)
    slopes = inverse @ centred.T @ outcome
    variance = ((outcome - centred @ slopes) ** 2).sum() / (len(outcome) - len(slopes) - 1)
    margin = Z_95 * np.sqrt(variance * np.diag(inverse).clip(0))
    return np.array([slopes - margin, slopes + margin])


def interval_overlap(a: Floats, b: Floats) -> float:
    """The length that two intervals share, over each one's own length, averaged."""
    shared = (np.minimum(a[1], b[1]) - np.maximum(a[0], b[0])).clip(0)
    return float(np.mean([shared / np.maximum(high - low, 1e-300) for low, high in (a, b)]))
