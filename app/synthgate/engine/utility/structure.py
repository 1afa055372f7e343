"""How well the release keeps the relations between columns."""

import itertools
import math

import numpy as np
from numpy.typing import NDArray

from synthgate.engine.utility.measure import Measure
from synthgate.engine.utility.samples import Sample, Samples, total_variation

MOST_PAIRS = 2000
MOST_TRIPLES = 300
MATRIX_COLUMNS = 40
# A pair of values is impossible when no real row has it though chance would give it this many.
EXPECTED_ROWS = 20


class Associations(Measure):
    title: str = "Mean change in Cramér's V between columns (lower is better)"
    columns: tuple[str, ...] = ()
    real: tuple[tuple[float, ...], ...] = ()
    release: tuple[tuple[float, ...], ...] = ()


class TwoWay(Measure):
    title: str = "Mean total variation of two-way marginals (lower is better)"


class ThreeWay(Measure):
    title: str = "Mean total variation of three-way marginals (lower is better)"


class Impossible(Measure):
    title: str = "Share of rows with a pair of values that real data rules out (lower is better)"


class UnseenValues(Measure):
    title: str = "Share of cells outside the real range or levels (lower is better)"


def measure_two_way(samples: Samples) -> TwoWay:
    return TwoWay(**_marginals(samples, _combinations(samples, 2, MOST_PAIRS)))


def measure_three_way(samples: Samples) -> ThreeWay:
    return ThreeWay(**_marginals(samples, _combinations(samples, 3, MOST_TRIPLES)))


def _combinations(samples: Samples, size: int, most: int) -> list[tuple[int, ...]]:
    """Every set of `size` columns, or `most` at random. A narrower table is its own only set."""
    count = len(samples.names)
    if math.comb(count, size) <= most:
        return list(itertools.combinations(range(count), min(size, count)))
    draws = samples.study.rng("marginals").random((most, count))
    return [tuple(columns) for columns in draws.argsort()[:, :size]]


def _marginals(samples: Samples, combinations: list[tuple[int, ...]]) -> dict[str, float]:
    totals = {sample: 0.0 for sample in (samples.release, samples.holdout) if sample}
    for columns in combinations:
        real = samples.real.shares(*columns)
        for sample in totals:
            totals[sample] += total_variation(real, sample.shares(*columns))
    return samples.compare(lambda sample: totals[sample] / len(combinations))


def measure_associations(samples: Samples) -> Associations:
    """Cramér's V between each two of the first columns."""
    count = min(len(samples.names), MATRIX_COLUMNS)

    def matrix(sample: Sample) -> NDArray[np.float64]:
        values = np.eye(count)
        for i, j in itertools.combinations(range(count), 2):
            values[i, j] = values[j, i] = cramers_v(sample.shares(i, j))
        return values

    matrices = {s: matrix(s) for s in (samples.real, samples.release, samples.holdout) if s}
    real, pairs = matrices[samples.real], max(count * (count - 1), 1)
    return Associations(
        **samples.compare(lambda sample: np.abs(matrices[sample] - real).sum() / pairs),
        columns=tuple(samples.names[:count]),
        real=real.round(3).tolist(),
        release=matrices[samples.release].round(3).tolist(),
    )


def cramers_v(joint: NDArray[np.float64]) -> float:
    rows, columns = joint.sum(1), joint.sum(0)
    freedom = min(np.count_nonzero(rows), np.count_nonzero(columns)) - 1
    expected = np.outer(rows, columns)
    phi_squared = ((joint - expected) ** 2 / np.maximum(expected, 1e-300)).sum()
    return math.sqrt(phi_squared / freedom) if freedom else 0.0


def measure_impossible(samples: Samples) -> Impossible:
    ruled_out = {}
    for pair in _combinations(samples, 2, MOST_PAIRS) if len(samples.names) > 1 else []:
        joint = samples.real.shares(*pair)
        expected = np.outer(joint.sum(1), joint.sum(0)) * samples.real.rows
        if (cells := (joint == 0) & (expected >= EXPECTED_ROWS)).any():
            ruled_out[pair] = cells

    def share(sample: Sample) -> float:
        impossible = np.zeros(sample.rows, np.bool_)
        for (i, j), cells in ruled_out.items():
            if sample.shares(i, j)[cells].any():
                impossible |= cells[sample.codes[i], sample.codes[j]]
        return impossible.mean()

    return Impossible(**samples.compare(share))


def measure_unseen_values(samples: Samples) -> UnseenValues:
    def share(sample: Sample) -> float:
        unseen = 0
        for column in sample.table:
            real, values = samples.study.training[column.name].values, column.values
            if column.ordered:
                outside = (values < np.fmin.reduce(real)) | (values > np.fmax.reduce(real))
            else:
                outside = (values >= 0) & ~np.isin(values, real)
            unseen += int(outside.sum())
        return unseen / sample.codes.size

    return UnseenValues(**samples.compare(share))
