"""Fits a method directly, without the safeguards of a release."""

import numpy as np
import pyarrow as pa

from synthgate.engine.synthesis.protocol import Training
from synthgate.engine.synthesis.registry import METHODS
from synthgate.engine.tables.table import Column, Style, Table


def fit(method, table, epsilon=None, *, people=None, seed=0, given=None, **options):
    """`given` holds more fields of `Training`."""
    people = np.arange(table.rows) if people is None else people
    training = Training(table, people, np.random.default_rng(seed), epsilon=epsilon, **given or {})
    return METHODS[method].fit(training, METHODS[method].options(**options))


def sample(model, rows=None):
    return model.sample(rows, np.random.default_rng(0))


def numbers(name, values, type="number", **style):
    return Column(name, type, np.asarray(values, float), style=Style(**style))


def words(name, values):
    encoded = pa.array(values, pa.large_string()).dictionary_encode()
    codes = np.asarray(encoded.indices.fill_null(-1))
    return Column(name, "category", codes, encoded.dictionary)


def spelt(column):
    return {None if code < 0 else column.levels[code].as_py() for code in np.unique(column.values)}


def table_of(*columns):
    return Table(columns)


def joint_distance(a, b, names):
    """Total variation between two tables' joint distributions of some category columns."""
    cells = [np.ravel_multi_index([t[n].values for n in names], [8] * len(names)) for t in (a, b)]
    first, second = (np.bincount(cell, minlength=8 ** len(names)) / len(cell) for cell in cells)
    return np.abs(first - second).sum() / 2
