"""The order in which columns are drawn."""

import numpy as np

from synthgate.engine.synthesis.formulas import MOST_ROWS, regression
from synthgate.engine.tables.table import Column, Table

MANY_LEVELS, BINNED_LEVELS = 30, 255
# A total's parts are sought among this many numbers on each side of it.
NEARBY = 12
MOSTLY = 0.7


def drawing_order(table: Table, target: str | None, rng: np.random.Generator) -> Table:
    """The file's order, which tends to put causes first, with three exceptions.

    A category with many levels comes first, as it is easier to predict from than to predict,
    unless it has more than a predictor's bins can tell apart: then it comes late. The target comes
    last, so that its model sees every other column. A total comes after its parts: a small part
    drawn as the difference of two large numbers would take on both their errors.
    """
    places = {c.name: _place(c, at, len(table.columns)) for at, c in enumerate(table)}
    if target in places:
        places[target] = len(places) + 1
    for total, parts in reversed(_totals(table, rng).items()):
        places[total] = max(places[total], max(places[part] for part in parts) + 1e-3)
    return table.select(sorted(places, key=places.__getitem__))


def _place(column: Column, own: float, late: float) -> float:
    if column.ordered:
        return own
    counts = np.sort(np.bincount(column.values + 1))
    if counts[:-BINNED_LEVELS].sum() > counts.sum() / 10:
        return late
    return -1 if np.count_nonzero(counts) > MANY_LEVELS else own


def _totals(table: Table, rng: np.random.Generator) -> dict[str, list[str]]:
    """The amounts that are mostly an exact sum or difference of others, the widest first."""
    if len(table.columns) > 10 * table.rows:
        return {}
    rows = rng.choice(table.rows, min(table.rows, MOST_ROWS), replace=False)
    numbers = {c.name: c.values[rows] for c in table if c.type in ("integer", "number")}
    names = list(numbers)
    present = {name: values[~np.isnan(values)] for name, values in numbers.items()}
    amounts = [name for name in names if len(np.unique(present[name])) > len(present[name]) / 4]
    totals: dict[str, list[str]] = {}
    for name in sorted(amounts, key=lambda name: -present[name].std()):
        at, own = names.index(name), numbers[name]
        nearby = names[max(at - NEARBY, 0) : at + NEARBY + 1]
        others = {n: numbers[n] for n in nearby if n != name and n not in totals}
        formula = regression(own, others)
        if formula and np.isclose(formula(others), own, 1e-9).sum() > MOSTLY * len(present[name]):
            totals[name] = list(formula.weights)
    return totals
