"""Small typed tables for tests, made without the readers."""

import numpy as np
import pyarrow as pa

from synthgate.engine.tables.table import Column, Style, Table

LEVELS = pa.array([f"level {code}" for code in range(300)], pa.large_string())


def table(**columns):
    """Floats become numbers; integers become codes of one shared vocabulary."""

    def column(name, values):
        values = np.asarray(values)
        if values.dtype.kind == "f":
            return Column(name, "number", values, style=Style(decimals=3))
        return Column(name, "category", values.astype(np.int32), LEVELS)

    return Table(tuple(column(name, values) for name, values in columns.items()))


def related_rows(rows, seed):
    """People whose columns depend on each other; only group 1 is ever `flagged`."""
    rng = np.random.default_rng(seed)
    group, age = rng.integers(0, 4, rows), rng.uniform(20, 80, rows).round()
    income = (age + 10 * group + rng.normal(0, 5, rows)).round(3)
    return table(
        group=group,
        age=age,
        income=income,
        flagged=1 * ((group == 1) & (rng.random(rows) < 0.8)),
        outcome=1 * (income + rng.normal(0, 10, rows) > 65),
    )


def shuffled(source, seed=0):
    """The same margins with every relation broken."""
    rng = np.random.default_rng(seed)
    return source.holding(column.holding(rng.permutation(column.values)) for column in source)
