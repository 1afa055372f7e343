"""The groups of people whom the release serves worst."""

import numpy as np
from numpy.typing import NDArray

from synthgate.engine.learn.cells import Cells
from synthgate.engine.utility.measure import Measure, NotApplicable
from synthgate.engine.utility.samples import Sample, Samples

LEAST_PEOPLE = 100
MOST_ROWS = 50_000
MOST_QUASI_IDENTIFIERS = 12
MOST_COLUMNS = 40
SHOWN = 5


class Subgroup(Measure):
    """The mean total variation of the other columns within one group."""

    column: str
    label: str
    people: int


class Subgroups(Measure):
    title: str = "Distance of column distributions in the worst-served group (lower is better)"
    groups: tuple[Subgroup, ...] = ()


def measure_subgroups(samples: Samples) -> Subgroups:
    """Groups are ranked by how far they exceed their own sampling error, or the smallest win."""
    names = [name for name in samples.study.roles.quasi_identifiers if name in samples.names]
    ranked = [pair for name in names[:MOST_QUASI_IDENTIFIERS] for pair in _groups(samples, name)]
    if not ranked:
        raise NotApplicable(f"It needs a quasi-identifier group of {LEAST_PEOPLE} people.")
    worst = tuple(group for _, group in sorted(ranked, key=lambda pair: -pair[0])[:SHOWN])
    return Subgroups(value=worst[0].value, holdout=worst[0].holdout, groups=worst)


def _groups(samples: Samples, name: str) -> list[tuple[float, Subgroup]]:
    others = [index for index, other in enumerate(samples.names) if other != name][:MOST_COLUMNS]
    if not others:
        return []
    real = samples.real.head(MOST_ROWS)
    cells = Cells.of(real.table[name], real.people)
    count = len(cells.labels) + 1

    def conditionals(sample: Sample) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """The other columns' distributions side by side, and the rows, in each cell."""
        sample = sample.head(MOST_ROWS)
        cell = cells.apply(sample.table[name]) + 1
        codes = np.vstack([cell.astype(np.uint8), sample.codes[others]])
        joined = Sample(sample.table, sample.people, codes, np.r_[count, sample.sizes[others]])
        joint = np.hstack([joined.shares(0, 1 + index) for index in range(len(others))])
        rows = np.maximum(np.bincount(cell, minlength=count), 1)[:, None]
        return (joint * sample.rows / rows)[1:], rows[1:]

    def distances(shares: NDArray[np.float64]) -> NDArray[np.float64]:
        """One less the overlap: the total variation, and 1 where a table lacks the group."""
        return 1 - np.minimum(truth, shares).sum(1) / len(others)

    truth, rows = conditionals(real)
    release = distances(conditionals(samples.release)[0])
    holdout = distances(conditionals(samples.holdout)[0]) if samples.holdout else None
    error = np.sqrt(truth * (1 - truth).clip(0) / rows / np.pi).sum(1) / len(others)
    return [
        (
            release[cell] - error[cell],
            Subgroup(
                column=name,
                label=label,
                people=cells.people[cell],
                value=release[cell],
                holdout=None if holdout is None else holdout[cell],
            ),
        )
        for cell, label in enumerate(cells.labels)
        if cells.people[cell] >= LEAST_PEOPLE
    ]
