"""Files as people save them read as the clean file does, and broken ones say what is wrong."""

import gzip
import io
import json
import lzma
import re
from datetime import date, datetime

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from synthgate.engine.tables.profile import profile
from synthgate.errors import InputError
from tests.tables.files import cells, content, package_file, read, workbook, zipped

HEADER = "name,age,pay,seen"
ROWS = [
    "Zoé Müller,34,1200.5,2024-01-31",
    "François Dupré,51,980,2023-12-01",
    "Hélène Garçon,,15000.25,2024-02-29",
    "René Lefèvre,28,77.1,2022-07-04",
]
CLEAN = "\n".join([HEADER, *ROWS, ""])
EXPECTED = {
    "name": ("category", ["Zoé Müller", "François Dupré", "Hélène Garçon", "René Lefèvre"]),
    "age": ("integer", [34, 51, None, 28]),
    "pay": ("number", [1200.5, 980, 15000.25, 77.1]),
    "seen": ("date", ["2024-01-31", "2023-12-01", "2024-02-29", "2022-07-04"]),
}
CELLS = [
    [name, age, pay, date.fromisoformat(seen)]
    for name, age, pay, seen in zip(*(values for _, values in EXPECTED.values()), strict=True)
]
RECORDS = [
    dict(zip(EXPECTED, row, strict=True))
    for row in zip(*(values for _, values in EXPECTED.values()), strict=True)
]


SAME = {
    "clean": CLEAN,
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "thousands": CLEAN.replace("1200.5", '"1,200.5"').replace("15000.25", '"15,000.25"'),
    "points for thousands": CLEAN.replace(",", ";").replace(".", ",").replace("15000", "15.000"),
    "spaces for thousands": CLEAN.replace("15000", "15\N{NO-BREAK SPACE}000"),
    "CR": CLEAN.replace("\n", "\r"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "no last line break": CLEAN.rstrip(),
    "BOM": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "spaces after commas": CLEAN.replace(",", ", "),
    "all quoted": "\n".join('"' + '", "'.join(r.split(",")) + '"' for r in [HEADER, *ROWS]),
    "rows end in a comma": "\n".join([HEADER, *(f"{row}," for row in ROWS)]),
    "lines end in another delimiter": CLEAN.replace("\n", ";;\r\n"),
    "semicolons, and lines end in commas": CLEAN.replace(",", ";").replace("\n", ",,\n"),
    "gzip": gzip.compress(CLEAN.encode()),
    "zip": zipped(**{"data/people.csv": CLEAN, "README.txt": "Hello", "__MACOSX/._people": "x"}),
    "JSON Lines": "".join(json.dumps(record) + "\n" for record in RECORDS),
    "JSON array": json.dumps(RECORDS, indent=2),
    "xz": lzma.compress(CLEAN.encode()),
    "R's write.table": re.sub(
        r"(?m)^([^,]+)", r'"\1"', CLEAN.strip().replace(",,", ",NA,")
    ).replace(",", " "),
    "each line in one cell": "".join(f'"{line}"\r\n' for line in [HEADER, *ROWS]),
    "one line in one cell": CLEAN.replace(ROWS[1], f'"{ROWS[1]}"'),
    "formulas that hold text": re.sub(r"(?m)^(\w+ \w+)", r'="\1"', CLEAN),
    "Oracle's dates": CLEAN.replace("2024-01-31", "31-JAN-24 12.00.00.000000 AM"),
    "Spanish dates": CLEAN.replace("2024-01-31", "31 de enero de 2024"),
    "Polish dates": CLEAN.replace("2023-12-01", "1 grudnia 2023"),
    "JSON from a web service": json.dumps({"meta": {"page": 1}, "body": {"rows": RECORDS}}),
    **{
        f"JSON by {orient}": pd.DataFrame(RECORDS).to_json(orient=orient)
        for orient in ("columns", "index", "split")
    },
    "xlsx": workbook(people=[list(EXPECTED), *CELLS]),
}
WITH_MARGINS = {
    "title rows": ("Clinic export\nMade on 5 May, by us\n\n" + CLEAN, "above the header"),
    "padded title": ("Clinic export,,,\n,,,\n" + CLEAN, "above the header"),
    "padded title with a comma": (
        "Clinic, all wards;;;\n" + CLEAN.replace(",", ";").replace(".", ","),
        "above the header",
    ),
    "comments": ("# one, two, three, four, five\n" + CLEAN, "above the header"),
    "psql": (
        CLEAN.replace(",", " | ").replace("seen", "seen\n--+--+--+--") + "(4 rows)\n",
        "1 row",
    ),
    "sqlcmd": (CLEAN.replace("seen", "seen\n----,---,---,----"), "further header row"),
    "COPY": (CLEAN.replace(",,", ",\\N,").replace(",", "\t") + "\\.\n", "1 row of totals"),
    "sep line": ("sep=;\n" + CLEAN.replace(",", ";"), "above the header"),
    "blank rows": (CLEAN.replace("\nRené", "\n\n,,,\nRené"), "2 blank rows, from line 5"),
    "empty columns": (CLEAN.replace("\n", ",,\n"), "2 empty columns"),
    "totals": (CLEAN + "Total,113,17257.85,\n", "1 row of totals or notes"),
    "notes": (CLEAN + "\nSource: the clinic\nProvisional\n", "2 rows of totals or notes"),
    "units": ("\n".join([HEADER, ",years,EUR,date", *ROWS]), "further header row"),
    "group header": (",Person,Visit,\n" + CLEAN, "above the header"),
    "header again": ("\n".join([HEADER, *ROWS[:2], HEADER, *ROWS[2:]]), "1 repeat of the header"),
    "xlsx": (
        workbook(s=[[], [None, "Title"], [], *([None, *r] for r in [list(EXPECTED), *CELLS])]),
        "the header, which is on line 4",
    ),
}


@pytest.mark.parametrize("kind", SAME)
def test_reads_as_the_clean_file(kind):
    table = read(SAME[kind])
    assert content(table) == EXPECTED
    assert table.notices == ()


@pytest.mark.parametrize("kind", WITH_MARGINS)
def test_what_stands_around_the_table_is_left_out_with_a_notice(kind):
    data, notice = WITH_MARGINS[kind]
    table = read(data)
    assert content(table) == EXPECTED
    assert notice in " ".join(table.notices)


def test_sparse_first_and_last_rows_are_data():
    table = read("name,age,pay\nAl,unknown,NA\nBo,3,4\nCy,5,6\nDi Lee,,\n")
    assert cells(table["name"]) == ["Al", "Bo", "Cy", "Di Lee"]


def test_a_row_of_gaps_written_by_pandas_is_data():
    assert cells(read('a\n1\n""\n3\n')["a"]) == [1, None, 3]


def test_lists_in_a_cell_do_not_pass_for_the_delimiter():
    table = read("id,codes\n" + "".join(f"{n},A;B;C;D\n" for n in range(30)))
    assert cells(table["codes"]) == ["A;B;C;D"] * 30


def test_a_file_with_no_header_keeps_its_first_row():
    table = read("\n".join(ROWS))
    assert cells(table["column_2"]) == [34, 51, None, 28]
    assert "set `header_row` to 1" in table.notices[0]


def test_years_as_names_are_a_header():
    assert read("town,2019,2020\nAyr,5,6\nEly,7,8\n").names == ["town", "2019", "2020"]


def test_row_names_from_r_become_a_column():
    assert content(read('"a","b"\n"1",5,"x"\n"2",6,"y"\n'))["a"] == ("integer", [5, 6])


def test_a_short_row_is_kept_and_reported():
    table = read("a,b,c\n1,2,3\n4,5\n6,7,8\n")
    assert cells(table["c"]) == [3, None, 8]
    assert "fewer cells than the header, the first on line 3" in table.notices[0]


def test_a_row_with_too_many_cells_gives_the_line_and_both_counts():
    with pytest.raises(InputError, match="Line 4 has 3 cells, but the header has 2") as raised:
        read('a,b\n"two\nlines",1\nsecret,2,3\nx,4\n')
    assert raised.value.line == 4
    assert "secret" not in str(raised.value)


@pytest.mark.parametrize(
    ("data", "code"),
    [
        (b"", "empty_file"),
        (b" \n\n", "empty_file"),
        (gzip.compress(b""), "empty_file"),
        (b"a,b\n", "no_rows"),
        (workbook(s=[["a", "b"]]), "no_rows"),
        (workbook(s=[]), "empty_file"),
        (bytes(range(256)) * 4, "binary_file"),
        (b'a,b\n1,"secret\n2,x\n', "broken_quotes"),
        (b'a,b\n1,"secret\n2,"x"\n3,y\n', "broken_quotes"),
        (gzip.compress(CLEAN.encode())[:-9], "unreadable_file"),
        (b"PAR1\x15secret", "unreadable_file"),
        (b"$FL2@(#) secret", "unreadable_file"),
        (b'{"a": 1}\n{"a": secret}\n', "invalid_json"),
        (zipped(a=CLEAN, b=CLEAN), "not_one_table"),
        (package_file(pd.DataFrame({"a": ["secret"]}), "xport") * 2, "not_one_table"),
        (zipped(), "empty_file"),
        (b'{"a": [{"x": 1}], "b": [{"x": "secret"}]}', "not_one_table"),
        (b'[["secret", 1], ["b", 2]]', "invalid_json"),
        (b"INSERT INTO t VALUES ('secret', 1);\n" * 3, "unsupported_format"),
        (b"<html><table><tr><td>secret</td></tr></table></html>", "unsupported_format"),
        (zipped(**{"META-INF/manifest.xml": "secret"}), "unsupported_format"),
        (
            b"name      age town\n" + b"secret, A  34 Ayr\nB          51 Ely\n" * 3,
            "unsupported_format",
        ),
        (
            package_file(pd.DataFrame({"a": ["secrete"]}), "xport").replace(b"rete", b"ret\xe9"),
            "wrong_encoding",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unreadable_file_says_why_and_quotes_no_cell(data, code):
    with pytest.raises(InputError) as raised:
        read(data)
    assert raised.value.code == code
    assert "secret" not in str(raised.value)


def test_names_may_hold_anything():
    table = read('a b,a.b,[x],"say ""hi""","two\nlines",<b>\n1,2,3,4,5,6\n')
    assert table.names == ["a b", "a.b", "[x]", 'say "hi"', "two\nlines", "<b>"]


def test_names_that_collide_are_named():
    with pytest.raises(InputError, match=r"Columns 1 and 3 .* 'Age' and 'age'"):
        read("Age,sex, age\n1,f,2\n")


def test_guesses_are_shown():
    described = profile(read("Title\n" + SAME["semicolons and decimal commas"]))
    guesses = described.guesses
    assert (guesses.encoding, guesses.delimiter, guesses.header_row) == ("utf-8", ";", 2)
    assert described["pay"].decimal_mark == ","
    assert described["seen"].date_format == "%Y-%m-%d"


def test_guesses_can_be_corrected():
    data = "x\ny\na:b\nЮлия:1\nTotal:1\n".encode("koi8-r")
    table = read(data, encoding="koi8-r", delimiter=":", header_row=3, footer_rows=0)
    assert cells(table["a"]) == ["Юлия", "Total"]
    assert read("a,b\nc,d\n", header_row=0).rows == 2


def test_a_sheet_or_a_member_can_be_chosen():
    book = workbook(cover=[["About this file"]], first=[["a", "b"], [1, 2]], second=[["c"], [3]])
    assert read(book).names == ["a", "b"]
    assert profile(read(book)).guesses.sheets == ("cover", "first", "second")
    assert read(book, sheet="second").names == ["c"]
    assert read(zipped(a="x\n1\n", b="y\n2\n"), sheet="b").names == ["y"]
    with pytest.raises(InputError, match="There is no sheet 'third'"):
        read(book, sheet="third")


def test_a_workbook_keeps_text_that_looks_like_something_else():
    table = read(workbook(s=[["zip", "land"], ["007", "NA"], ["02116", "ZA"]]))
    assert content(table) == {
        "zip": ("category", ["007", "02116"]),
        "land": ("category", ["NA", "ZA"]),
    }


def test_json_records_may_be_nested_and_differ_in_their_keys():
    table = read('{"a": {"b": 1}, "c": [1, 2]}\n{"d": true, "e": 9007199254740993}\n')
    assert content(table) == {
        "a.b": ("integer", [1, None]),
        "c": ("category", ["[1, 2]", None]),
        "d": ("boolean", [None, "true"]),
        "e": ("category", [None, "9007199254740993"]),
    }


def test_quotation_marks_escaped_with_a_backslash():
    table = read("a,b\n" + "1,x\n" * 100 + '2,"say \\"hi\\", Al"\n')
    assert cells(table["b"])[-1] == 'say "hi", Al'
    assert cells(read('a,b\n"C:\\",1\n"\\""",2\n')["a"]) == ["C:\\", '\\"']


def test_a_cell_merged_down_a_column_holds_its_value_in_each_row():
    frame = pd.DataFrame({"ward": list("aabb"), "bed": [1, 2, 1, 2], "age": [30, 40, 50, 60]})
    frame.set_index(["ward", "bed"]).to_excel(sink := io.BytesIO(), startrow=2, startcol=1)
    assert content(read(sink.getvalue())) == content(read(frame))


def test_other_sheets_are_listed_unless_empty_and_reported_if_they_continue_the_table():
    table = [list(EXPECTED), *CELLS]
    first = read(workbook(north=table, south=[["Title"], *table], blank=[]))
    assert first.layout.sheets == ("north", "south")
    assert "'south' has the same columns" in first.notices[0]
    assert read(workbook(north=table, blank=[])).notices == ()


def test_formulas_that_were_never_calculated_are_reported():
    assert "no stored result" in read(workbook(s=[["a", "b"], [1, "=A2*2"]])).notices[0]


def test_a_workbook_can_be_chosen_from_a_zip():
    books = zipped(a=workbook(s=[["x"], [1]]), b=workbook(s=[["y"], [2]]))
    assert read(books, sheet="b").names == ["y"]


def test_parquet_from_spark():
    table = pa.table({"until": [datetime(9999, 12, 31)], "home": [{"zip": "02116", "floor": 2}]})
    pq.write_table(table, sink := io.BytesIO(), use_deprecated_int96_timestamps=True)
    assert content(read(sink.getvalue())) == {
        "until": ("date", ["9999-12-31"]),
        "home.zip": ("category", ["02116"]),
        "home.floor": ("integer", [2]),
    }


def test_a_stray_quotation_mark_far_down_swallows_no_rows():
    with pytest.raises(InputError, match="quotation mark on line 102"):
        read("a,b\n" + "1,x\n" * 100 + '2,"y\n3,z\n4,"w"\n5,x\n')


def test_a_first_row_of_plus_and_minus_is_data():
    assert cells(read("ER,PR,HER2\n+,-,-\n-,+,-\n-,-,+\n")["ER"]) == ["+", "-", "-"]


@pytest.mark.parametrize("name", ["# of beds", "FEA1", "PGDMP", "PARE", "Pragma id"])
def test_a_first_name_is_not_taken_for_a_comment_or_a_format(name):
    assert read(f"{name},x\n,EUR\n1,3\n2,4\n5,6\n").names == [name, "x"]
