"""What the attacker of the privacy-gain game reads off a synthetic table."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from synthgate.engine.learn.binning import Binning
from synthgate.engine.learn.features import points
from synthgate.engine.tables.table import Table

BINS = 32
MOST_CORRELATED = 40

Features = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Reader:
    """Knows the real data's bins, and the target's rows."""

    binning: Binning
    target: Table

    @classmethod
    def of(cls, real: Table, target: Table) -> Self:
        return cls(Binning.fit(real, BINS), target)

    def read(self, kind: str, sample: Table) -> Features:
        codes = self.binning.apply(sample)
        kinds = KINDS.values() if kind == "all" else [KINDS[kind]]
        return np.concatenate([features(self, sample, codes) for features in kinds])


def _naive(reader: Reader, sample: Table, codes: NDArray[np.uint8]) -> Features:
    """A number's mean, median and variance; how many categories, the commonest and the rarest."""
    features: list[float] = []
    for column in sample:
        values = column.values[np.isfinite(column.values)]
        if not len(values):
            features += [0, 0, 0]
        elif column.ordered:
            features += [values.mean(), np.median(values), values.var()]
        else:
            levels, counts = np.unique(values, return_counts=True)
            features += [len(levels), levels[counts.argmax()], levels[counts.argmin()]]
    return np.array(features, np.float64)


def _histogram(reader: Reader, sample: Table, codes: NDArray[np.uint8]) -> Features:
    columns = zip(codes, reader.binning.counts, strict=True)
    return np.concatenate([np.bincount(bins, minlength=n) for bins, n in columns], dtype=float)


def _correlation(reader: Reader, sample: Table, codes: NDArray[np.uint8]) -> Features:
    flags = points(codes, reader.binning)[:, :MOST_CORRELATED]
    flags = (flags - flags.mean(axis=0)) / np.maximum(flags.std(axis=0), 1e-9)
    return (flags.T @ flags / len(flags))[np.triu_indices(flags.shape[1])]


def _closeness(reader: Reader, sample: Table, codes: NDArray[np.uint8]) -> Features:
    """How near the closest rows come to the target, and how often its exact values appear.

    The paper's features describe the whole table, and miss even a verbatim copy of a typical row.
    """
    target = reader.binning.apply(reader.target)
    agreement = np.sort((codes[:, :, None] == target[:, None, :]).sum(axis=0).max(axis=1))
    exact = np.array([np.isin(c.values, reader.target[c.name].values) for c in sample])
    closest = agreement.take(range(-3, 0), mode="wrap")
    return np.concatenate([closest, [exact.sum(axis=0).max()], exact.sum(axis=1)], dtype=float)


KINDS: dict[str, Callable[[Reader, Table, NDArray[np.uint8]], Features]] = {
    "naive": _naive,
    "histogram": _histogram,
    "correlation": _correlation,
    "closeness": _closeness,
}
