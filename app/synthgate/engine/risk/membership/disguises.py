"""Undo the disguises that a recipient could undo: new scales, new labels and constant offsets.

Nothing here knows who is a member, so a wrong guess favours neither side of any test.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from synthgate.engine.risk.classes import Classes, stacked
from synthgate.engine.tables.table import Column, Table

# Distributions are compared on about this many rows.
SAMPLE = 20_000
# A column is realigned when this much of its distribution, beyond chance, lies elsewhere.
MOVED = 0.1
UNKNOWN_LEVELS = 0.005
FEWEST_VOTES = 8
# Numbers with no more values than this are taken for labels.
CODES = 12
PAIRS, PARTNERS, OFFSET_COLUMNS = 200_000, 8, 24


def unmasked(release: Table, real: Sequence[Table]) -> list[Table]:
    """Other readings of the release's rows, to be searched beside it. Mostly there are none."""
    step = sum(table.rows for table in real) // (10 * SAMPLE) + 1
    parts = [table.take(slice(None, None, step)) for table in real]
    known = Table(tuple(stacked(name, parts) for name in release.names))
    readings = (_realigned(release, known), _without_offset(release, known))
    return [reading for reading in readings if reading is not None]


def _realigned(release: Table, real: Table) -> Table | None:
    """The rows that change when each stray column is mapped, by rank, onto the real one."""
    columns, changed = [], np.zeros(release.rows, bool)
    for column in release:
        values = (_rescaled if column.ordered else _relabelled)(column, real[column.name])
        if values is not None:
            changed |= (values != column.values) & ~column.missing
        columns.append(column if values is None else column.holding(values))
    return release.holding(columns).take(changed) if changed.any() else None


def _rescaled(column: Column, real: Column) -> NDArray[Any] | None:
    given, truth = (_sorted_sample(c.values) for c in (column, real))
    if not len(given) or not len(truth):
        return None

    def rank(among: NDArray[Any], values: NDArray[Any]) -> NDArray[np.float64]:
        return (among.searchsorted(values) + among.searchsorted(values, "right")) / 2 / len(among)

    probes = np.concatenate([side[:: len(side) // 100 + 1] for side in (given, truth)])
    chance = 2 / np.sqrt(min(len(given), len(truth)))
    if abs(rank(given, probes) - rank(truth, probes)).max() < MOVED + chance:
        return None
    mapped = np.interp(rank(given, column.values) * len(truth) - 0.5, np.arange(len(truth)), truth)
    return np.where(column.missing, np.nan, mapped)


def _sorted_sample(values: NDArray[np.float64]) -> NDArray[np.float64]:
    some = values[:: len(values) // SAMPLE + 1]
    return np.sort(some[np.isfinite(some)])


def _relabelled(column: Column, real: Column) -> NDArray[Any] | None:
    size = max(column.values.max(), real.values.max()) + 2
    given, truth = (np.bincount(c.values + 1, minlength=size)[1:] for c in (column, real))
    if not given.any() or not truth.any():
        return None
    # Fresh rows bring unknown levels about as often as real rows hold a level alone.
    novel = (truth == 1).sum() / truth.sum()
    chance = np.sqrt(np.count_nonzero(truth) / min(given.sum(), truth.sum()))
    stray = given > 0
    if abs(given / given.sum() - truth / truth.sum()).sum() / 2 < MOVED + chance:
        stray &= truth == 0
        if given[stray].sum() / given.sum() < UNKNOWN_LEVELS + 2 * novel:
            return None
    count = min(stray.sum(), np.count_nonzero(truth))
    label = np.append(np.arange(size - 1), -1)
    old, new = (np.argsort(-counts, kind="stable")[:count] for counts in (given * stray, truth))
    label[old] = new
    return label[column.values]


def _without_offset(release: Table, real: Table) -> Table | None:
    """The release less one set of amounts, if many of its rows are real rows plus just those.

    Pairs of rows that agree on their labels vote with the differences between their numbers.
    """
    amounts = [c for c in real if c.ordered and len(np.unique(c.values[:SAMPLE])) > CODES]
    names = [column.name for column in amounts]
    if not names:
        return None
    some = release.take(slice(None, None, release.rows // (10 * SAMPLE) + 1))
    labels = (stacked(name, (real, some)).values for name in real.names if name not in names)
    kinds = Classes.joint(map(Classes.of_values, labels), real.rows + some.rows)
    real_rows, release_rows = _pairs(kinds.take(slice(real.rows)), kinds.ids[real.rows :])

    def gaps(column: Column, pairs: NDArray[Any] | slice) -> NDArray[np.float64]:
        with np.errstate(invalid="ignore", over="ignore"):
            gap = some[column.name].values[release_rows[pairs]] - column.values[real_rows[pairs]]
        return np.nan_to_num(gap, posinf=0, neginf=0).round(min(column.style.decimals + 2, 9)) + 0.0

    amounts.sort(key=lambda column: column.missing.sum())
    ballots = (Classes.of_values(gaps(c, slice(None))) for c in amounts[:OFFSET_COLUMNS])
    offsets = Classes.joint(ballots, len(real_rows))
    votes = np.append(offsets.sizes(), [0, 0, 0])
    ranked = np.argpartition(-votes, [0, 1, 2])[:3]
    # Plain copies vote for no offset at all, so the runner-up gets a hearing too.
    for place in range(2):
        if votes[ranked[place]] < max(FEWEST_VOTES, 2 * votes[ranked[2]]):
            break
        voters = np.flatnonzero(offsets.ids == ranked[place])
        offset = {column.name: np.median(gaps(column, voters)) for column in amounts}
        if any(offset.values()):
            moved = (
                c.holding(c.values - offset[c.name]) if c.name in offset else c for c in release
            )
            return release.holding(moved)
    return None


def _pairs(real: Classes, release: NDArray[Any]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Release rows, each beside real rows of its class. Small classes come first, and whole."""
    sizes = real.sizes()
    starts, in_order = sizes.cumsum() - sizes, np.argsort(real.ids, kind="stable")
    rows = np.argsort(sizes[release], kind="stable")
    partners = np.minimum(sizes[release[rows]], PARTNERS)
    rows, partners = (part[partners.cumsum() <= PAIRS] for part in (rows, partners))
    nth = np.arange(partners.sum()) - np.repeat(partners.cumsum() - partners, partners)
    rows = np.repeat(rows, partners)
    return in_order[starts[release[rows]] + nth], rows
