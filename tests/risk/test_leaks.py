"""A seeded part of benchmarks/leaks.py, on the public tables."""

from dataclasses import replace

import pytest

from benchmarks.leaks import without_settings
from benchmarks.planting import DISGUISES, honest_study, nist_study, planted, public_table
from tests.risk.studies import verdict_on

pytestmark = pytest.mark.usefixtures("shared")


def study_of(name, seed=0, people=3_000):
    return honest_study(*public_table(name), people, seed)


@pytest.mark.parametrize(
    ("release", "verdict"),
    [
        (lambda study: study.release, "pass"),
        (lambda study: study.training, "fail"),
        (lambda study: planted(study, 0.1, "exact").release, "fail"),
        (lambda study: study.training.stacked(study.holdout), "fail"),
        (lambda study: study.training.take(slice(100)), "fail"),
    ],
    ids=["independent", "verbatim", "a tenth", "training and holdout", "100 rows"],
)
def test_adult_in_thirds(release, verdict):
    study = study_of("adult", people=20_000)
    assert verdict_on(replace(study, release=release(study)))[0].verdict == verdict


@pytest.mark.parametrize("disguise", DISGUISES)
def test_no_disguise_hides_a_twentieth_of_adult(disguise):
    assert verdict_on(planted(study_of("adult"), 0.05, disguise))[0].verdict != "pass"


def test_faint_copies_in_a_coarse_table_point_to_their_sources():
    study = planted(study_of("ebola_sierraleone_2014"), 0.25, "jittered and swapped")
    judgement, risk = verdict_on(study)
    assert judgement.verdict != "pass"
    assert risk.membership.attack == "likely_source"


@pytest.mark.slow
@pytest.mark.parametrize("name", ["bank_marketing", "diabetes130", "nhanes", "fulton_pums"])
def test_leaks_in_other_tables(name):
    study = study_of(name)
    for share in (0.02, 0.25):
        judgement, risk = verdict_on(planted(study, share, "exact"))
        assert judgement.verdict == "fail"
        assert risk.copied.value == pytest.approx(share, abs=0.03)
    for disguise in ("jittered", "shifted", "cell swapped", "column dropped", "buried in junk"):
        assert verdict_on(planted(study, 0.05, disguise))[0].verdict != "pass", disguise


@pytest.mark.slow
@pytest.mark.parametrize("name", ["fulton_pums", "ebola_sierraleone_2014", "covid_testing"])
def test_independent_samples_pass(name):
    studies = [study_of(name, seed) for seed in range(10)]
    verdicts = [verdict_on(study)[0].verdict for study in studies]
    assert verdicts.count("pass") >= 9
    assert "fail" not in verdicts + [
        verdict_on(without_settings(s))[0].verdict for s in studies[:4]
    ]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "fails"),
    [
        ("subsample_40pcnt_all", True),
        ("smote_target_marital", True),
        ("pram_default", True),
        ("sdv_ctgan_epochs1000", False),
        ("mostlyai_sd_platform", False),
    ],
)
def test_nists_releases(name, fails):
    assert (verdict_on(nist_study(name))[0].verdict == "fail") == fails
