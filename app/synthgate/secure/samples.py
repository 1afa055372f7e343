"""From the owner's table to labelled samples, split into training and held-out rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from synthgate.engine.tables.people import people
from synthgate.engine.tables.profile import profile
from synthgate.engine.tables.reading import read_table
from synthgate.engine.tables.source import ReadOptions, Source
from synthgate.engine.tables.table import Column, Table
from synthgate.errors import InputError, LimitError
from synthgate.secure.job import MAX_CELLS, MAX_CLASSES, MAX_ROWS

TEST_SHARE = 0.3
NAMES_SHOWN = 5
# Further inside a table than this many numeric columns, one that looks like an id is a gene.
MARGIN = 10


@dataclass(frozen=True)
class Samples:
    """The labelled rows in shuffled order, those for training first."""

    features: list[str]
    values: NDArray[np.float64]
    classes: list[str]
    labels: NDArray[np.intp]
    rows: NDArray[np.intp]
    """Each sample's place in the table, from 0."""
    training_rows: int
    notices: list[str]


def read(path: Path) -> Table:
    return read_table(Source(path, path.name, ReadOptions()))


def numbers(table: Table, names: Sequence[str]) -> NDArray[np.float64]:
    for name in names:
        if not _is_numeric(_column(table, name)) and not table[name].missing.all():
            raise InputError("not_numeric", f"Column {name!r} must hold numbers.", name)
    return np.column_stack(
        [np.where(table[name].missing, np.nan, table[name].values) for name in names]
    )


def labelled_samples(table: Table, label: str, ignored: Sequence[str], seed: int) -> Samples:
    left_out = {_column(table, name).name for name in (label, *ignored)}
    if table.rows > MAX_ROWS or table.rows * (len(table.names) - len(left_out)) > MAX_CELLS:
        raise LimitError(
            "secure_too_large",
            f"Secret-shared training takes at most {MAX_ROWS:,} rows and {MAX_CELLS:,} cells; "
            f"this table has {table.rows:,} rows and {len(table.names):,} columns.",
        )
    inner = set([column.name for column in table if _is_numeric(column)][MARGIN:-MARGIN])
    found = profile(table.select(n for n in table.names if n not in inner), ReadOptions())
    identifiers = {column.name for column in found.columns if column.role == "identifier"}
    unusable = [
        column.name
        for column in table
        if column.name not in left_out
        and (column.name in identifiers | {found.person_id} or not _is_numeric(column))
    ]
    left_out.update(unusable)
    features = [name for name in table.names if name not in left_out]
    if not features:
        raise InputError("no_features", "The table has no numeric column to learn from.")

    notices = list(table.notices)
    if unusable:
        shown = ", ".join(unusable[:NAMES_SHOWN]) + (", ..." * (len(unusable) > NAMES_SHOWN))
        notices.append(
            f"Columns left out as identifiers or not numeric: {len(unusable)} ({shown})."
        )
    if found.person_id:
        notices.append(f"Rows with the same {found.person_id!r} stay on one side of the split.")
    rows = np.flatnonzero(~table[label].missing)
    if len(rows) < table.rows:
        notices.append(f"Rows left out for having no label: {table.rows - len(rows)}.")
    classes, labels = _classes(table[label], rows)
    person = np.unique(people(table, found.person_id)[rows], return_inverse=True)[1]
    training, test = _split(person, labels, label, np.random.default_rng(seed))
    order = np.concatenate([training, test])
    values = numbers(table, features)[rows[order]]
    return Samples(features, values, classes, labels[order], rows[order], len(training), notices)


def _column(table: Table, name: str) -> Column:
    if name not in table:
        raise InputError("unknown_column", f"The table has no column {name!r}.", name)
    return table[name]


def _is_numeric(column: Column) -> bool:
    return column.type in ("integer", "number")


def _classes(column: Column, rows: NDArray[np.intp]) -> tuple[list[str], NDArray[np.intp]]:
    values, labels = np.unique(column.values[rows], return_inverse=True)
    if not 2 <= len(values) <= MAX_CLASSES:
        raise InputError(
            "bad_label",
            f"A label needs 2 to {MAX_CLASSES} classes, and {column.name!r} has {len(values)}.",
            column.name,
        )
    if column.ordered:
        return [np.format_float_positional(value, trim="-") for value in values], labels
    return column.levels.take(values).to_pylist(), labels


def _split(
    person: NDArray[np.intp], labels: NDArray[np.intp], label: str, rng: np.random.Generator
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Hold out a share of each class, keeping each person's rows on one side."""
    if min(len(set(person[labels == each])) for each in range(labels.max() + 1)) < 2:
        raise InputError(
            "bad_label",
            f"Each class of {label!r} needs two people or more, to train on and to test on.",
            label,
        )
    shuffled = rng.permutation(person.max() + 1)
    first_labels = labels[np.unique(person, return_index=True)[1]]
    held_out = np.zeros(len(shuffled), bool)
    for each in np.unique(first_labels):
        members = shuffled[first_labels[shuffled] == each]
        held_out[members[: round(TEST_SHARE * len(members))]] = True
    if not held_out.any():
        raise InputError("too_few_people", "The table has too few people to hold any out.")
    order = np.argsort(np.argsort(shuffled)[person], kind="stable")
    return order[~held_out[person[order]]], order[held_out[person[order]]]
