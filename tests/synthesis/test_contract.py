"""What every tabular method in the registry must do."""

from functools import cache

import numpy as np
import pytest

from synthgate.engine.synthesis.registry import METHODS
from synthgate.engine.tables.reading import read_table
from synthgate.engine.tables.source import Source
from synthgate.engine.tables.writing import to_frame, write_table
from tests.needs import need
from tests.synthesis.patients import ROLES, WARDS, patients, release, typed

pytestmark = pytest.mark.usefixtures("seeded_noise")

REAL = patients(600)
ROWS = 400
RULES = (
    {"rule": "order", "columns": ["admitted", "discharged"]},
    {"rule": "range", "column": "age", "min": 21},
)


def cases(wanted):
    return [
        pytest.param(name, marks=[pytest.mark.slow] if method.imports else [])
        for name, method in METHODS.items()
        if method.kind != "genomic" and wanted(method)
    ]


every_method = pytest.mark.parametrize("name", cases(lambda method: True))
learns_from_data = pytest.mark.parametrize(
    "name", cases(lambda method: method.kind in ("statistical", "neural") and not method.private)
)


@cache
def made(name):
    method = METHODS[name]
    need(method.available, f"the {method.extra} extra is not installed")
    options = {"steps": 30} if "steps" in method.options.model_fields else {}
    epsilon = 200 if method.private else None
    return release(
        REAL, ROLES, method=name, rows=ROWS, epsilon=epsilon, options=options, rules=RULES
    )


@every_method
def test_a_release_has_the_real_columns_and_the_rows_asked_for(name):
    table, record = made(name).table, made(name).record
    assert table.names == list(REAL)
    assert [column.ordered for column in table] == [column.ordered for column in typed(REAL)]
    # A partial method cannot replace the rows that break a rule.
    assert table.rows == ROWS or (
        METHODS[name].kind == "partial" and 0.9 * ROWS < table.rows < ROWS
    )
    assert record.rows == table.rows
    assert record.requested == name
    assert read_table(Source(write_table(table, "csv"), "release.csv")).rows == table.rows


@every_method
def test_identifiers_are_new_and_distinct(name):
    records = to_frame(made(name).table)["record"]
    assert records.is_unique
    assert not records.isin(REAL["record"]).any()


@every_method
def test_declared_rules_hold(name):
    frame = to_frame(made(name).table)
    assert not (frame["admitted"] > frame["discharged"]).any()
    assert not (frame["age"] < 21).any()


@learns_from_data
def test_types_precision_and_bounds_are_kept(name):
    for column, real in zip(made(name).table, typed(REAL), strict=True):
        assert column.type == real.type
        if column.ordered:
            assert column.style == real.style
            np.testing.assert_array_equal(column.values, real.rounded(column.values))
            if column.name != "bill":  # a sum of others
                assert np.nanmin(column.values) >= np.nanmin(real.values)
                assert np.nanmax(column.values) <= np.nanmax(real.values)


@learns_from_data
def test_relations_in_the_data_are_kept_unasked(name):
    frame = to_frame(made(name).table)
    assert (frame["ward"].map(WARDS).astype(str) == frame["ward_name"].astype(str)).all()
    assert ((frame["age"] >= 65) == (frame["age_group"] == "old")).all()
    np.testing.assert_allclose(frame["room"] + frame["drugs"], frame["bill"])


@learns_from_data
def test_rare_numbers_are_not_repeated(name):
    assert to_frame(made(name).table)["room"].isin(REAL["room"]).mean() < 0.02
