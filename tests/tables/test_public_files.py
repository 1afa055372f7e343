"""Public files with known contents."""

import csv
import io
import json

import numpy as np
import pytest

from synthgate.engine.tables.writing import write_table
from tests.tables.files import cells, content, read, read_both, unequal_columns


@pytest.fixture
def formats(shared):
    return shared / "formats"


def records(table):
    return list(csv.DictReader(io.StringIO(write_table(table, "csv").decode(), newline="")))


def test_csv_spectrum(formats):
    paths = sorted((formats / "csv-spectrum").glob("*.csv"))
    assert len(paths) == 11
    for path in paths:
        assert records(read(path)) == json.loads(path.with_suffix(".json").read_text()), path.name


@pytest.mark.parametrize("number", [1, 5, 6, 7, 8, 9, 10])
def test_w3c_csv_on_the_web(formats, number):
    path = formats / "w3c-csvw" / f"test{number:03}.csv"
    rows = json.loads(path.with_suffix(".json").read_text())["tables"][0]["row"]
    expected = [{k.replace("%20", " "): v for k, v in row["describes"][0].items()} for row in rows]
    assert [{k: v for k, v in row.items() if v} for row in records(read(path))] == expected


def test_w3c_countries(formats):
    expected = json.loads((formats / "w3c-csvw" / "test029.json").read_text())
    assert records(read(formats / "w3c-csvw" / "countries.csv")) == expected


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        *((f"sample.{end}", "sample") for end in ("sas7bdat", "xpt", "sav", "zsav", "por", "dta")),
        ("sample_bincompressed.sas7bdat", "sample"),
        ("sample_missing.sav", "sample_missing_user"),
        ("dates.sas7bdat", "dates"),
    ],
)
def test_statistics_packages(formats, name, expected):
    folder = formats / "pyreadstat"
    table, expected = read(folder / name), read(folder / f"{expected}.csv")
    assert list(content(table).values()) == list(content(expected).values())
    assert [name.lower() for name in table.names] == expected.names


def test_a_copy_that_lost_its_codes_for_no_answer(formats):
    folder = formats / "pyreadstat"
    tables = read_both(folder / "sample_missing.sav", folder / "sample_missing.csv")
    assert unequal_columns(*tables) == []


@pytest.mark.parametrize("name", ["deaths.xls", "deaths.xlsx"])
@pytest.mark.parametrize(("sheet", "first"), [(None, "David Bowie"), ("other", "Vera Rubin")])
def test_workbooks_with_notes_around_the_table(formats, name, sheet, first):
    table = read(formats / "real" / name, sheet=sheet)
    assert (table.rows, cells(table["Name"])[0]) == (10, first)
    assert [column.type for column in table][2:] == ["integer", "boolean", "date", "date"]


@pytest.mark.parametrize(
    ("name", "shape", "column", "first"),
    [
        ("real/bank_additional_semicolon.csv", (4119, 21), "cons.price.idx", 92.893),
        ("real/cdisc_pilot_adsl.xpt", (254, 49), "TRTSDT", "2014-01-02"),
        ("real/cdisc_pilot_dm.xpt", (306, 25), "USUBJID", "01-701-1015"),
        ("real/datasets.xlsx", (32, 11), "mpg", 21),
        ("real/electric.sav", (240, 13), "AGE", 40),
        ("real/pbc.sav", (418, 20), "BILI", 14.5),
        ("real/nsw.dta", (445, 11), "age", 37),
        ("pyreadstat/hebrews.sav", (99, 1), "ותק_ב", 33),
        pytest.param(
            "real/taiwan_credit.xlsx", (30000, 25), "LIMIT_BAL", 20000, marks=pytest.mark.slow
        ),
    ],
)
def test_real_exports(formats, name, shape, column, first):
    table = read(formats / name)
    assert ((table.rows, len(table.columns)), cells(table[column])[0]) == (shape, first)


def test_cells_of_mixed_kinds_in_a_workbook(formats):
    table = read(formats / "real" / "type-me.xlsx", sheet="text_coercion")
    assert "cabbage" in cells(table.columns[0])


def test_nist_releases_share_the_real_types(shared):
    folder = shared / "releases" / "nist"
    real, release = read_both(folder / "national2019.csv.gz", folder / "aindo_synth.csv.gz")
    assert (real["PINCP"].type, real["PINCP"].style.missing) == ("integer", "N")
    assert np.isin(release["EDU"].values[~release["EDU"].missing], real["EDU"].values).all()
