"""Which rows belong to one person, and splits that keep each person whole."""

import numpy as np
from numpy.typing import NDArray

from synthgate.engine.tables.table import Table

HOLDOUT_SHARE = 0.2
# Safe data meets the default bound on copies 97% of the time with this many held out.
HOLDOUT_PEOPLE = 1000


def people(table: Table, person_id: str | None) -> NDArray[np.intp]:
    """Each row's person, numbered from 0 with no gaps. A row with no id is a person of its own."""
    if person_id is None or person_id not in table:
        return np.arange(table.rows)
    column = table[person_id]
    unknown = column.missing
    ids, known = np.unique(column.values[~unknown], return_inverse=True)
    person = np.empty(table.rows, np.intp)
    person[~unknown] = known
    person[unknown] = len(ids) + np.arange(unknown.sum())
    return person


def holders(
    cells: NDArray[np.integer], people: NDArray[np.intp], size: int = 0
) -> NDArray[np.intp]:
    """How many people have a row in each cell. Cells are numbered from 0."""
    count = int(people.max(initial=0)) + 1
    if np.bincount(people).max(initial=0) < 2:
        return np.bincount(cells, minlength=size)
    pairs = np.sort(cells.astype(np.int64) * count + people)
    return np.bincount(pairs[np.diff(pairs, prepend=-1) > 0] // count, minlength=size)


def held_out(person: NDArray[np.intp], rng: np.random.Generator) -> NDArray[np.bool_]:
    """Mark the rows of 20% of the people or 1,000, whichever is more, and of at most half."""
    count = int(person.max(initial=-1)) + 1
    size = min(max(round(count * HOLDOUT_SHARE), HOLDOUT_PEOPLE), count // 2)
    return (rng.permutation(count) < size)[person]
