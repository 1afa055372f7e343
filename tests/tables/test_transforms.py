import numpy as np
import pytest
from pydantic import ValidationError

from synthgate.engine.tables.transforms import Transform, fit_transforms
from synthgate.errors import InputError
from tests.tables.files import cells, content, one_column, read, read_both

CASES = [
    ({"action": "band", "width": 5}, [34, 35, -1, ""], [30, 35, -5, None]),
    ({"action": "band", "width": 0.1}, [0.3, 0.79], [0.3, 0.7]),
    ({"action": "band", "width": 7}, ["1970-01-10"], ["1970-01-08"]),
    ({"action": "top_code", "upper": 90, "lower": 18}, [95, 40, 3, ""], [90, 40, 18, None]),
    ({"action": "top_code", "lower": "1930-01-01"}, ["1921-05-06"], ["1930-01-01"]),
    ({"action": "shorten", "length": 3}, ["02116", "02139", ""], ["021", "021", None]),
    ({"action": "shorten", "length": 3}, [30301, 2116], [30300, 2100]),
    ({"action": "shorten", "unit": "quarter"}, ["1955-05-31", ""], ["1955-04-01", None]),
    ({"action": "shorten", "unit": "day"}, ["2024-05-31 10:30"], ["2024-05-31T00:00:00"]),
    ({"action": "shorten", "unit": "year"}, ["2024-05-31 10:30"], ["2024-01-01T00:00:00"]),
    ({"action": "pool", "min_count": 2}, [*"aabc", ""], ["a", "a", "Other", "Other", None]),
    ({"action": "pool", "min_count": 2}, [1, 1, 2, 8, 9, 9], [1, 1, 1, 9, 9, 9]),
]


@pytest.mark.parametrize(("settings", "before", "after"), CASES, ids=str)
def test_a_transform_keeps_the_type_and_is_idempotent(settings, before, after):
    table = read(one_column(before))
    coarsen = fit_transforms([Transform(column="x", **settings)], table)
    once = coarsen(table)
    assert (once["x"].type, cells(once["x"])) == (table["x"].type, after)
    assert content(coarsen(once)) == content(once)
    assert (
        cells(
            once["x"].holding(once["x"].rounded(once["x"].values))
            if once["x"].ordered
            else once["x"]
        )
        == after
    )


def test_codes_mean_the_same_in_every_table_changed_or_not():
    real, release = read_both(one_column(["A10", "A11", "B20", "A"]), one_column(["C30", "A12"]))
    steps = [
        Transform(column="x", action="shorten", length=1),
        Transform(column="x", action="pool", min_count=2),
    ]
    coarsen = fit_transforms(steps, real)
    together = coarsen(real).stacked(coarsen(release), release)
    assert cells(together["x"]) == ["A", "A", "Other", "A", "Other", "A", "C30", "A12"]
    assert len(np.unique(together["x"].values)) == 4


def test_several_transforms_of_one_column_are_idempotent_together():
    table = read(one_column([12, 97]))
    steps = [
        Transform(column="x", action="band", width=5),
        Transform(column="x", action="top_code", upper=92),
    ]
    coarsen = fit_transforms(steps, table)
    assert cells(coarsen(table)["x"]) == cells(coarsen(coarsen(table))["x"]) == [10, 90]


def test_pooling_counts_people_rather_than_rows():
    table = read("id,x\n1,a\n1,a\n2,b\n3,b\n")
    coarsen = fit_transforms([Transform(column="x", action="pool", min_count=2)], table, "id")
    assert cells(coarsen(table)["x"]) == ["Other", "Other", "b", "b"]


def test_a_table_that_lacks_the_column_is_left_alone():
    table = read("a,b,c\n1,2,3\n")
    steps = [Transform(column="a", action="drop"), Transform(column="b", action="band", width=5)]
    assert content(fit_transforms(steps, table)(table)) == {
        "b": ("integer", [0]),
        "c": ("integer", [3]),
    }
    narrow = table.select(["c"])
    for training in (table, narrow):
        assert content(fit_transforms(steps, training)(narrow)) == content(narrow)


@pytest.mark.parametrize(
    "settings",
    [
        {"action": "band"},
        {"action": "band", "width": 0},
        {"action": "drop", "width": 5},
        {"action": "top_code", "lower": 9, "upper": 1},
        {"action": "shorten", "length": 2, "unit": "year"},
    ],
    ids=str,
)
def test_settings_that_make_no_sense_are_refused(settings):
    with pytest.raises(ValidationError):
        Transform(column="x", **settings)


def test_a_transform_that_does_not_suit_the_type_is_refused():
    with pytest.raises(InputError, match="'x' is category"):
        fit_transforms([Transform(column="x", action="band", width=5)], read(one_column("ab")))
