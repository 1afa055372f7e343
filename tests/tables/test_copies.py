"""A copy is equal to its original, whatever saved it."""

import gzip
import io

import numpy as np
import pandas as pd
import pytest

from synthgate.engine.tables.reading import read_tables
from tests.tables.files import cells, one_column, package_file, read_both, source, unequal_columns

ROWS = 240


def people():
    rng = np.random.default_rng(4)

    def gappy(values):
        return pd.Series(values).mask(rng.random(ROWS) < 0.1)

    days = pd.Timestamp("1925-01-01") + pd.to_timedelta(rng.integers(0, 30_000, ROWS), "D")
    seen = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 10**8, ROWS), "s")
    return pd.DataFrame(
        {
            "age": gappy(rng.integers(18, 90, ROWS)).astype("Int64"),
            "sex": rng.choice(["Female", "Male"], ROWS),
            "zip": rng.choice(["02116", "00501", "10001", "60614"], ROWS),
            "town": gappy(rng.choice(["Besançon", "São Paulo", "New York", "Gießen"], ROWS)),
            "glucose": rng.choice(["None", "Norm", ">200"], ROWS),
            "pay": rng.integers(500, 90_000, ROWS),
            "bmi": rng.normal(26, 4, ROWS),
            "smoker": rng.random(ROWS) < 0.3,
            "born": gappy(days),
            "seen": seen,
        }
    )


REAL = people()
ORIGINAL = REAL.to_csv(index=False).encode()


def csv(frame, **settings):
    return frame.to_csv(index=False, **settings).encode(settings.get("encoding", "utf-8"))


def dated(day, time):
    return REAL.assign(born=REAL.born.dt.strftime(day), seen=REAL.seen.dt.strftime(day + time))


def excel(frame):
    frame.to_excel(sink := io.BytesIO(), index=False)
    return sink.getvalue()


def for_packages():
    return REAL.astype({"age": float, "smoker": float})


def labelled(format):
    coded = for_packages().assign(sex=(REAL.sex == "Male") + 1.0)
    return package_file(coded, format, variable_value_labels={"sex": {1: "Female", 2: "Male"}})


def serials(moments):
    return (moments - pd.Timestamp("1899-12-30")) / pd.Timedelta(days=1)


def german():
    frame = dated("%d.%m.%Y", " %H:%M:%S").assign(
        pay=[f"{pay:,}".replace(",", ".") for pay in REAL.pay],
        smoker=np.where(REAL.smoker, "WAHR", "FALSCH"),
    )
    return csv(frame, sep=";", decimal=",", encoding="cp1252")


SAVED = {
    "a DataFrame": lambda: REAL,
    "gzip": lambda: gzip.compress(ORIGINAL),
    "Parquet": lambda: REAL.to_parquet(),
    "single precision": lambda: REAL.astype({"bmi": "float32"}).to_parquet(),
    "xlsx": lambda: excel(REAL),
    "JSON Lines": lambda: REAL.to_json(
        orient="records", lines=True, date_format="iso", double_precision=15
    ),
    "SAS": lambda: package_file(for_packages(), "xport"),
    "SPSS with labels": lambda: labelled("sav"),
    "Stata with labels": lambda: labelled("dta"),
    "German Excel": german,
    "American dates": lambda: csv(dated("%m/%d/%Y", " %I:%M:%S %p"), sep="\t", encoding="utf-16"),
    "SAS dates": lambda: csv(dated("%d%b%Y", ":%H:%M:%S")),
    "two-digit years": lambda: csv(dated("%d/%m/%y", " %H:%M:%S")),
    "capitals": lambda: ORIGINAL.decode().upper(),
    "spacing": lambda: ORIGINAL.replace(b",", b" , ").replace(b"New York", b"New  York"),
    "through pandas": lambda: pd.read_csv(io.BytesIO(ORIGINAL)).to_csv(),
    "15 digits": lambda: csv(REAL, float_format="%.15g"),
    "saved again by Excel": lambda: csv(dated("%m/%d/%Y", " %H:%M"), float_format="%.10g"),
    "R's markers": lambda: csv(REAL, na_rep="NA"),
    "ones and zeros": lambda: csv(REAL.astype({"smoker": int})),
    "yes and no": lambda: csv(REAL.assign(smoker=np.where(REAL.smoker, "Y", "N"))),
    "a code for gaps": lambda: csv(REAL.assign(age=REAL.age.fillna(-999))),
    "another order": lambda: csv(REAL[REAL.columns[::-1]]),
    "no header": lambda: csv(REAL, header=False),
    "the wrong encoding": lambda: ORIGINAL.decode("cp1252"),
    "serial dates": lambda: csv(REAL.assign(born=serials(REAL.born), seen=serials(REAL.seen))),
}


@pytest.mark.parametrize("kind", SAVED)
def test_a_copy_has_the_encoding_of_its_original(kind):
    assert unequal_columns(*read_both(ORIGINAL, SAVED[kind]())) == []


@pytest.mark.parametrize("kind", SAVED)
def test_the_original_has_the_encoding_of_any_copy_taken_as_real(kind):
    real, other = read_both(SAVED[kind](), ORIGINAL)
    assert set(unequal_columns(real, other)) <= {"column_1"} - set(other.names)


@pytest.mark.slow
@pytest.mark.parametrize("kind", SAVED)
def test_a_copy_is_judged_a_copy(kind, tmp_path):
    import synthgate

    copy = SAVED[kind]()
    if not isinstance(copy, pd.DataFrame):
        (tmp_path / "copy").write_bytes(copy.encode() if isinstance(copy, str) else copy)
        copy = tmp_path / "copy"
    result = synthgate.assess(REAL, copy, population_size=10**6)
    assert result.verdict == "fail"
    assert result.risk.copied.value > 0.9


def matched(real, other):
    return [cells(table["x"]) for table in read_both(one_column(real), one_column(other))]


def test_an_ambiguous_release_takes_the_reading_that_fits():
    assert matched(["2024-03-04", "2024-05-06"], ["03/04/2024"])[1] == ["2024-03-04"]
    assert matched(["2024-04-03", "2024-05-06"], ["03/04/2024"])[1] == ["2024-04-03"]
    assert matched(["1200", "5000"], ["1.234"])[1] == [1234]
    assert matched(["1.2", "5"], ["1,234"])[1] == [1.234]


@pytest.mark.parametrize(
    ("real", "copy"),
    [
        (["03/04/2024", "05/06/2024"], ["2024-03-04", "2024-05-06"]),
        (["1.234", "987"], ["1234", "987"]),
        (["12%", "7%"], ["0.12", "0.07"]),
        (["Male", "MALE", "male ", "Female"], ["MALE", "MALE", "MALE", "FEMALE"]),
        (["None", "", "High"], ["", "", "High"]),
        (["250.10", "038", "V27", "E88"], ["250,1", "38.0", "v27", "e88"]),
        (["=1+1", "a"], ["'=1+1", "a"]),
        (["12345678901234567890", "1"], ["1.23456789012346E+19", "1"]),
        (["2024-01-01T12:00:00+02:00"], ["2024-01-01 10:00:00Z"]),
        (["2024-01-01T12:00:00+02:00"], ["2024-01-01 12:00:00"]),
        (["2024-03-05", "2023-12-24"], ["5. März 2024", "24. Dezember 2023"]),
        (["2024-03-05", "2023-12-24"], ["1709596800000", "1703376000000"]),
        (["2024-01-01 10:10:10"], ["2024-01-01 10:10:09.999999"]),
        (["4", "-8", "5"], ["4", "", "5"]),
        ([*range(30), "90+", "oops"], [*range(30), "90+", "OOPS"]),
    ],
)
def test_a_respelt_column_is_equal(real, copy):
    ours, theirs = matched(real, copy)
    assert ours == theirs


def test_values_that_differ_stay_different():
    real = ["a", "A", "2.5", "A+", "N", "F", "-1"]
    ours, theirs = matched(real, ["A", "a", "25", "A-", "N", "x", "1"])
    assert ours == real
    assert theirs == ["A", "a", "25", "A-", "N", "x", "1"]
    assert matched(["1.5", "16777217"], ["1.51", "16777218"])[1] == [1.51, 16777218]


def test_junk_in_a_number_column_is_read_and_reported():
    _, release = read_both(one_column(range(9)), one_column(["3", "secret", "20-29", "<5", "4.5"]))
    assert cells(release["x"]) == [3, None, 24.5, 5, 4.5]
    assert "3 cells not of type integer" in release.notices[0]


def test_a_column_empty_only_in_the_release_stays_as_gaps():
    assert matched(["1", "2"], ["", ""])[1] == matched(["a", "b"], ["", ""])[1] == [None, None]


def test_names_are_matched_and_extra_columns_kept_and_noted():
    real, release = read_both(
        "Marital status,2nd job,household_income\na,b,1\n",
        "ssn,HOUSEHOL,X2nd.job,marital.status\n5,1,b,a\n",
    )
    assert release.names == [*real.names, "ssn"]
    assert "The real data lacks 1 column: 'ssn'" in release.notices[0]


def test_all_tables_share_one_vocabulary():
    tables = read_tables(*(source(one_column(level)) for level in ("ab", "cb", "dc")))
    assert [table["x"].values.tolist() for table in tables] == [[0, 1], [2, 1], [3, 2]]
    assert all(table["x"].levels.to_pylist() == list("abcd") for table in tables)


def test_codes_declared_missing_are_kept_unless_the_copy_has_lost_them():
    frame = pd.DataFrame({"x": [1.0, -1, -2, np.nan], "group": list("aaaa")})
    real = package_file(frame, "sav", missing_ranges={"x": [-1, -2]})
    kept, _ = read_both(real, one_column([1, -1, -2, ""]))
    assert cells(kept["x"]) == [1, -1, -2, None]
    assert unequal_columns(*read_both(real, one_column([1, "", "", ""]))) == []
    assert unequal_columns(*read_both(one_column([1, "", "", ""]), real)) == []
