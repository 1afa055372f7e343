import subprocess
import sys
import uuid

import numpy as np
import pandas as pd
import pytest

from benchmarks.tables import ROLES, table_path
from synthgate.engine.tables.profile import profile
from synthgate.engine.tables.source import ReadOptions
from tests.risk.visits import people, visits
from tests.tables.files import package_file, read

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
        ("cp", "other"),
        ("birth_weight", "other"),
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


@pytest.mark.slow
def test_no_format_s_library_is_loaded_before_it_is_used():
    libraries = {"chardet", "clevercsv", "python_calamine", "pyreadstat", "pyarrow.parquet"}
    modules = ", ".join(f"synthgate.engine.tables.{m}" for m in ("reading", "writing"))
    check = f"import sys, {modules}; assert not {libraries} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)


def test_the_models_import_no_array_library():
    modules = ", ".join(f"synthgate.engine.tables.{m}" for m in ("profile", "transforms", "names"))
    check = f"import sys, {modules}; assert not {{'numpy', 'pyarrow'}} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)


def identities(rows):
    """Several rows for each of 200 people, whose surnames and codes no list or pattern knows."""
    rng = np.random.default_rng(5)
    person = rng.integers(0, 200, rows)
    traits = [
        rng.permutation(9000)[:200] + 1000,
        rng.choice(WORDS, 200),
        rng.choice(WORDS, 200),
        pd.to_datetime(rng.integers(-9000, 9000, 200), unit="D"),
        rng.integers(10_000, 10_090, 200),
        rng.integers(1, 3, 200),
    ]
    return [*(np.asarray(trait)[person] for trait in traits), *rng.integers(0, 30, (2, rows))]


HEADERS = [
    "Patientennummer;Vorname;Nachname;Geburtsdatum;PLZ;Geschlecht;Hauptdiagnose;Geburtsgewicht",
    "Versicherten-Nr.;Rufname;Geburtsname;geb. am;Postleitzahl;Anrede;Einkommen;Anzahl Fälle",
    "N° patient;Prénom;Nom de famille;Date de naissance;Code postal;Sexe;Pathologie;Nombre de lits",
    "Nº historia clínica;Nombre;Primer apellido;Fecha nac.;CP;Sexo;Diagnóstico;Número de camas",
    "Nº utente;Nome do utente;Apelido;Data de nascimento;Código postal;Género;Doença;Valor",
    "Codice paziente;Nome;Cognome;Data di nascita;CAP;Sesso;Diagnosi;Numero visite",
    "Patiëntnummer;Voornaam;Achternaam;Geboortedatum;Postcode;Geslacht;Aandoening;Aantal",
    "Nr pacjenta;Imię;Nazwisko;Data urodzenia;Kod pocztowy;Płeć;Rozpoznanie;Liczba wizyt",
    "lfdn;given name;name_of_mother;dob;zip;sex;dx;market_cap",
]


@pytest.mark.parametrize("header", HEADERS, ids=lambda header: header.partition(";")[0])
def test_roles_are_found_in_other_languages(header):
    names = header.split(";")
    found = profile(read(pd.DataFrame(dict(zip(names, identities(600), strict=True)))))
    expected = [*["identifier"] * 3, *["quasi_identifier"] * 3, "sensitive", "other"]
    assert [column.role for column in found.columns] == expected
    assert found.person_id == names[0]


def completed(start, total, modulus):
    """The numbers that one more digit makes valid."""
    return [n for s in start for d in range(10) if total(n := f"{s}{d}") % modulus == 0]


def weighted(weights):
    return lambda number: np.dot(list(map(int, number)), weights)


SOME = SERIAL[:60]
BY_VALUE = {
    "PESEL": completed(SOME + 8503 * 10**6, weighted([1, 3, 7, 9, 1, 3, 7, 9, 1, 3, 1]), 10),
    "BSN": completed(SOME + 12 * 10**6, weighted([9, 8, 7, 6, 5, 4, 3, 2, -1]), 11),
    "NIR": [f"{n}{97 - n % 97:02}" for n in SOME + 1850575 * 10**6],
    "DNI": [f"{n:08}Z" for n in SOME],
    "phone": [f"030/{n:07}" for n in SOME],
    "address": [f"{word}straße {n}" for n, word in enumerate(WORDS)],
    "surname": [*WORDS, "Müller", "Schmidt", "Weber", "Wójcik"],
    "full name": [
        f"{word}, {name}" for word in WORDS[:9] for name in ("João", "Ana", "Luís", "Pedro")
    ],
}


@pytest.mark.parametrize("kind", BY_VALUE)
def test_repeated_identifiers_are_found_under_a_name_that_says_nothing(kind):
    assert suggest("v", BY_VALUE[kind] * 5).role == "identifier"


@pytest.mark.parametrize(
    ("values", "role"),
    [
        ("m w d", "quasi_identifier"),
        ("K M", "quasi_identifier"),
        ("Homme Femme", "quasi_identifier"),
        ("ledig verheiratet", "quasi_identifier"),
        ("1012AB 3511ZX", "quasi_identifier"),
        ("00-950 31-042", "quasi_identifier"),
        ("01067 80331", "quasi_identifier"),
        ("S M L", "other"),
        ("San_José Santa_Maria San_Pedro San_Juan", "other"),
    ],
)
def test_quasi_identifiers_are_found_from_values(values, role):
    assert suggest("v", values.split() * 10).role == role


def test_the_strongest_quasi_identifiers_are_the_ones_kept():
    weak = ["state", "race", "marital", "education", "job", "children", "sex", "age"]
    frame = pd.DataFrame(dict.fromkeys([*weak, "home_zip_code", "year_of_birth"], SERIAL % 9))
    assert {"home_zip_code", "year_of_birth"} < set(profile(read(frame)).named("quasi_identifier"))


def test_a_statistics_package_s_labels_tell_what_coded_names_mean():
    frame = pd.DataFrame({"v1": SERIAL[np.arange(ROWS) // 3], "v2": SERIAL % 9, "v3": SERIAL % 2})
    labels = ["Patient number", "Age in years", "Do you think that the state does enough?"]
    found = profile(read(package_file(frame, "sav", column_labels=labels)))
    assert [column.role for column in found.columns] == ["identifier", "quasi_identifier", "other"]
    assert found.person_id == "v1"


def test_the_records_of_a_redcap_export_are_people():
    found = profile(read("record_id,redcap_event_name,bp\n1,base,120\n1,week_2,125\n2,base,130\n"))
    assert (found.person_id, found.people) == ("record_id", 2)


def test_a_repeated_column_called_id_marks_people():
    assert profile(read(pd.DataFrame({"id": np.arange(ROWS) // 3}))).person_id == "id"


@pytest.mark.parametrize("name", ["NIF", "nss_baseline", "cpr_minutes", "CF"])
def test_short_numbers_under_an_abbreviation_are_a_measure_and_long_ones_a_person(name):
    short, long = (np.arange(ROWS) % 60 + first for first in (0, 10**8))
    assert suggest(name, short).role == "other"
    assert profile(read(pd.DataFrame({name: long}))).person_id == name


def keyed(values, name="k7", without="born"):
    """Visits in no order, beside a column with a value for each of the 300 people."""
    frame = visits(people(ROWS, 0), 3, 1).sample(frac=1, random_state=0)
    values = values(frame) if callable(values) else values[frame.index]
    return profile(
        read(frame.drop(columns=without).assign(**{name: values}).reset_index(drop=True))
    )


@pytest.mark.parametrize("without", ["born", "age", ["born", "year"]])
def test_a_key_under_any_name_marks_people_if_they_keep_their_sex_and_grow_older(without):
    # With no year, nothing tells their ages from those of a survey's stratum.
    assert keyed(SERIAL, without=without).person_id == (None if "year" in without else "k7")


def test_a_code_for_age_and_sex_marks_no_people():
    assert keyed(lambda frame: 2 * frame["age"] + (frame["sex"] == "F")).person_id is None


@pytest.mark.parametrize("name", ["num_employee", "n_child", "NumberCustomer"])
@pytest.mark.parametrize("most", [200, 3_000])
def test_a_count_of_people_is_not_their_id(name, most):
    counts = np.random.default_rng(0).integers(1, most, 3 * ROWS)
    found = keyed(lambda frame: counts, name)
    assert (found.person_id, found[name].role) == (None, "other")
    assert keyed(np.arange(ROWS), name).person_id == name


@pytest.mark.parametrize(
    ("name", "unrecognised"),
    [
        *((name, False) for name in ("hours-per-week", "workclass", "NumVisits", "Gewicht")),
        *((name, True) for name in ("v7", "q3_score", "RAC1P", "rok_narozeni", "年齢")),
    ],
)
def test_a_name_that_is_not_understood_is_marked(name, unrecognised):
    column = suggest(name, SERIAL % 9)
    assert (column.role, column.unrecognised) == ("other", unrecognised)
