import contextlib
import csv
import io
from datetime import datetime
from unittest import mock

import numpy as np
import pandas as pd
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from synthgate.engine.tables.archive import dump_table, load_table
from synthgate.engine.tables.formats import delimited
from synthgate.engine.tables.profile import profile
from synthgate.engine.tables.writing import to_frame, write_table
from synthgate.errors import InputError
from tests.tables.files import cells, content, read, read_both, source, unequal_columns

seeded = settings(
    max_examples=60, derandomize=True, deadline=None, database=None, phases=[Phase.generate]
)

PIECES = [
    *("0", "1", "07", "12", "31", "234", "2024", "20240131", "1e400", "9" * 20, "1e-320"),
    *".,;\t|-+/: \"\n\r%$()='",
    *("NA", "N", "nan", "inf", "true", "no", "Jan", "T", "Z", "PM", "Total", "é", "٣", "x", "{"),
    *("2024-01-31", "03/04/24", "10:30", "+01:00", "1.234", "1,234", "0000-00-00"),
]
junk = st.lists(st.sampled_from(PIECES), max_size=3).map("".join)
words = st.text(st.characters(categories=["L", "N", "P", "S"]) | st.sampled_from(" \n"), max_size=8)
KINDS = [
    st.integers(-(2**53) + 1, 2**53 - 1),
    st.floats(allow_nan=False),
    st.decimals(-1000, 1000, places=3).map(float),
    st.booleans(),
    st.dates(),
    st.datetimes(datetime(1850, 1, 1), datetime(2100, 1, 1)),
    words.map("w{}w".format),
]


@st.composite
def frames(draw, kinds):
    rows = draw(st.integers(1, 6))
    chosen = draw(st.lists(st.sampled_from(kinds), min_size=1, max_size=3))
    columns = [draw(st.lists(kind | st.none(), min_size=rows, max_size=rows)) for kind in chosen]
    frame = pd.DataFrame(dict(zip("abc", columns, strict=False)), dtype=object)
    return frame.assign(row=range(rows), group="g")


@seeded
@given(frames(KINDS), st.sampled_from(["csv", "parquet", "xlsx"]))
def test_write_then_read_is_the_identity(frame, format):
    table = read(frame)
    again = read(write_table(load_table(dump_table(table)), format))
    assert content(again) == content(table)
    assert all(np.array_equal(c.values, again[c.name].values, equal_nan=True) for c in table)


@seeded
@given(frames([junk, st.sampled_from(PIECES)]), st.sampled_from(["csv", "parquet"]))
def test_a_schema_accepts_its_own_data_and_its_own_output(frame, format):
    real, again = read_both(frame, frame)
    assert unequal_columns(real, again) == []
    assert content(real) == content(read(frame))
    written = source(write_table(real, format), header_row=1, encoding="utf-8")
    assert unequal_columns(*read_both(frame, written)) == []


@settings(seeded, max_examples=120)
@given(st.lists(st.lists(junk, max_size=4), max_size=6), st.sampled_from(",;\t"), st.booleans())
def test_any_grid_is_read_or_clearly_refused(rows, delimiter, quoted):
    text = "\n".join(map(delimiter.join, rows))
    if quoted:
        csv.writer(sink := io.StringIO(), delimiter=delimiter).writerows(rows)
        text = sink.getvalue()
    try:
        table = read(text)
    except InputError as error:
        assert error.code != "unreadable_file", "a fault of ours was reported as the file's"  # noqa: PT017
        return
    profile(table).model_dump_json()
    assert len(to_frame(table)) == table.rows
    assert write_table(table, "xlsx")
    assert unequal_columns(*read_both(text, text)) == []


@seeded
@given(
    frames(KINDS),
    frames([junk, *KINDS]),
    st.sampled_from(["integer", "number", "date", "datetime", "boolean", "text"]),
)
def test_any_release_is_read_and_any_correction_is_followed_or_refused(real, release, type):
    assert len(cells(read_both(real, release)[1]["a"])) == len(release)
    with contextlib.suppress(InputError):
        table = read(release, columns={"a": {"type": type}})
        assert table["a"].type == type
        assert write_table(table, "csv")


@settings(seeded, max_examples=40)
@given(
    st.lists(
        st.lists(
            st.sampled_from(["", "x", "7", '"a\nb"', '"c,""d"', 'f"']), min_size=1, max_size=3
        ),
        max_size=4,
    ),
    st.sampled_from(["\n", "\r\n"]),
    st.booleans(),
)
def test_the_quick_reader_of_text_agrees_with_the_strict_one(rows, newline, ended):
    text = newline.join(["a,b,c", *["1,2,3"] * 60, *map(",".join, rows)]) + newline * ended

    def outcome():
        try:
            table = read(text)
        except InputError as error:
            return error.code, error.line
        return content(table), table.notices

    quick = outcome()
    with mock.patch.object(delimited, "_read_regular", return_value=None):
        assert quick == outcome()
