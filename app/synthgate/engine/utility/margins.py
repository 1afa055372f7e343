"""How close each column's distribution is to the real one."""

import numpy as np
from scipy.special import rel_entr

from synthgate.engine.frozen import Frozen
from synthgate.engine.learn.cells import SMALL_CELL, Cells
from synthgate.engine.tables.table import Column, ColumnType
from synthgate.engine.utility.measure import Measure
from synthgate.engine.utility.samples import Sample, Samples, total_variation


class Summary(Frozen):
    """One table's column. Dates count days, and datetimes seconds, since 1970."""

    missing: float
    mean: float | None = None
    standard_deviation: float | None = None
    shares: tuple[float, ...]
    """The share of rows under each of the column's `labels`."""


class ColumnMargin(Frozen):
    name: str
    type: ColumnType
    distance: Measure
    """The Kolmogorov-Smirnov distance for an ordered column, otherwise the total variation."""
    hellinger: Measure
    kullback_leibler: Measure
    labels: tuple[str, ...]
    """Groups of values to chart, each with at least ten real people."""
    real: Summary
    release: Summary


class Margins(Measure):
    title: str = "Mean distance between column distributions (lower is better)"
    columns: tuple[ColumnMargin, ...] = ()


def measure_margins(samples: Samples) -> Margins:
    columns = [_column_margin(samples, index) for index in range(len(samples.names))]
    value, holdout = (
        [getattr(column.distance, side) for column in columns] for side in ("value", "holdout")
    )
    return Margins(
        value=np.mean(value),
        holdout=np.mean(holdout) if samples.holdout else None,
        columns=tuple(columns),
    )


def _column_margin(samples: Samples, index: int) -> ColumnMargin:
    name = samples.names[index]
    column, real = samples.real.table[name], samples.real.shares(index)
    cells = Cells.of(column, samples.real.people)

    def distance(other: Sample) -> float:
        if column.ordered:
            return kolmogorov_smirnov(column, other.table[name])
        return total_variation(real, other.shares(index))

    def hellinger(other: Sample) -> float:
        return np.sqrt(((np.sqrt(real) - np.sqrt(other.shares(index))) ** 2).sum() / 2)

    def kullback_leibler(other: Sample) -> float:
        # Half a row in every bin keeps the divergence finite where the other table has none.
        smoothed = other.shares(index) + 0.5 / other.rows
        return rel_entr(real, smoothed / smoothed.sum()).sum()

    return ColumnMargin(
        name=name,
        type=column.type,
        distance=Measure(**samples.compare(distance)),
        hellinger=Measure(**samples.compare(hellinger)),
        kullback_leibler=Measure(**samples.compare(kullback_leibler)),
        labels=cells.labels,
        real=_summary(samples.real, name, cells),
        release=_summary(samples.release, name, cells),
    )


def kolmogorov_smirnov(a: Column, b: Column) -> float:
    """The largest gap between two cumulative distributions, with missing values sorted last."""
    first, second = np.sort(a.values), np.sort(b.values)
    steps = np.union1d(first, second)
    below = [np.searchsorted(side, steps, "right") / len(side) for side in (first, second)]
    return float(np.abs(below[0] - below[1]).max())


def _summary(sample: Sample, name: str, cells: Cells) -> Summary:
    column, moments = sample.table[name], {}
    known = np.isfinite(column.values)
    if column.ordered and len(np.unique(sample.people[known])) >= SMALL_CELL:
        values = column.values[known]
        moments = {"mean": values.mean(), "standard_deviation": values.std()}
    return Summary(
        missing=column.missing.mean(),
        shares=tuple(cells.shares(column)),
        **{key: figure for key, figure in moments.items() if np.isfinite(figure)},
    )
