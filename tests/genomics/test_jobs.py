"""A cohort takes the same path as a table: library, command line and service."""

import gzip
import json

import pytest
from typer.testing import CliRunner

import synthgate
from examples.cohort import simulate_cohort
from synthgate.cli import app
from synthgate.engine.genomics.formats.writing import write_vcf
from synthgate.engine.result import Result
from synthgate.reports.rendering import to_html
from synthgate.reports.report import build_report
from tests.genomics.cohorts import cohort_of, flags_of, read, simulate, source, zipped
from tests.service.deployment import expect

SMALL = simulate(120, 100)
NAMED = write_vcf(SMALL).replace(b"SYN", b"PATIENT").replace(b"\t.\tGT", b"\tAF=0.123\tGT")


def test_auto_passes_and_keeps_the_genetics():
    release = synthgate.synthesize(source(simulate(2500, 200)))
    result = release.result
    assert (result.verdict, result.synthesis.method) == ("pass", "recomb")
    assert result.utility.frequencies.value > 0.99
    assert result.utility.ld.value > 0.9
    assert [c.options for c in result.synthesis.candidates if c.chosen] == [
        result.synthesis.options
    ]
    assert release.table.shape == (2500, round(200 * (1 - result.utility.fixed.value)))
    assert Result.model_validate_json(result.model_dump_json()) == result


def test_auto_says_why_nothing_passes():
    result = synthgate.assess(source(simulate(100, 3000)))
    assert result.verdict != "pass"
    assert "Release fewer variants" in result.synthesis.advice[0]


def test_published_recomb_fails_and_is_withheld():
    release = synthgate.synthesize(source(SMALL), method="recomb")
    assert release.verdict == "fail"
    with pytest.raises(synthgate.SynthgateError, match="verdict is fail"):
        release.to_bytes()
    again = synthgate.synthesize(source(SMALL), method="recomb")
    assert release.to_bytes(override=True) == again.to_bytes(override=True)


def test_variants_of_one_person_are_not_even_listed():
    flags = flags_of(SMALL)
    flags[:, :, 10] = 0
    flags[3, 0, 10] = 1
    release = synthgate.synthesize(source(cohort_of(flags)), method="recomb")
    assert b"\trs11\t" not in release.to_bytes(override=True)
    assert any("left out" in line for line in release.result.assumptions)


def test_an_earlier_release_is_attacked_with_this_one():
    training, holdout, fresh = (source(simulate(200, seed=seed)) for seed in range(3))
    assert synthgate.assess(training, fresh, holdout=holdout).verdict != "fail"
    assert synthgate.assess(training, fresh, holdout=holdout, earlier=(training,)).verdict == "fail"


def test_a_zip_could_hold_real_genotypes_beside_the_release():
    release = zipped(release_vcf=write_vcf(simulate(120, 100, seed=1)), old_npy=bytes(range(256)))
    result = synthgate.assess(source(SMALL), synthgate.Source(release))
    (reason,) = (reason for reason in result.reasons if "old.npy" in reason.message)
    assert "nothing else in it" in reason.remedy


@pytest.mark.parametrize(
    ("job", "code"),
    [
        ({"method": "trees"}, "not_for_cohorts"),
        ({"epsilon": 1}, "not_for_cohorts"),
        ({"sensitive": ["rs1"]}, "not_for_cohorts"),
        ({"population_size": 5}, "population_too_small"),
        ({"rows": 10**8}, "limit_cells"),
        ({"synthetic": simulate_cohort(50, 0)}, "mixed_datasets"),
        ({"holdout": source(simulate(50, 60))}, "other_variants"),
        ({"synthetic": source(SMALL), "method": "recomb"}, "conflicting_settings"),
    ],
)
def test_jobs_that_cannot_run(job, code):
    with pytest.raises(synthgate.InputError) as caught:
        synthgate.assess(source(SMALL), **job)
    assert caught.value.code == code


@pytest.mark.slow
def test_privacy_gain_is_low_for_a_copier_and_falls_with_knowledge():
    settings = {"outliers": 1, "random": 0, "fits": 12, "samples": 2}
    copier, crowds = (
        synthgate.assess(source(SMALL), method="recomb", options=options, privacy_gain=settings)
        for options in ({}, {"crowd": 20, "drift": 100})
    )
    assert copier.risk.privacy_gain.outliers.value < 0.1 < crowds.risk.privacy_gain.outliers.value
    assert [point.share for point in copier.genomic.gain_by_share] == [0.05, 0.2, 0.5, 1]
    assert "Privacy gain against" in to_html(build_report(copier, "cohort.vcf"))


def test_the_command_line_writes_a_vcf(tmp_path):
    (tmp_path / "real.vcf").write_bytes(NAMED)
    done = CliRunner().invoke(app, ["assess", str(tmp_path / "real.vcf"), "--out", str(tmp_path)])
    assert done.exit_code == 3, done.output
    assert read(tmp_path / "synthetic.vcf").rows == SMALL.rows
    assert (tmp_path / "report.pdf").read_bytes().startswith(b"%PDF")


def test_from_upload_to_download_and_report(embedded):
    api = embedded.api
    dataset = api.upload(gzip.compress(NAMED), "cohort.vcf.gz")
    assert (dataset["rows"], dataset["cohort"]["variants"]) == (120, 100)
    job = api.run(dataset)
    assert job["result"]["verdict"] == "inconclusive"  # 60 people held out can bound nothing
    release = api.download(job)
    assert read(release).rows == 120
    assert gzip.decompress(api.download(job, format="vcf.gz")) == release
    report = api.get(f"/v1/jobs/{job['id']}/report.html").text
    for title in ("Allele frequencies", "Linkage disequilibrium", "principal components"):
        assert title in report
    for text in (release.decode(), report, json.dumps([dataset, job]), embedded.log.read_text()):
        assert "PATIENT" not in text
        assert "AF=0.123" not in text

    copy = api.run(dataset, synthetic_dataset_id=api.upload(NAMED, "copy.vcf")["id"])
    expect(409, api.get(f"/v1/jobs/{copy['id']}/synthetic"), "verdict_failed")
    cut = api.post("/v1/datasets", params={"filename": "cut.vcf"}, content=NAMED[:-99])
    assert "truncated" in expect(422, cut)["detail"]
    wrong = {"dataset_id": dataset["id"], "synthesis": {"method": "trees"}}
    expect(422, api.post("/v1/jobs", json=wrong), "not_for_cohorts")
