"""The base install, from a wheel and from a git URL, runs the main job outside the checkout."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from examples.cohort import simulate_cohort
from tests.needs import ROOT, need

UV = shutil.which("uv") or shutil.which("uv", path=ROOT / ".tools" / "bin")


def wheel(folder):
    subprocess.run([UV, "build", "--quiet", "--wheel", "--out-dir", folder, ROOT], check=True)
    return next(folder.glob("*.whl"))


def git_url(folder):
    need((ROOT / ".git").exists(), "this is not a git checkout")
    return f"git+{ROOT.as_uri()}"


@pytest.mark.slow
@pytest.mark.parametrize("package", [wheel, git_url])
def test_an_install_runs_the_main_job(package, tmp_path):
    need(UV, "uv is not installed")

    def run(*command):
        settings = os.environ | {"SYNTHGATE_DATA_DIR": str(tmp_path / "data"), "PYTHONPATH": ""}
        return subprocess.check_output(command, cwd=tmp_path, env=settings)

    run(UV, "venv", "--quiet", "--python", sys.executable, "env")
    run(UV, "pip", "install", "--quiet", "--no-config", "--python", "env", package(tmp_path))
    simulate_cohort().to_csv(tmp_path / "cohort.csv", index=False)
    run("env/bin/synthgate", "migrate")
    options = ["--population-size", "1000000", "--out", "out", "--json"]
    result = json.loads(run("env/bin/synthgate", "assess", "cohort.csv", *options))
    assert result["verdict"] == "pass"
    assert (tmp_path / "out" / "report.pdf").read_bytes().startswith(b"%PDF")
