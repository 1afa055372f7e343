import json
from importlib.metadata import version

import pandas as pd
import pytest
from typer.testing import CliRunner

from examples.cohort import simulate_cohort
from synthgate.cli import app
from tests.results import AS_SHOWN, MARKUP, cohort


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "1000")
    cohort(300).to_csv("real.csv", index=False)
    cohort(300, seed=1).to_csv("fresh.csv", index=False)
    cohort(300, seed=2).to_csv("holdout.csv", index=False)
    cohort(300).head(200).to_csv("copy.csv", index=False)


def assess(*arguments):
    return CliRunner().invoke(app, ["assess", *arguments])


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def test_a_pass_exits_with_0_and_writes_the_result_the_reports_and_the_table(tmp_path):
    cohort(3000).to_csv("real.csv", index=False)
    cohort(3000, seed=1).to_csv("fresh.csv", index=False)
    cohort(3000, seed=2).to_csv("holdout.csv", index=False)
    run = assess(
        *("real.csv", "--synthetic", "fresh.csv", "--holdout", "holdout.csv", "--out", "out"),
        *("-q", "age, sex", "-s", "diagnosis", "--population-size", "100000", "--json"),
    )
    assert run.exit_code == 0
    printed = json.loads(run.stdout)
    assert printed == json.loads((tmp_path / "out/result.json").read_text())
    assert (printed["verdict"], printed["roles"]["quasi_identifiers"]) == ("pass", ["age", "sex"])
    assert names(tmp_path / "out") == ["report.html", "report.pdf", "result.json", "synthetic.csv"]


def test_a_fail_exits_with_1_and_leaves_no_table_unless_overridden(tmp_path):
    failing = ("real.csv", "--synthetic", "copy.csv", "--holdout", "holdout.csv", "--out", "out")
    run = assess(*failing, "--override", "to find the fault")
    assert (run.exit_code, len(pd.read_csv("out/synthetic.csv"))) == (1, 200)
    assert "did not pass" in run.stderr

    run = assess(*failing)
    assert run.exit_code == 1
    assert "FAIL" in run.stdout
    assert "--override" in run.stderr
    assert names(tmp_path / "out") == ["report.html", "report.pdf", "result.json"]


def test_inconclusive_exits_with_3_and_markup_in_a_name_stays_text():
    quoted = '"{}"'.format(MARKUP.replace('"', '""'))
    pd.read_csv("fresh.csv").drop(columns=MARKUP).to_csv("fresh.csv", index=False)
    run = assess("real.csv", "--synthetic", "fresh.csv", "-q", f"age,{quoted}")
    assert run.exit_code == 3
    assert AS_SHOWN in run.stdout
    assert not {"\x1b", "\u202e"} & set(run.output)


def test_options_join_the_settings_file_and_corrections_are_applied(tmp_path):
    (tmp_path / "job.json").write_text('{"seed": 1, "synthesis": {"method": "trees", "rows": 9}}')
    (tmp_path / "reading.json").write_text('{"columns": {"bmi": {"role": "quasi_identifier"}}}')
    run = assess(
        *("real.csv", "--settings", "job.json", "--reading", "reading.json"),
        *("--rows", "50", "--json"),
    )
    result = json.loads(run.stdout)
    assert (result["provenance"]["seed"], result["synthesis"]["requested"]) == (1, "trees")
    assert result["sizes"]["release_rows"] == 50
    assert "bmi" in result["roles"]["quasi_identifiers"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["absent.csv"], "absent.csv"),
        (["real.csv", "-q", "aeg"], "'age'"),
        (["real.csv", "--method", "magic"], "unknown method"),
        (["real.csv", "--policy", "lax"], "default"),
        (["real.csv", "--settings", "real.csv"], "not JSON"),
        (["real.csv", "--out", "out", "--format", "doc"], "--format"),
        (["real.csv", "--out", "real.csv"], "real.csv"),
        (["real.csv", "--url", "localhost", "--key", "k"], "http://"),
    ],
)
def test_an_error_exits_with_2_and_names_its_cause(arguments, cause):
    run = assess(*arguments, "--json")
    assert (run.exit_code, run.stdout) == (2, "")
    assert cause in run.stderr


@pytest.mark.parametrize("crash", [ValueError("a cell"), MemoryError(), KeyboardInterrupt()])
def test_a_crash_exits_with_2_and_quotes_no_cell(crash, monkeypatch):
    def stop(*_, **__):
        raise crash

    monkeypatch.setattr("synthgate.library.run", stop)
    run = assess("real.csv")
    assert run.exit_code == 2
    assert "a cell" not in run.output


def test_an_input_is_never_overwritten(tmp_path):
    before = (tmp_path / "copy.csv").rename("synthetic.csv").read_bytes()
    assert assess("real.csv", "--synthetic", "synthetic.csv", "--out", ".").exit_code == 2
    assert (tmp_path / "synthetic.csv").read_bytes() == before


def test_a_table_in_another_format_is_the_users_own_and_stays(tmp_path):
    for name in ("synthetic.xlsx", "result.json"):  # as after an assessment of that workbook
        (tmp_path / name).touch()
    pd.read_csv("copy.csv").to_parquet("synthetic.parquet")
    run = assess("real.csv", "--synthetic", "synthetic.parquet", "--out", ".")
    assert run.exit_code == 1
    assert {"synthetic.parquet", "synthetic.xlsx"} < set(names(tmp_path))
    assert "does not cover synthetic.xlsx" in run.stderr
    assert "synthetic.parquet" not in run.stderr


def test_the_version():
    assert CliRunner().invoke(app, ["--version"]).stdout == f"synthgate {version('synthgate')}\n"


@pytest.mark.slow
def test_the_advice_that_is_printed_can_be_given_back_and_passes(tmp_path):
    simulate_cohort().to_csv("real.csv", index=False)
    job = ("real.csv", "-q", "age,sex,region,admitted", "-s", "")
    run = assess(*job)
    assert run.exit_code == 3
    (tmp_path / "job.json").write_text(run.stdout.splitlines()[-1])
    assert assess(*job, "--settings", "job.json").exit_code == 0
