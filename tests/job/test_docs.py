"""The examples in the docs run as they are written."""

import re
import shutil
import tomllib
from pathlib import Path

import pytest

from examples.cohort import simulate_cohort
from synthgate.client import Client
from tests.manual import PAGES, examples, shell
from tests.needs import ROOT, need, need_extra
from tests.service.deployment import ADMIN_KEY
from tests.service.servers import free_port

# The pages whose blocks of each language are run: here, or in the tests of deployment and `secure`.
RUN = {
    "sh": {"README", "api", "deployment", "genomics", "governance", "pipelines", "secure"},
    "python": {"genomics", "library", "pipelines"},
}


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SYNTHGATE_API_KEY", ADMIN_KEY)


@pytest.fixture
def url(embedded, monkeypatch):
    need(shutil.which("curl") and shutil.which("jq"), "curl or jq is not installed")
    monkeypatch.setenv("SYNTHGATE_URL", embedded.url)
    return embedded.url


@pytest.mark.parametrize("page", PAGES)
def test_no_example_is_left_out(page):
    """JSON has tests of its own, and a block with no language is a formula or a synopsis."""
    languages = set(re.findall(r"```(\w+)", (ROOT / page).read_text())) - {"json"}
    assert languages == {language for language, pages in RUN.items() if Path(page).stem in pages}


def test_the_library_page(capsys):
    simulate_cohort().to_csv("cohort.csv", index=False)
    exec(examples("docs/library.md", "python"), {})
    assert capsys.readouterr().out.startswith("pass")
    assert Path("synthetic.csv").exists()
    assert Path("report.pdf").exists()


def readme_lines(command):
    found = re.findall(rf"^{command} .*", examples("README.md", "sh"), re.MULTILINE)
    assert found
    return found


def test_the_readme_names_targets_and_extras_that_exist():
    """CI runs those targets, and the tests below run its other lines."""
    for line in readme_lines("make"):
        assert f"\n{line.split()[1]}:" in (ROOT / "Makefile").read_text()
        assert f"\nmake {line.split()[1]}" in (ROOT / ".ci/run").read_text()
    run = readme_lines(r"(?:make|python3\.\d+|pip|synthgate assess|synthgate serve)")
    assert run == list(filter(None, examples("README.md", "sh").splitlines()))
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"][
        "optional-dependencies"
    ]
    assert [name for name in extras if name not in examples("README.md", "sh")] == []


@pytest.mark.slow
def test_the_readme_installs_from_the_files_that_the_image_is_built_from():
    copied = re.findall(r"^COPY (?!--from)(.+) \S+$", (ROOT / "Dockerfile").read_text(), re.M)
    for name in " ".join(copied).split():
        assert f"\n!{name}\n" in (ROOT / ".dockerignore").read_text()
        if (ROOT / name).is_dir():
            shutil.copytree(ROOT / name, name, ignore=shutil.ignore_patterns("__pycache__"))
        else:
            shutil.copy(ROOT / name, name)
    lines = [*readme_lines(r"(?:python3\.\d+|pip)"), ".venv/bin/synthgate migrate"]
    done = shell("\n".join(lines), PIP_COMPILE="false", PYTHONPATH="")
    assert done.stdout.endswith("The database is up to date.\n"), done.stderr
    shutil.rmtree(".venv")  # pytest keeps its last three runs' folders


@pytest.mark.slow
def test_the_readme_assesses_a_table():
    verdicts = []
    for seed in range(3):
        cohort = simulate_cohort(seed=seed).rename(columns={"region": "postcode"})
        cohort.to_csv("patients.csv", index=False)
        done = shell("\n".join(readme_lines("synthgate assess")))
        assert (done.returncode, done.stdout[:4]) in {(0, "PASS"), (3, "INCO")}, done.stderr
        assert Path("gate/synthetic.csv").exists()
        shutil.rmtree("gate")
        verdicts.append(done.stdout[:4])
    # A safe release is inconclusive by chance a few times in a hundred.
    assert verdicts.count("PASS") >= 2


@pytest.mark.slow
def test_the_readme_serves_with_no_settings_and_prints_a_key_that_works():
    need(shutil.which("curl"), "curl is not installed")
    port = str(free_port())
    (serve,) = readme_lines("synthgate serve")
    done = shell(
        f"""
        {serve.partition("#")[0].replace("8000", port)} > said &
        trap "kill $!; wait" EXIT
        get() {{ curl --silent --fail "127.0.0.1:{port}$@"; }}
        get /healthz --retry 100 --retry-connrefused --retry-delay 1
        get /v1/me -H "Authorization: Bearer $(grep -o 'sg_[^ ]*' said)"
        """
    )
    assert '"role":"admin"' in done.stdout, done.stderr


@pytest.mark.slow
def test_the_api_page(url):
    simulate_cohort().to_csv("cohort.csv", index=False)
    done = shell(examples("docs/api.md", "sh"))
    assert (done.returncode, done.stdout) == (0, '"pass"\n')
    assert Path("synthetic.csv").read_text().count("\n") == 8001


@pytest.mark.slow
def test_the_pipelines_page(url):
    cohort = simulate_cohort(9000).rename(columns={"region": "postcode"})
    cohort.to_csv("patients.csv", index=False)
    for start, name in enumerate(("training", "holdout", "release")):
        cohort[start::3].to_csv(f"{name}.csv", index=False)
    done = shell(examples("docs/pipelines.md", "sh"))
    assert done.returncode in (0, 3), done.stderr  # the second command gives no population
    assert '"verdict"' in done.stdout
    assert Path("gate/synthetic.csv").exists()
    exec(examples("docs/pipelines.md", "python").replace("https://synthgate.example.org", url), {})
    assert Path("report.pdf").exists()
    assert Path("synthetic.parquet").exists()


@pytest.mark.slow
def test_the_governance_page(url, embedded):
    simulate_cohort(4000, seed=11).to_csv("cohort.csv", index=False)
    with Client(url) as client:
        dataset = client.upload("cohort.csv")
        job = client.run(dataset.id, population_size=10**6)
        client.download(job.id, "synthetic.csv")
        client.certificate(job.id, "certificate.json")
    Path("keys.json").write_bytes(embedded.api.get("/v1/signing-keys").content)
    Path("checkpoint.json").write_bytes(embedded.api.post("/v1/audit/checkpoints").content)
    Path("audit.jsonl").write_bytes(embedded.api.get("/v1/audit/export?format=jsonl").content)
    strict = 'curl() { command curl --silent --fail-with-body "$@"; }\n'
    done = shell(strict + examples("docs/governance.md", "sh"), ID=dataset.id)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.slow
def test_the_genomics_page():
    need_extra("genomic", "cyvcf2")
    from synthgate.engine.genomics.formats.writing import write_vcf
    from tests.genomics.cohorts import simulate

    cohort = simulate(2500, 200)
    for name in ("cohort", "training", "theirs"):
        Path(f"{name}.vcf.gz").write_bytes(write_vcf(cohort, compressed=True))
    Path("holdout.vcf.gz").write_bytes(write_vcf(simulate(300, 200), compressed=True))
    exec(examples("docs/genomics.md", "python"), {})
    assert Path("synthetic.vcf.gz").exists()
    done = shell(examples("docs/genomics.md", "sh"))
    assert done.returncode == 1, done.stderr  # their release is a copy
    assert Path("release/synthetic.vcf").exists()


@pytest.mark.slow
def test_the_benchmarks_that_the_docs_name_load():
    """Running them would take hours."""
    need_extra("all", "cyvcf2", "jax", "mpyc", "opendp")
    pages = "".join((ROOT / page).read_text() for page in PAGES)
    modules = sorted(set(re.findall(r"python -m (benchmarks\.\w+)", pages)))
    done = shell(f"python -c 'import {', '.join(modules)}'", PYTHONPATH=str(ROOT))
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!\w+:)([^)#]+)", (ROOT / page).read_text())
    assert [target for target in targets if not ((ROOT / page).parent / target).exists()] == []
