import gzip
import io
import subprocess
import sys

import openpyxl
import pandas as pd
import pytest

from synthgate.engine.tables.profile import profile
from synthgate.engine.tables.source import Limits
from synthgate.errors import LimitError
from tests.tables.files import package_file, read, workbook

FRAME = pd.DataFrame({"a": range(400), "b": "x" * 30, "c": 1.5})
FILES = {
    "csv": FRAME.to_csv(index=False),
    "quoted csv": FRAME.assign(b="x\n" * 15 + "x").to_csv(index=False),
    "gzip": gzip.compress(FRAME.to_csv(index=False).encode()),
    "jsonl": FRAME.to_json(orient="records", lines=True),
    "parquet": FRAME.to_parquet(),
    "xlsx": workbook(s=[list(FRAME), *FRAME.to_numpy().tolist()]),
    "sav": package_file(FRAME, "sav"),
    "xpt": package_file(FRAME, "xport"),
}
TOO_LOW = {"bytes": 3000, "rows": 399, "columns": 2, "cell_length": 29, "cells": 1199}


@pytest.mark.parametrize("format", FILES)
def test_each_limit_is_enforced_and_named(format):
    for name, limit in TOO_LOW.items():
        with pytest.raises(LimitError, match=f"limit of {limit:,} .* `{name}` limit"):
            read(FILES[format], Limits(**{name: limit}))
    assert read(FILES[format], Limits(rows=400, columns=3, cell_length=31, cells=1200)).rows == 400


def test_a_workbook_with_one_far_cell_is_refused_before_it_is_loaded():
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = "x"
    book.save(sink := io.BytesIO())
    with pytest.raises(LimitError):
        read(sink.getvalue())


@pytest.mark.slow
def test_a_decompression_bomb_is_refused_without_being_held(tmp_path):
    (tmp_path / "bomb").write_bytes(gzip.compress(b"1,2\n" * 2**22) * 200)
    script = """
import pathlib, sys
from synthgate.engine.tables.reading import Source, read_table
try:
    read_table(Source(pathlib.Path(sys.argv[1])))
except Exception as error:
    print(error.code, pathlib.Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
"""
    output = subprocess.check_output([sys.executable, "-c", script, tmp_path / "bomb"], text=True)
    code, peak_kilobytes = output.split()
    assert code == "limit_bytes"
    assert int(peak_kilobytes) < 500_000


def test_300_000_distinct_strings():
    table = read("key,n\n" + "".join(f"k{n},1\n" for n in range(300_000)))
    assert (table["key"].type, profile(table)["key"].distinct) == ("text", 300_000)


@pytest.mark.slow
def test_22_000_columns(shared):
    described = profile(read(shared / "expression" / "breast_vs_colon_chowdary2006.csv.gz"))
    assert (described.rows, len(described.columns)) == (104, 22_284)
    assert {column.type for column in described.columns[1:]} <= {"number", "integer"}
    assert described.named("identifier") == ()
