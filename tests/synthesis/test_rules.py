"""Declared rules, and the settings that are refused before any work."""

import dataclasses

import numpy as np
import pandas as pd
import pytest
from pydantic import ValidationError

from synthgate.engine.roles import Roles
from synthgate.engine.synthesis.checks import check_settings
from synthgate.engine.synthesis.discovery import discover
from synthgate.engine.synthesis.registry import METHODS
from synthgate.engine.synthesis.settings import SynthesisSettings
from synthgate.errors import InputError
from tests.synthesis.patients import ROLES, patients, synthetic, typed

REAL = patients(800)
TYPES = {column.name: column.type for column in typed(REAL)}


def found_in(frame):
    relations = discover(typed(frame), np.arange(len(frame)), np.random.default_rng(0))
    return {relation.note for relation in relations}


def test_relations_are_found():
    assert found_in(REAL.drop(columns="record")) >= {
        "admitted is never above discharged",
        "bill is the sum of room, drugs",
        "ward decides ward_name",
        "ward_name decides ward",
    }


def test_a_banding_of_a_continuous_number_is_found():
    frame = REAL[["room"]].assign(band=np.where(REAL["room"] > 1000, "dear", "cheap"))
    assert found_in(frame) == {"band is a banding of room"}


@pytest.mark.parametrize("seed", range(5))
def test_none_is_found_among_unrelated_columns(seed):
    rng = np.random.default_rng(seed)
    assert not found_in(pd.DataFrame({name: rng.permutation(REAL[name]) for name in REAL}))


def test_rules_hold_even_where_the_real_rows_break_them():
    rules = [
        {"rule": "range", "column": "admitted", "min": "2017-01-01", "max": "2019-12-31"},
        {"rule": "order", "columns": ["age", "weight"]},
        {"rule": "sum", "columns": ["room", "age"], "total": "bill"},
    ]
    made = synthetic(REAL, ROLES, rules=rules)
    assert len(made) == len(REAL)
    assert made["admitted"].between("2017-01-01", "2019-12-31").all()
    assert (made["admitted"] == made["admitted"].min()).mean() < 0.02
    assert not (made["age"] > made["weight"]).any()
    np.testing.assert_allclose(made["room"] + made["age"], made["bill"])


def test_a_combination_keeps_to_those_that_several_people_have():
    rng = np.random.default_rng(0)
    allowed = pd.DataFrame(rng.choice(list("abcdef"), (40, 3)), columns=["x", "y", "z"])
    real = pd.concat([allowed] * 5 + [pd.DataFrame([["a", "b", "only"]], columns=list(allowed))])
    rules = [{"rule": "combination", "columns": list(allowed)}]
    made = synthetic(real, rules=rules, rows=2000, options={"smoothing": 16})
    assert set(made.itertuples(index=False)) == set(allowed.itertuples(index=False))


@pytest.mark.parametrize(
    ("rule", "code"),
    [
        ({"rule": "range", "column": "age", "min": 200}, "rules_not_met"),
        ({"rule": "combination", "columns": ["room", "admitted"]}, "bad_rule"),
    ],
)
def test_a_rule_that_cannot_be_met_is_an_error(rule, code):
    with pytest.raises(InputError) as error:
        synthetic(REAL, ROLES, rules=[rule])
    assert error.value.code == code


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        ({"rule": "order", "columns": ["age", "height"]}, "not a column"),
        ({"rule": "order", "columns": ["age", "admitted"]}, "all numbers, all dates"),
        ({"rule": "order", "columns": ["age", "age"]}, "twice"),
        ({"rule": "combination", "columns": ["age", "record"]}, "made up"),
        ({"rule": "sum", "columns": ["age", "sex"], "total": "bill"}, "numbers or dates"),
        ({"rule": "range", "column": "admitted", "min": 3}, "ISO dates"),
        ({"rule": "range", "column": "age", "max": "2020-01-01"}, "needs numbers"),
    ],
)
def test_a_rule_is_checked_against_the_columns(rule, words):
    with pytest.raises(InputError, match=words):
        check_settings(SynthesisSettings(rules=[rule]), TYPES, ROLES)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"method": "magic"}, "unknown method"),
        ({"method": "mst"}, "needs an epsilon"),
        ({"method": "trees", "epsilon": 1}, "no differential privacy"),
        ({"delta": 1e-9}, "needs an epsilon"),
        ({"method": "trees", "options": {"smoothing": 0}}, "smoothing"),
        ({"options": {"smoothing": 2}}, "Bad options for auto"),
        ({"rows": 0}, "greater than"),
        ({"rules": [{"rule": "range", "column": "age", "min": 2, "max": 1}]}, "above its max"),
        ({"rules": [{"rule": "range", "column": "age"}]}, "a min, a max or both"),
    ],
)
def test_bad_settings_are_refused_when_built(settings, words):
    with pytest.raises(ValidationError, match=words):
        SynthesisSettings(**settings)


def test_a_missing_extra_is_named(monkeypatch):
    absent = dataclasses.replace(METHODS["vae"], imports=("no_such_module",))
    monkeypatch.setitem(METHODS, "vae", absent)
    with pytest.raises(InputError, match="`neural` extra"):
        check_settings(SynthesisSettings(method="vae"), TYPES, ROLES)


def test_a_table_of_identifiers_alone_is_refused():
    with pytest.raises(InputError, match="nothing to synthesise"):
        check_settings(SynthesisSettings(), {"a": "text", "b": "integer"}, Roles(person_id="b"))
