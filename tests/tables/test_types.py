"""The typing step finds each type and value, and they are written back as they were."""

import json
import math

import numpy as np
import pytest

from synthgate.engine.tables.profile import profile
from synthgate.engine.tables.source import ReadOptions
from synthgate.engine.tables.writing import write_table
from synthgate.errors import InputError
from tests.tables.files import cells, column, one_column, read, read_both, unequal_columns

# What is written, its type, and what it means.
COLUMNS = [
    (["1", "", "3"], "integer", [1, None, 3]),
    (["20.0", "42.0"], "integer", [20, 42]),
    (["-8", "999", "4"], "integer", [-8, 999, 4]),
    (["1.10", "2.00"], "number", [1.1, 2]),
    (["0.123456789012345", "0.00000012"], "number", [0.123456789012345, 1.2e-7]),
    (["1.5", "inf", "-inf"], "number", [1.5, math.inf, -math.inf]),
    (["$1,200.50", "-$3.00"], "number", [1200.5, -3]),
    (["1.200,5 €", "3,5 €"], "number", [1200.5, 3.5]),
    (["12%", "7.5%"], "number", [12, 7.5]),
    (["123456789012", "5"], "integer", [123456789012, 5]),
    (["4", "NA", "5"], "integer", [4, None, 5]),
    (["N", "N", "N", "2"], "integer", [None, None, None, 2]),
    (["02116", "10001"], "category", ["02116", "10001"]),
    (["9007199254740993", "1"], "category", ["9007199254740993", "1"]),
    (["NA", "None", "null", "x"], "category", ["NA", "None", "null", "x"]),
    (["1", "2", "X", "Y"], "category", ["1", "2", "X", "Y"]),
    (["Yes", "No", ""], "boolean", ["Yes", "No", None]),
    (["TRUE", "NA", "FALSE"], "boolean", ["TRUE", None, "FALSE"]),
    (["", ""], "category", [None, None]),
    (["7", "7", ""], "integer", [7, 7, None]),
    (["31/01/2024", "None", "02/03/2024"], "date", ["2024-01-31", None, "2024-03-02"]),
    (["1/31/2024", "12/3/2024"], "date", ["2024-01-31", "2024-12-03"]),
    (["31.01.24", "02.03.68"], "date", ["2024-01-31", "1968-03-02"]),
    (["20240131", "19991201"], "date", ["2024-01-31", "1999-12-01"]),
    (["20240131", "20241301"], "integer", [20240131, 20241301]),
    (["31JAN2024", "01MAY1960"], "date", ["2024-01-31", "1960-05-01"]),
    (["January 5, 2024", "May 17, 2023"], "date", ["2024-01-05", "2023-05-17"]),
    (["Mar-2018", "Jan-2019"], "date", ["2018-03-01", "2019-01-01"]),
    (["1583-01-01", "9999-12-31"], "date", ["1583-01-01", "9999-12-31"]),
    (["2024-01-31T23:59:01Z"], "datetime", ["2024-01-31T23:59:01"]),
    (["2024-01-31 08:00:00.250+05:30"], "datetime", ["2024-01-31T08:00:00"]),
    (["31JAN2024:13:05:00"], "datetime", ["2024-01-31T13:05:00"]),
    (
        ["1/31/2024 1:05 PM", "2/1/2024 12:00 AM"],
        "datetime",
        ["2024-01-31T13:05:00", "2024-02-01T00:00:00"],
    ),
    (["08:30", "23:10"], "datetime", ["1970-01-01T08:30:00", "1970-01-01T23:10:00"]),
]


@pytest.mark.parametrize(("written", "type", "meant"), COLUMNS, ids=[c[0][0] for c in COLUMNS])
def test_a_column_is_typed_and_written_back_as_it_was(written, type, meant):
    table = read(one_column(written))
    assert (table["x"].type, cells(table["x"])) == (type, meant)
    lines = write_table(table, "csv").decode().splitlines()[1:]
    assert [line.removeprefix("a,").strip('"') for line in lines] == written


def test_other_spellings_of_numbers():
    assert cells(column("(12)", "5-", "\N{MINUS SIGN}3", "1E3", "+4")) == [-12, -5, -3, 1000, 4]
    assert cells(column("1'234.5", "12,34,567")) == [1234.5, 1234567]


def test_the_short_cut_for_large_files_of_amounts_changes_nothing():
    rng = np.random.default_rng(0)
    draws = rng.integers(1, 10**6, 20_000)
    written = {
        "price": [f"{n / 100:.2f}" if n % 9 else "" for n in draws],
        "zip": [*map(str, draws[1:]), "02116"],
        "big": [*map(str, draws[1:]), "9007199254740993"],
        "marked": [*map(str, draws[1:]), "NA"],
        "plain": list(map(str, draws)),
        "shown": ["1.5"] * len(draws),
    }
    data = "\n".join(map(",".join, [written, *zip(*written.values(), strict=True), ()]))
    table = read(data)
    assert [column.ordered for column in table] == [True, False, False, True, True, True]
    assert write_table(table, "csv").decode() == data


def test_the_short_cut_for_wide_files_changes_nothing():
    rng = np.random.default_rng(0)
    kinds = ["{:.2f}", "{:g}", "{:.0f}", "{:.3f}", "{:05.0f}", "2024{:04.0f}", "{:.1e}"]
    columns = {
        f"c{n}": [kind.format(x) if x > 105 else "" for x in rng.uniform(101, 128, 1000)]
        for n, kind in enumerate([*kinds[:3] * 32, *kinds])
    }

    def as_read(names):
        rows = [names, *zip(*map(columns.get, names), strict=True)]
        return [(c.type, c.style, cells(c)) for c in read("\n".join(map(",".join, rows)))]

    few = [*list(columns)[:6], *list(columns)[-7:]]
    wide = as_read(list(columns))
    assert [*wide[:6], *wide[-7:]] == as_read(few)


def test_two_digit_years_that_run_on_across_2040_are_all_in_the_past():
    years = range(1925, 2006)
    short, full = (one_column(f"13.01.{str(y)[-n:]}" for y in years) for n in (2, 4))
    assert cells(read(short)["x"]) == [f"{year}-01-13" for year in years]
    assert unequal_columns(*read_both(short, full)) == []
    assert cells(column(*(f"13.01.{year:02}" for year in range(100))))[5] == "2005-01-13"
    assert cells(column("13.01.24", "13.01.35")) == ["2024-01-13", "2035-01-13"]


def test_excel_day_counts_are_dates_where_the_name_says_so():
    assert cells(column(45322, name="visit_date")) == ["2024-01-31"]
    assert cells(column(45322, name="paid_to_date")) == cells(column(45322)) == [45322]


def test_differences_that_nobody_sees_are_removed():
    assert set(cells(column("Zoé B", " Zoe\u0301\u00a0B "))) == {"Zoé B"}


def test_a_stray_word_in_the_last_row_is_found_and_its_line_given():
    table = read("a,b\n" + "".join(f"{n},x\n" for n in range(5000)) + "secret,x\n")
    assert table["a"].type == "integer"
    assert cells(table["a"])[-2:] == [4999, None]
    assert "line 5,002" in table.notices[0]
    assert "secret" not in profile(table).model_dump_json()


def test_a_top_code_among_numbers_is_read_as_its_bound():
    assert cells(column(*range(20, 90), "90+", "90+"))[-1] == 90


def test_lettered_codes_keep_numbers_from_being_numeric():
    assert cells(column(*range(100, 999), "V27", "E888"))[-3:] == ["998", "V27", "E888"]


def test_an_impossible_date_is_reported_rather_than_rolled_over():
    table = read(one_column([f"2023-02-{day}" for day in range(20, 30)]))
    assert cells(table["x"])[-2:] == ["2023-02-28", None]
    assert "line 11" in table.notices[0]


def test_infinity_and_long_decimals_are_counted_and_the_profile_is_valid_json():
    described = profile(read(one_column(["Inf", "-Infinity", "0.123456789012345"])))
    assert "2 infinite values" in described.notices[0]
    assert "15 decimals" in described.notices[1]
    json.loads(described.model_dump_json(), parse_constant=pytest.fail)


def test_mixed_offsets_are_converted_with_a_notice():
    table = read(one_column(["2024-01-01T12:00:00+01:00", "2024-07-01T12:00:00-04:00"]))
    assert cells(table["x"]) == ["2024-01-01T11:00:00", "2024-07-01T16:00:00"]
    assert "converted to UTC" in table.notices[0]
    assert b"2024-07-01T16:00:00+00:00" in write_table(table, "csv")


def test_dates_that_fit_two_orders_say_so_and_take_an_override():
    data = one_column(["03/04/2024", "05/06/2024"])
    assert cells(read(data)["x"]) == ["2024-04-03", "2024-06-05"]
    assert "set `date_format` to %m/%d/%Y" in read(data).notices[0]
    corrected = read(data, date_format="%m/%d/%Y")
    assert (cells(corrected["x"]), corrected.notices) == (["2024-03-04", "2024-05-06"], ())


def test_a_column_that_fits_two_readings_follows_the_others():
    table = read("a\tb\tc\td\n03/04/2024\t12/31/2024\t1.234\t0,5\n")
    assert (cells(table["a"]), cells(table["c"]), table.notices) == (["2024-03-04"], [1234], ())


def test_numbers_that_fit_both_marks_say_so_and_take_an_override():
    data = "a;b\n1,234;x\n5,678;y\n"
    assert cells(read(data)["a"]) == [1.234, 5.678]
    assert "set `decimal_mark` to '.'" in read(data).notices[0]
    assert cells(read(data, decimal_mark=".")["a"]) == [1234, 5678]


def test_types_markers_and_date_formats_can_be_corrected():
    def corrected(*written, **options):
        return cells(column(*written, columns={"x": options}))

    assert corrected("1", "2", type="category") == ["1", "2"]
    assert corrected("007", "010", type="integer") == [7, 10]
    assert corrected("0", "1", type="boolean") == ["0", "1"]
    assert corrected("-8.0", "3", missing=["-8"]) == [None, 3]
    assert corrected("?", "None", missing=["?"]) == [None, "None"]
    assert corrected("45322", date_format="excel") == ["2024-01-31"]
    assert corrected("31012024", "01022024", date_format="%d%m%Y") == ["2024-01-31", "2024-02-01"]


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ({"x": {"type": "integer"}}, "wrong_type"),
        ({"x": {"type": "date"}}, "wrong_type"),
        ({"x": {"type": "boolean"}}, "wrong_type"),
        ({"x": {"date_format": "%Y-%m-%d"}}, "wrong_type"),
        ({"x": {"date_format": "%q"}}, "invalid_date_format"),
        ({"y": {"type": "text"}}, "unknown_column"),
    ],
)
def test_a_correction_that_does_not_fit_is_refused(options, code):
    with pytest.raises(InputError) as raised:
        column("secret", "word", columns=options)
    assert raised.value.code == code
    assert "secret" not in str(raised.value)


def test_corrections_add_up_and_can_be_undone():
    first = ReadOptions(delimiter=";", sheet="a", columns={"x": {"type": "text"}})
    second = first.corrected(ReadOptions(sheet=None, columns={"x": {"role": "other"}}))
    assert second == ReadOptions(delimiter=";", columns={"x": {"type": "text", "role": "other"}})


@pytest.mark.parametrize(
    ("written", "nudge"),
    [
        (["1.25", "3.5"], 0.004),
        (["2024-01-01 10:07", "2024-03-05 23:59"], 25),
        (["2024-01-01", "2024-02-01", "2023-12-01"], 12),
        (["2024-01-01", "2024-04-01"], 40),
    ],
)
def test_values_are_rounded_to_the_columns_grain(written, nudge):
    real = column(*written)
    for moved in (real.values + nudge, real.values - nudge):
        assert np.array_equal(real.rounded(moved), real.values)
