"""The client, `assess --url` and the examples, against a real service."""

import json
import shlex
import shutil
from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

from examples.cohort import simulate_cohort
from synthgate.cli import app
from synthgate.client import ApiError, Client
from tests.manual import shell
from tests.needs import ROOT, need
from tests.results import cohort
from tests.service.deployment import ADMIN_KEY

COPIED = ["real.csv", "--synthetic", "copy.csv", "--holdout", "holdout.csv"]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SYNTHGATE_API_KEY", ADMIN_KEY)
    cohort(300).to_csv("real.csv", index=False)
    cohort(300, seed=2).to_csv("holdout.csv", index=False)
    cohort(300).head(200).to_csv("copy.csv", index=False)


@pytest.fixture
def client(embedded):
    with Client(embedded.url) as client:
        yield client


def test_the_client_uploads_waits_and_downloads(client):
    dataset = client.upload("real.csv", {"columns": {"bmi": {"role": "quasi_identifier"}}})
    assert {column.name: column.role for column in dataset.columns}["bmi"] == "quasi_identifier"
    job = client.run(dataset.id, synthesis={"method": "trees", "rows": 70})
    assert job.result.risk.membership.status == "computed"
    assert len(pd.read_parquet(client.download(job.id, "t.parquet", override="a test"))) == 70
    assert client.report(job.id, "r.pdf").read_bytes().startswith(b"%PDF")
    assert "real.csv" in client.report(job.id, "r.html").read_text()

    client.delete(dataset.id)
    with pytest.raises(ApiError) as raised:
        client.report(job.id, "r.pdf")
    assert raised.value.status == 410


def test_a_file_that_cannot_be_read_can_be_corrected_without_sending_it_again(client):
    with pytest.raises(ApiError) as raised:
        client.upload("real.csv", {"columns": {"diagnosis": {"type": "number"}}})
    assert raised.value.column == "diagnosis"
    mended = client.correct(raised.value.dataset_id, {"columns": {"diagnosis": {"type": None}}})
    assert mended.rows == 300


def test_assess_says_the_same_on_a_service_as_it_does_here(embedded, tmp_path):
    here = CliRunner().invoke(app, ["assess", *COPIED, "--out", "out"])
    local = json.loads((tmp_path / "out/result.json").read_text())
    there = CliRunner().invoke(app, ["assess", *COPIED, "--out", "out", "--url", embedded.url])
    remote = json.loads((tmp_path / "out/result.json").read_text())
    assert (there.exit_code, there.stdout) == (1, here.stdout)
    assert f"{embedded.url}/jobs/job_" in there.stderr
    assert remote | {"provenance": None} == local | {"provenance": None}
    assert not (tmp_path / "out/synthetic.csv").exists()


def test_a_wrong_key_exits_with_2(embedded):
    run = CliRunner().invoke(app, ["assess", *COPIED, "--url", embedded.url, "--key", "wrong"])
    assert run.exit_code == 2
    assert "key" in run.stderr


@pytest.mark.parametrize("fault", [("--method", "magic"), ("--holdout", "empty.csv")])
def test_a_refused_job_leaves_no_data_on_the_service(embedded, fault):
    Path("empty.csv").touch()
    before = embedded.api.get("/v1/datasets").json()
    run = CliRunner().invoke(app, ["assess", "real.csv", *fault, "--url", embedded.url])
    assert run.exit_code == 2
    assert embedded.api.get("/v1/datasets").json() == before


def example(*command, url=""):
    return shell(shlex.join(map(str, command)), SYNTHGATE_URL=url)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("program", "script"), [("bash", "with_curl.sh"), ("python", "with_python.py")]
)
def test_the_examples_get_a_release_and_its_report(embedded, program, script):
    need(shutil.which("curl"), "curl is not installed")
    simulate_cohort().to_csv("cohort.csv", index=False)
    run = example(program, ROOT / "examples" / script, "cohort.csv", url=embedded.url)
    assert (run.returncode, run.stdout) == (0, "pass\n"), run.stderr
    assert len(pd.read_csv("synthetic.csv")) == 8000
    assert Path("report.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.slow
def test_the_ci_step_stops_a_release_of_copies(embedded):
    script = ROOT / "examples/ci_step.sh"
    run = example(script, "real.csv", "copy.csv", "holdout.csv", url=embedded.url)
    assert run.returncode == 1, run.stderr
    assert "Stopped: the release breaks the policy" in run.stdout


@pytest.mark.slow
def test_the_demo_passes_and_ignores_the_settings_of_its_shell(tmp_path, monkeypatch):
    monkeypatch.setenv("SYNTHGATE_DATA_DIR", str(tmp_path / "precious"))
    monkeypatch.chdir(ROOT)
    run = example("python", "-m", "examples.demo", tmp_path / "demo")
    assert run.returncode == 0, run.stderr
    assert run.stdout.endswith(f"Verdict: pass\nReport: {tmp_path / 'demo/report.html'}\n")
    assert "simulated-cohort.csv" in (tmp_path / "demo/report.html").read_text()
    assert not (tmp_path / "precious").exists()
