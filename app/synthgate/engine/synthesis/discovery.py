"""Finds the relations that hold in every real row: orders, sums, lookups and bands.

Each is guessed from a few hundred rows, for all columns at once, and then checked on every row.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from synthgate.engine.synthesis.formulas import regression
from synthgate.engine.synthesis.rarity import FEW
from synthgate.engine.synthesis.relations import Bands, Before, Lookup, Relation, Total, comparable
from synthgate.engine.tables.people import holders
from synthgate.engine.tables.table import DATE_TYPES, Column, Table

MOST_COLUMNS = 1000
SAMPLE_ROWS = 2000
PAIRS = 300
# A relation counts if unrelated columns would have broken it this many times.
SURPRISES = 8
MOST_PARTS = 40
MOST_BANDS = 30


def discover(real: Table, people: NDArray[np.intp], rng: np.random.Generator) -> list[Relation]:
    """In the order in which to mend them."""
    if len(real.columns) > MOST_COLUMNS:
        return []
    sample = real.take(rng.choice(real.rows, min(real.rows, SAMPLE_ROWS), replace=False))
    found: list[Relation] = []
    totals: list[Relation] = []
    for types in ({"date"}, {"datetime"}, {"integer", "number"}):
        alike = sample.holding(column for column in sample if column.type in types)
        for upper, lowers in _never_above(alike):
            found += _orders(real, sample, upper, lowers)
            if len(lowers) > 1 and not types & DATE_TYPES:
                totals += _totals(real, sample, upper, lowers)
    return [*found, *totals, *_decisions(real, sample, people)]


def _never_above(sample: Table) -> Iterator[tuple[str, list[str]]]:
    """Each column, with those that are not above it in any row of the sample."""
    values, names = np.array([column.values for column in sample]), np.array(sample.names, object)
    for column in sample:
        likely = np.flatnonzero(~(values[:, :PAIRS] > column.values[:PAIRS]).any(axis=1))
        lowers = names[likely[~(values[likely] > column.values).any(axis=1)]]
        yield column.name, [name for name in lowers if name != column.name]


def _orders(real: Table, sample: Table, upper: str, lowers: list[str]) -> Iterator[Relation]:
    for lower in lowers:
        both = ~(sample[lower].missing | sample[upper].missing)
        low, high = sample[lower].values[both], sample[upper].values[both]
        # Dates need less proof: they are expected to come in order.
        needed = 2 if sample[upper].type in DATE_TYPES else SURPRISES
        if both.sum() < 2 * FEW or (low[1:] > high[:-1]).sum() < needed:
            continue
        if not (real[lower].values > real[upper].values).any():
            gap = np.sort(high - low)[max(FEW, len(low) // 20)]
            finer = len(np.unique(low)) > len(np.unique(high))
            yield Before(lower, upper, float(gap), move_lower=finer)


def _totals(real: Table, sample: Table, total: str, lowers: list[str]) -> Iterator[Relation]:
    place = {name: index for index, name in enumerate(real.names)}
    nearest = sorted(lowers, key=lambda name: abs(place[name] - place[total]))[:MOST_PARTS]
    formula = regression(sample[total].values, {name: sample[name].values for name in nearest})
    if formula and len(formula.weights) > 1 and set(formula.weights.values()) == {1}:
        relation = Total(tuple(sorted(formula.weights, key=place.__getitem__)), total)
        if not relation.broken({column.name: column for column in real}).any():
            yield relation


def _decisions(real: Table, sample: Table, people: NDArray[np.intp]) -> list[Relation]:
    """The columns that another decides, value by value or band by band."""
    values = np.array([comparable(column) for column in sample], np.float64)
    present = np.array([~column.missing for column in sample])
    differing = (values[:, 1:] != values[:, :-1]).mean(axis=1) if sample.rows > 1 else 0
    lookups: list[Lookup] = []
    bands: list[Bands] = []
    for index, key in enumerate(real):
        order = values[index].argsort(kind="stable")
        twins = np.flatnonzero(values[index, order[1:]] == values[index, order[:-1]])
        twins = twins[:: len(twins) // PAIRS + 1]
        agree = (values[:, order[twins]] == values[:, order[twins + 1]]).all(axis=1)
        agree &= differing * len(twins) >= SURPRISES
        agree[index] = False
        found = _lookups(key, [real.columns[place] for place in np.flatnonzero(agree)], people)
        lookups += found
        if key.ordered:
            order = order[present[index, order]]
            order = order[:: len(order) // PAIRS + 1]
            both = present[:, order[1:]] & present[:, order[:-1]]
            changes = (both & (values[:, order[1:]] != values[:, order[:-1]])).sum(axis=1)
            banded = (changes > 0) & (changes < np.minimum(MOST_BANDS, differing * both.sum(1) / 8))
            # A lookup lacks the rare keys, which bands still cover.
            distinct = len(np.unique(values[index]))
            decided = {key.name, *(each.dependent for each in found if len(each.keys) >= distinct)}
            others = (real.columns[place] for place in np.flatnonzero(banded))
            bands += filter(None, (_bands(key, c, people) for c in others if c.name not in decided))
    return [*bands, *sorted(lookups, key=lambda lookup: -len(lookup.keys))]


def _lookups(key: Column, dependents: list[Column], people: NDArray[np.intp]) -> list[Lookup]:
    if not dependents:
        return []
    keys, first, cells = np.unique(comparable(key), return_index=True, return_inverse=True)
    # A rare key's entry would be one person's own values.
    common = holders(cells, people) >= FEW
    return [
        Lookup(key.name, dependent.name, keys[common], dependent.values[first[common]])
        for dependent in dependents
        if common[cells].mean() > 0.5
        and ((own := comparable(dependent))[first][cells] == own).all()
    ]


def _bands(key: Column, dependent: Column, people: NDArray[np.intp]) -> Bands | None:
    both = ~(key.missing | dependent.missing)
    labels, band = np.unique(dependent.values[both], return_inverse=True)
    lowest, highest = np.full(len(labels), np.inf), np.full(len(labels), -np.inf)
    np.minimum.at(lowest, band, key.values[both])
    np.maximum.at(highest, band, key.values[both])
    order = lowest.argsort()
    below, above = highest[order[:-1]], lowest[order[1:]]
    if (below >= above).any() or holders(band, people[both]).min() < FEW:
        return None
    return Bands(key.name, dependent.name, below / 2 + above / 2, labels[order])
