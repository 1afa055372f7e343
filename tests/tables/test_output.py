"""Written files, DataFrames, stored tables and minted identifiers."""

import csv
import io
import re
import zipfile
from datetime import date, time
from decimal import Decimal
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from python_calamine import CalamineWorkbook

from synthgate.engine.tables.archive import dump_table, load_table
from synthgate.engine.tables.minting import mint
from synthgate.engine.tables.table import Column, Table
from synthgate.engine.tables.writing import to_frame, write_table
from synthgate.errors import LimitError
from tests.tables.files import cells, column, content, read, read_both, unequal_columns

HOSTILE = ["=1+1", "+SUM(A1)", "-2+3", "@cmd", "<r><t>x</t></r>", "http://a.b", "a;=1", "-8"]
FRAME = pd.DataFrame(
    {
        "int8": np.array([1, 2, 3], np.int8),
        "nullable": pd.array([1, None, 3], "Int32"),
        "huge": np.array([2**63 + 1, 5, 7], np.uint64),
        "whole floats": [1.0, np.nan, 3.0],
        "float32": np.array([0.1, 2.5, np.inf], np.float32),
        "bool": [True, False, True],
        "nullable bool": pd.array([True, None, True], "boolean"),
        "str": ["a", None, "NA"],
        "digits": pd.Series(["1", "22", "3"], dtype=object),
        "ordered": pd.Categorical(["low", "high", None], ["low", "mid", "high"], ordered=True),
        "coded": pd.Categorical([10, 2, 10]),
        "bands": pd.cut([1, 5, 9], [0, 4, 10]),
        "days": pd.to_datetime(["2024-01-31", None, "1999-12-01"]).as_unit("ns"),
        "zoned": pd.to_datetime(["2024-01-31 10:00:00.5"] * 3).tz_localize("Europe/Paris"),
        "dates": [date(1583, 1, 1), None, date(2024, 2, 29)],
        "times": [time(8, 30), time(23, 59, 1), None],
        "waits": pd.to_timedelta([90, None, 0.25], "s"),
        "money": [Decimal("1.10"), Decimal("22.00"), None],
        "packed dates": [20240131, 20240201, 19991231],
        "arrow": pd.array([1, None, 2], "int16[pyarrow]"),
        "empty": [np.nan] * 3,
    }
)


def test_a_frame_comes_back_with_its_dtypes():
    frame = FRAME.assign(months=pd.period_range("2024-01", periods=3, freq="M"))
    pd.testing.assert_frame_equal(to_frame(read(frame)), frame)


def test_a_frame_comes_back_with_its_labels_and_named_index():
    frame = pd.DataFrame({0: [1.5, 2.5], " b ": ["x", "y"]}, pd.Index([7, 9], name="patient"))
    assert read(frame).names == ["patient", "0", "b"]
    pd.testing.assert_frame_equal(to_frame(read(frame)), frame)


def test_values_that_outgrow_their_dtype_are_not_wrapped():
    table = read(FRAME[["int8", "bool"]])
    changed = [
        table["int8"].holding(np.array([1, 300, np.nan])),
        table["bool"].holding(np.array([1, -1, 0])),
    ]
    assert to_frame(table.holding(changed)).to_dict("list") == {
        "int8": [1, 300, None],
        "bool": [True, None, False],
    }


def test_parquet_comes_back_with_its_schema_after_storage():
    original = pa.Table.from_pandas(FRAME.drop(columns=["bands", "coded"]))
    pq.write_table(original, sink := io.BytesIO())
    written = write_table(load_table(dump_table(read(sink.getvalue()))), "parquet")
    written = pq.read_table(io.BytesIO(written))
    assert written.to_pylist() == original.to_pylist()
    assert written.drop("ordered").schema.types == original.drop("ordered").schema.types


def test_csv_keeps_the_delimiter_and_line_ending():
    data = "né;pay\r\nZoé;1.234,50\r\nAl;NA\r\n".encode("utf-8-sig")
    assert write_table(read(data), "csv") == data


@pytest.mark.parametrize("format", ["csv", "parquet", "xlsx"])
def test_writing_gives_the_same_bytes_and_an_equal_table(format):
    written = write_table(read(FRAME), format)
    assert written == write_table(read(FRAME), format)
    assert unequal_columns(*read_both(FRAME, written)) == []


def test_text_never_becomes_a_formula_in_csv():
    table = read(pd.DataFrame({"=name": HOSTILE, "n": -np.arange(1, 9) / 2}))
    written = write_table(table, "csv")
    rows = list(csv.reader(io.StringIO(written.decode())))
    assert [row[0] for row in rows[:5]] == ["'=name", "'=1+1", "'+SUM(A1)", "'-2+3", "'@cmd"]
    assert rows[-1] == ["-8", "-4"]
    assert b'"a;=1"' in written


def test_text_stays_text_and_numbers_stay_numbers_in_a_workbook():
    frame = pd.DataFrame({"=name": HOSTILE, "n": -1.5, "day": date(2024, 1, 31)})
    sheet = openpyxl.load_workbook(io.BytesIO(write_table(read(frame), "xlsx"))).active
    assert [(c.value, c.data_type) for c in sheet["A"]] == [(t, "s") for t in ["=name", *HOSTILE]]
    assert (sheet["B2"].value, sheet["C2"].value.date()) == (-1.5, date(2024, 1, 31))


def test_a_table_too_large_for_a_workbook_is_refused():
    with pytest.raises(LimitError, match="Ask for csv or parquet"):
        write_table(Table((Column("x", "integer", np.zeros(2**20)),)), "xlsx")


def test_a_stored_table_is_lossless_and_holds_no_other_tables_values():
    real, release = read_both("a;b\nsecret;1,50\nx;NA\n", "a,b\nx,2\nnew,\n")
    loaded = load_table(dump_table(release))
    assert content(loaded) == content(release)
    assert (loaded["b"].style, loaded.layout) == (real["b"].style, release.layout)
    assert loaded["a"].levels.to_pylist() == ["x", "new"]


def test_a_table_stored_in_version_1_opens():
    table = load_table(Path(__file__).with_name("stored_v1.arrow").read_bytes())
    assert write_table(table, "csv") == b"a;b;c\nx;1,50;31.01.2024\ny;NA;01.02.2024\n"


@pytest.mark.parametrize(
    ("real", "shape"),
    [
        ([f"PT-{n:05}" for n in range(50)], r"PT-\d{5}"),
        ([f"{n:03}-45-6789" for n in range(50)], r"\d{3}-\d\d-\d{4}"),
        ([f"ann{n}@clinic.org" for n in range(50)], r"[a-z]+\d+@example\.org"),
        (["Zoé Müller", "Al Li"], r"[A-Z][a-z]+ [A-Z][a-z]+"),
        ([f"{n * 7**35 + 2**127:032x}" for n in range(50)], r"[0-9a-f]{32}"),
        (list("abcdefghijklmnopqrstuvwxyz"), r"[a-z]{2,3}"),
        (list(range(100_000, 100_050)), r"\d{6}\.0"),
        (list(range(1, 100)), r"\d{3}\.0"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_minted_values_have_the_shape_and_are_new_and_distinct(real, shape):
    real = column(*real)
    minted = cells(mint(real, 300, np.random.default_rng(1)))
    assert len(set(minted) - set(cells(real))) == 300
    assert all(re.fullmatch(shape, str(value)) for value in minted)
    assert minted == cells(mint(real, 300, np.random.default_rng(1)))


def test_a_minted_categorical_does_not_list_the_real_values():
    table = read(pd.DataFrame({"name": pd.Categorical(["Ann", "Bob"])}))
    frame = to_frame(table.holding([mint(table["name"], 2, np.random.default_rng(0))]))
    assert not {"Ann", "Bob"} & set(frame["name"].cat.categories)


def test_a_workbook_holds_any_text_and_every_digit():
    text = ["007", " a\tb", "1\r\n2", "a&b<c>", "_x0041_", "bell\a", "😀", "TRUE"]
    numbers = [0.1 + 0.2, 1e-300, -1.5e300, np.inf, np.nan, 2.0**53, 0, 1 / 3]
    table = Table(
        (
            Column("text", "text", np.arange(8, dtype=np.int32), pa.array(text, pa.large_string())),
            Column("number", "number", np.array(numbers)),
        )
    )
    book = CalamineWorkbook.from_filelike(io.BytesIO(write_table(table, "xlsx")))
    rows = book.get_sheet_by_name("Sheet1", load_merged_cells=False).to_python()[1:]
    assert [row[0] for row in rows] == text
    assert [row[1] for row in rows] == [*numbers[:3], "inf", "", *numbers[5:]]


@pytest.mark.parametrize(
    ("cell", "format"),
    [
        ("5 de enero de 2024", "dd mmmm yyyy"),
        ("2024-01-31T10:00:00,125", "yyyy-mm-dd hh:mm:ss.000"),
        ("2024-01-31 10:00:00 UTC", "yyyy-mm-dd hh:mm:ss"),
    ],
)
def test_a_workbook_s_date_formats_hold_only_excel_s_codes(cell, format):
    book = zipfile.ZipFile(io.BytesIO(write_table(Table((column(cell),)), "xlsx")))
    assert f'formatCode="{format}"' in book.read("xl/styles.xml").decode()


def test_a_cell_too_long_for_a_workbook_is_refused():
    assert write_table(read(pd.DataFrame({"x": ["é" * 32_767]})), "xlsx")
    with pytest.raises(LimitError, match="32,767 characters"):
        write_table(read(pd.DataFrame({"x": ["😀" * 16_384]})), "xlsx")


def test_a_categorical_does_not_list_real_values_that_the_release_left_out():
    table = read(pd.DataFrame({"illness": pd.Categorical(["flu", "flu", "rare"])}))
    assert list(to_frame(table.take(slice(2)))["illness"].cat.categories) == ["flu"]
