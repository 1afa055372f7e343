"""No one person's cell decides how a private release is typed or written."""

import pytest

from synthgate.engine.plan import plan_job
from synthgate.engine.spec import JobSpec
from synthgate.engine.tables.profile import profile
from synthgate.engine.tables.source import ReadOptions
from synthgate.engine.tables.writing import write_table
from synthgate.errors import InputError
from tests.needs import need_extra
from tests.private.fitting import fit, sample
from tests.tables.files import one_column, read

PRIVATE = JobSpec(synthesis={"method": "mst", "epsilon": 1})
NUMBERS = [n % 40 for n in range(200)]


def planned(text, spec=PRIVATE, **options):
    need_extra("dp", "opendp")
    return plan_job(spec, profile(read(text, **options), ReadOptions(**options)))


@pytest.mark.parametrize(
    ("usual", "odd", "type"),
    [
        (NUMBERS, ["007"], "integer"),
        (NUMBERS, ["V27", "E11"], "integer"),
        (["2024-01-31"] * 200, ["2024-01-31 10:30"], "date"),
        (["true", "false"] * 100, ["maybe"], "category"),
        ([""] * 200, ["5"], "number"),
    ],
)
def test_a_type_that_a_person_or_two_decide_must_be_given(usual, odd, type):
    text = one_column(usual + odd)
    assert read(text)["x"].type != read(one_column(usual))["x"].type
    with pytest.raises(InputError) as raised:
        planned(text)
    assert (raised.value.code, raised.value.column) == ("type_required", "x")
    planned(text, columns={"x": {"type": type}})
    planned(text, JobSpec())
    planned(one_column(usual))
    planned(one_column(usual + odd * 3))


@pytest.mark.parametrize("odd", ["25/01/2020", "03/02/2020"])
def test_an_order_of_day_and_month_that_one_person_decides_must_be_given(odd):
    usual = [f"{month:02}/01/2020" for month in range(1, 13)] * 20
    text = one_column([*usual, odd])
    assert read(text)["x"].values[1] != read(one_column(usual))["x"].values[1]
    for options in ({}, {"columns": {"x": {"type": "date"}}}):
        with pytest.raises(InputError, match="date_format"):
            planned(text, **options)
    planned(text, columns={"x": {"date_format": "%m/%d/%Y"}})
    planned(text, date_format="%d/%m/%Y")
    planned(one_column(usual))
    planned(one_column(usual + [odd] * 3))


def test_one_person_s_many_rows_count_once():
    rows = [*enumerate(NUMBERS), *[(999, "007")] * 10]
    with pytest.raises(InputError, match="One or two people"):
        planned("patient_id,x\n" + "".join(f"{person},{x}\n" for person, x in rows))


@pytest.mark.usefixtures("seeded_noise")
def test_one_person_s_spelling_and_accent_stay_out_of_the_release():
    need_extra("dp", "opendp")
    text = "ill,town\nTRUE,Orléans près de Saint-Étienne\n" + "true,Ayr\nfalse,Ely\n" * 200
    written = write_table(sample(fit("mst", read(text.encode("cp1252")), 10.0), 50))
    assert written.startswith(b"ill,town\n")
    assert b"true" in written


def test_the_default_target_varies_unless_counts_must_not_choose_it():
    text = "smoker,default\n" + "yes,no\nno,no\n" * 200 + "no,yes\n" * 3
    assert planned(text, JobSpec()).roles.target == "smoker"
    assert planned(text).roles.target == "default"
