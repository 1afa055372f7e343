import subprocess
import sys
import uuid

import numpy as np
import pandas as pd
import pytest

from benchmarks.tables import ROLES, table_path
from synthgate.engine.tables.profile import profile
from synthgate.engine.tables.source import ReadOptions
from tests.tables.files import read

ROWS = 300
RNG = np.random.default_rng(2)
SERIAL = RNG.permutation(10**6)[:ROWS]
WORDS = ["".join(RNG.choice(list("abcdefghik"), 6)) for _ in range(60)]


def with_check_digit(number):
    digits = [int(digit) for digit in reversed(str(number))]
    total = sum(sum(divmod(2 * d, 10)) for d in digits[::2]) + sum(digits[1::2])
    return f"{number}{-total % 10}"


def suggest(name, values):
    return profile(read(pd.DataFrame({name: values})))[name]


IDENTIFIERS = {
    "RecordID": SERIAL,
    "mrn": SERIAL,
    "v1": np.arange(ROWS) + 1,
    "last_name": RNG.choice(WORDS, ROWS),
    "v2": [f"{word}@example.com" for word in RNG.choice(WORDS, ROWS)],
    "v3": [f"(617) 555-{n:04}" for n in RNG.integers(0, 60, ROWS)],
    "v4": [with_check_digit(411111111000000 + n) for n in RNG.choice(SERIAL[:40], ROWS)],
    "v5": [str(uuid.UUID(int=int(n) * 3**60)) for n in SERIAL],
    "notes": [" ".join(RNG.choice(WORDS, 12)) for _ in range(ROWS)],
    "telephone": 6_175_550_000 + RNG.choice(SERIAL[:50], ROWS),
    "household_id": SERIAL[np.arange(ROWS) // 2],
    "v6": [f"K{n:07}" for n in SERIAL],
}
OTHERS = {
    "lipid": RNG.normal(size=ROWS),
    "paid": SERIAL,
    "id_score": SERIAL,
    "number_of_visits": SERIAL,
    "clinic_id": RNG.integers(0, 12, ROWS),
    "customer_segment_id": RNG.integers(0, 5, ROWS),
    "drug_name": RNG.choice(WORDS, ROWS),
    "has_email": RNG.choice(["yes", "no"], ROWS),
    "phone": RNG.choice(["iOS", "Android", "None"], ROWS),
    "postcode": [f"{n % 10**5:05}" for n in SERIAL],
    "diagnosis": [f"C{n % 9000 / 100}" for n in SERIAL],
    "admitted": pd.to_datetime(SERIAL * 1000, unit="s"),
    "timestamp": 1_700_000_000 + SERIAL,
    "year": np.arange(ROWS) + 1700,
}


@pytest.mark.parametrize("name", IDENTIFIERS)
def test_identifiers_are_found_by_name_or_by_value(name):
    column = suggest(name, IDENTIFIERS[name])
    assert column.role == "identifier"
    assert column.reason


@pytest.mark.parametrize("name", OTHERS)
def test_measurements_and_codes_are_not_identifiers(name):
    assert suggest(name, OTHERS[name]).role != "identifier"


@pytest.mark.parametrize(
    ("name", "role"),
    [
        ("PatientAge", "quasi_identifier"),
        ("year_of_birth", "quasi_identifier"),
        ("ZIP", "quasi_identifier"),
        ("age_first_drink", "other"),
        ("percentage", "other"),
        ("hiv_status", "sensitive"),
        ("AnnualIncome", "sensitive"),
    ],
)
def test_roles_come_from_whole_words(name, role):
    assert suggest(name, RNG.integers(0, 9, ROWS)).role == role


def test_several_rows_per_person_are_found_and_can_be_corrected():
    table = read(pd.DataFrame({"visit_id": SERIAL, "PatientNo": SERIAL[np.arange(ROWS) // 3]}))
    found = profile(table)
    assert (found.person_id, found.people) == ("PatientNo", 100)
    assert found.named("identifier") == ("visit_id", "PatientNo")
    corrected = profile(table, ReadOptions(person_id="", columns={"visit_id": {"role": "other"}}))
    assert (corrected.person_id, corrected.people) == (None, ROWS)
    assert corrected["visit_id"].role == "other"


def test_counts_and_no_values_are_in_the_profile():
    described = profile(read("a,b\nsecret,123456\nsecret,\nother,123456\n"))
    assert [(c.missing, c.distinct) for c in described.columns] == [(0, 2), (1, 1)]
    assert not any(value in described.model_dump_json() for value in ("secret", "123456"))


@pytest.mark.parametrize("name", ROLES)
def test_identifiers_of_the_public_tables_are_exactly_the_documented_ones(shared, name):
    found = profile(read(table_path(name)))
    assert set(found.named("identifier")) == ROLES[name].minted
    assert found.person_id == ROLES[name].person_id


def test_the_models_import_no_array_library():
    modules = ", ".join(f"synthgate.engine.tables.{m}" for m in ("profile", "transforms", "names"))
    check = f"import sys, {modules}; assert not {{'numpy', 'pyarrow'}} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)
