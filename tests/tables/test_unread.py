"""What a reader leaves out is reported if it could hold rows of people, and only then."""

import gzip
import io
import json
import zipfile

import openpyxl
import pandas as pd
import pytest
from openpyxl.comments import Comment

from tests.tables.files import cells, package_file, read, workbook, zipped


def people(start):
    numbers = range(start, start + 30)
    return pd.DataFrame(
        {
            "name": [f"Secret {chr(97 + n % 26)}{chr(97 + n // 26)}" for n in numbers],
            "age": [20 + n for n in numbers],
            "town": [("Ayr", "Ely", "St Ives")[n % 3] for n in numbers],
            "pay": [1000.5 + 7 * n for n in numbers],
        }
    )


SAFE, REAL = people(0), people(30)
CSV, REAL_CSV = SAFE.to_csv(index=False), REAL.to_csv(index=False)
RECORDS, REAL_RECORDS = SAFE.to_dict("records"), REAL.to_dict("records")
GRID, REAL_GRID = ([list(frame), *frame.to_numpy().tolist()] for frame in (SAFE, REAL))
WIDE = pd.DataFrame({f"item {n}": range(n, n + 30) for n in range(25)})
COMMENTED = "".join(f"# {line}\n" for line in REAL.to_csv(index=False, sep=" ").splitlines())
README = """# Clinic data, version 2.1

These rows were made by a model, and nobody in them exists.

## Columns

| Column | Type | Meaning |
| --- | --- | --- |
| `name` | text | Full name |
| `age` | integer | Years, 18 to 90 |
| `town` | category | Ayr, Ely, St Ives |
| `pay` | number | Euros a month |

## Licence

You may use, copy, change, merge, publish or sell this file, as long as you keep this notice.
"""


def beside(name, content):
    return zipped(**{"release.csv": CSV, name: content})


def with_part(name, content):
    with zipfile.ZipFile(sink := io.BytesIO(workbook(s=GRID)), "a") as archive:
        archive.writestr(name, content)
    return sink.getvalue()


def with_comments(texts):
    book = openpyxl.load_workbook(io.BytesIO(workbook(s=GRID)))
    for row, text in enumerate(texts, 1):
        book.active.cell(row, 1).comment = Comment(text, "author")
    book.save(sink := io.BytesIO())
    return sink.getvalue()


def with_attributes(**attributes):
    frame = SAFE.copy()
    frame.attrs = attributes
    return frame.to_parquet()


def with_levels(column, levels):
    return SAFE.astype({column: pd.CategoricalDtype([*set(SAFE[column]), *levels])}).to_parquet()


def with_labels(labels):
    return package_file(SAFE, "sav", variable_value_labels={"age": dict(enumerate(labels, 20))})


ZIP, KEYS, SHEETS = "the zip's other files", "the JSON's other keys", "the other sheets (source)"
PIVOT = "".join(f'<r><s v="{name}"/><n v="{age}"/></r>' for name, age, *_ in REAL_GRID)
LEAKS = {
    "a table beside the chosen one": (beside("real.csv", REAL_CSV), ZIP, {"sheet": "release.csv"}),
    "a table named like a licence": (beside("licence_holders.csv", REAL_CSV), ZIP),
    "a hidden file": (beside("__MACOSX/._release.csv", REAL_CSV), ZIP),
    "a compressed file": (beside(".old.csv.gz", gzip.compress(REAL_CSV.encode())), ZIP),
    "a PDF": (beside("report.pdf", "%PDF-1.7"), f"{ZIP} (report.pdf)"),
    "rows printed in a README": (beside("README.md", README + REAL.head().to_string()), ZIP),
    "rows between spaces": (beside("README", REAL.to_csv(sep=" ", header=False)), ZIP),
    "indented JSON": (beside(".a", json.dumps(REAL_RECORDS, indent=1)), ZIP),
    "a file for each person": (
        zipped(a=CSV, **{f".{n}": str(r) for n, r in enumerate(REAL_GRID)}),
        ZIP,
    ),
    "the outer of two zips": (zipped(**{"a.zip": zipped(a=CSV), ".b": REAL_CSV}), ZIP),
    "nested records": (json.dumps({"data": RECORDS, "source": {"rows": REAL_RECORDS}}), KEYS),
    "arrays": (json.dumps({"data": RECORDS, "source": REAL_GRID}), KEYS),
    "columns": (json.dumps({"data": RECORDS, **REAL.to_dict("list")}), KEYS),
    "a list of names": (json.dumps({"data": RECORDS, "name": list(REAL["name"])}), KEYS),
    "text in a key": (json.dumps({"body": {"data": RECORDS, "raw": REAL_CSV}}), KEYS),
    "a key of the outer object": (json.dumps({"a": {"data": RECORDS}, "b": REAL_GRID}), KEYS),
    "a key beside split": (json.dumps(SAFE.to_dict("split") | {"old": REAL_RECORDS}), KEYS),
    "a sheet": (workbook(release=GRID, source=REAL_GRID), SHEETS),
    "a sheet of names": (workbook(release=GRID, source=[row[:1] for row in REAL_GRID]), SHEETS),
    "a sheet on its side": (workbook(s=GRID, source=zip(*REAL_GRID, strict=True)), SHEETS),
    "a sheet of long cells": (workbook(s=GRID, source=[["a b c d e"] * 2] * 10), SHEETS),
    "cell comments": (with_comments(REAL_CSV.splitlines()), "comments"),
    "a pivot cache": (with_part("xl/pivotCache/pivotCacheRecords1.xml", PIVOT), "pivot"),
    "an embedded file": (with_part("xl/embeddings/a.xlsx", workbook(s=REAL_GRID)), "embedded"),
    "comment lines": (COMMENTED + CSV, "above"),
    "a table above": (REAL_CSV + CSV, "above", {"header_row": 32}),
    "a table above, in a workbook": (workbook(s=REAL_GRID + GRID), "above", {"header_row": 32}),
    "notes": (CSV + "\n" + "".join(COMMENTED.splitlines(True)[:10]), "below"),
    "a footer": (CSV + REAL_CSV, "below", {"footer_rows": 31}),
    "Parquet's metadata": (with_attributes(source=REAL_RECORDS), "metadata"),
    "unused levels": (with_levels("name", REAL["name"]), "the unused levels of 'name'"),
    "value labels": (with_labels(REAL["name"]), "the value labels of 'age'"),
    "SPSS's notes": (package_file(SAFE, "sav", note=REAL_CSV.splitlines()), "notes"),
}
ORDINARY = {
    "titles": "Clinic export\nMade on 5 May 2024, by us\nRows: 30\n\n" + CSV,
    "settings in comments": "".join(f"# setting {c}: 1\n" for c in "abcdefghijkl") + CSV,
    "notes": CSV + "\nSource: the clinic, 2024\n* Provisional\n",
    "a wide table's units": WIDE.to_csv().replace("\n", "\n" + ",kg" * 25 + "\n", 1),
    "a wide table's totals": WIDE.to_csv() + "Total" + ",465" * 25 + "\n",
    "a README": beside("README.md", README),
    "a README in UTF-16": beside("README.txt", README.encode("utf-16")),
    "macOS's files": zipped(
        **{"a/b.csv": CSV, "__MACOSX/a/._b.csv": b"\0\5\x16\7" * 50, "a/.DS_Store": bytes(6000)}
    ),
    "a web service's wrapper": json.dumps(
        {"status": "ok", "count": 30, "links": {"next": None, "self": "/a?page=1"}, "data": RECORDS}
    ),
    **{
        f"JSON by {orient}": WIDE.to_json(orient=orient)
        for orient in ("table", "split", "index", "columns")
    },
    "an empty sheet": workbook(s=GRID, Sheet2=[]),
    "a cover": workbook(cover=[["Clinic export"], ["Made on 5 May"]], s=GRID),
    "a codebook": workbook(
        s=[list(WIDE), *WIDE.to_numpy().tolist()],
        codebook=[["Name", "Type", "Meaning"], *([name, "integer", "A score"] for name in WIDE)],
    ),
    "a comment": with_comments(["As on the form, surname last"]),
    "pandas' metadata": WIDE.astype("category").to_parquet(),
    "attributes": with_attributes(model="trees", seed=1),
    "an unused level": with_levels("town", ["Rye"]),
    "value labels": with_labels(["Twenty", "Twenty-one"]),
}


@pytest.mark.parametrize("kind", LEAKS)
def test_rows_that_are_not_read_are_reported_by_their_place(kind):
    data, place, *options = LEAKS[kind]
    table = read(data, **dict(*options))
    assert cells(table["name"]) == SAFE["name"].tolist()
    (reported,) = table.unread
    assert place in reported
    assert "Secret" not in reported


@pytest.mark.parametrize("kind", ORDINARY)
def test_what_ordinarily_stands_beside_a_table_is_not(kind):
    table = read(ORDINARY[kind])
    assert (table.rows, table.unread) == (30, ())


@pytest.mark.parametrize("orient", ["split", "index", "columns"])
def test_an_index_in_json_is_read_unless_it_counts_the_rows(orient):
    ids = [7000 + 13 * n for n in range(30)]
    assert cells(read(SAFE.set_axis(ids).to_json(orient=orient))["column_1"]) == ids
    assert read(SAFE.set_axis(range(1, 31)).to_json(orient=orient)).names == list(SAFE)


def test_values_that_a_merged_cell_hides_are_read():
    with zipfile.ZipFile(io.BytesIO(workbook(s=GRID))) as book:
        parts = {name: book.read(name) for name in book.namelist()}
    merged = b'</sheetData><mergeCells><mergeCell ref="A2:A31"/></mergeCells>'
    sheet = "xl/worksheets/sheet1.xml"
    parts[sheet] = parts[sheet].replace(b"</sheetData>", merged)
    assert cells(read(zipped(**parts))["name"]) == SAFE["name"].tolist()


def test_every_member_of_a_gzip_is_read():
    assert read(gzip.compress(CSV.encode()) + gzip.compress(REAL_CSV.encode())).rows == 60
