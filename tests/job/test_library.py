import json
import os
import subprocess
import sys

import pandas as pd
import pytest

import synthgate
from examples.cohort import simulate_cohort

JOB = {
    "quasi_identifiers": ["age", "sex", "region"],
    "sensitive": ["diagnosis"],
    "population_size": 1_000_000,
}
COHORT = simulate_cohort(9000)
REAL, HOLDOUT, OTHERS = (COHORT[start : start + 3000] for start in (0, 3000, 6000))


@pytest.fixture(scope="module")
def release():
    return synthgate.synthesize(COHORT, **JOB)


def test_a_release_has_the_inputs_shape_and_passes(release):
    assert release.verdict == "pass"
    assert release.table.dtypes.equals(COHORT.dtypes)
    assert len(release.table) == len(COHORT)
    assert not set(release.table["patient_id"]) & set(COHORT["patient_id"])
    assert release.result.sizes.holdout_rows == 1800
    assert release.result.repeats == ()


def test_a_result_survives_json(release):
    assert synthgate.Result.model_validate_json(release.result.model_dump_json()) == release.result


def test_a_saved_release_reads_back(release, tmp_path):
    release.save(tmp_path / "release.csv")
    assert pd.read_csv(tmp_path / "release.csv")["bmi"].equals(release.table["bmi"])
    with pytest.raises(synthgate.InputError, match="parquet"):
        release.save(tmp_path / "release.doc")


def test_saving_over_a_file_keeps_its_permissions_and_links(release, tmp_path):
    (private := tmp_path / "private.csv").touch(0o600)
    (link := tmp_path / "link.csv").symlink_to(private)
    release.save(link)
    assert private.read_bytes() == release.to_bytes()
    assert (private.stat().st_mode & 0o777, link.is_symlink()) == (0o600, True)


def test_what_was_defaulted_is_said(release):
    assert any(
        "named no identifiers" in a and "patient_id" in a for a in release.result.assumptions
    )


def test_other_people_pass_and_a_copy_fails():
    assert synthgate.assess(REAL, OTHERS, holdout=HOLDOUT, **JOB).verdict == "pass"
    assert synthgate.assess(REAL, REAL, holdout=HOLDOUT, **JOB).verdict == "fail"


def test_a_failed_release_is_withheld():
    failed = synthgate.library.run(REAL, REAL, holdout=HOLDOUT, **JOB)
    with pytest.raises(synthgate.SynthgateError, match="may hold real rows"):
        failed.to_bytes()
    assert len(failed.to_frame(override=True)) == len(REAL)


def test_three_rows_can_be_assessed():
    result = synthgate.assess(REAL[:3], OTHERS[:3], **JOB)
    assert result.verdict == "inconclusive"
    assert result.risk.attribution.status == "computed"


@pytest.mark.parametrize("stage", ["before", "after"])
def test_transforms_shape_the_release_and_cost_utility(release, stage):
    transforms = [
        {"column": "age", "action": "band", "width": 10, "stage": stage},
        {"column": "region", "action": "drop", "stage": stage},
    ]
    coarse = synthgate.synthesize(COHORT, transforms=transforms, **JOB)
    assert set(coarse.table["age"] % 10) == {0}
    assert "region" not in coarse.table
    assert coarse.result.utility.score < release.result.utility.score


def test_a_coarsened_copy_still_fails():
    transforms = [
        {"column": "age", "action": "band", "width": 10},
        {"column": "admitted", "action": "shorten", "unit": "month"},
        {"column": "patient_id", "action": "drop"},
    ]
    result = synthgate.assess(REAL, REAL, holdout=HOLDOUT, transforms=transforms, **JOB)
    assert result.verdict == "fail"
    assert result.risk.copied.value > 0.9


def test_an_earlier_leak_counts_against_a_safe_release():
    earlier = REAL[:600].drop(columns=["patient_id", "hba1c"])
    result = synthgate.assess(REAL, OTHERS, holdout=HOLDOUT, earlier=[earlier], **JOB)
    assert (result.verdict, result.sizes.earlier_releases) == ("fail", 1)


def test_a_small_table_gets_repeated_splits():
    result = synthgate.synthesize(COHORT[:300], **JOB).result
    assert result.verdict != "pass"
    assert len({repeat.unified.high for repeat in result.repeats}) > 1


def test_privacy_gain_is_an_option_of_the_job():
    game = {"outliers": 1, "random": 1, "rows": 200, "fits": 4, "samples": 2}
    gain = synthgate.synthesize(REAL, privacy_gain=game, **JOB).result.risk.privacy_gain
    assert (gain.status, len(gain.targets)) == ("computed", 2)


@pytest.mark.parametrize(
    ("settings", "code"),
    [
        ({"quasi_identifiers": ["agee"]}, "unknown_column"),
        ({"transforms": [{"column": "x", "action": "drop"}]}, "unknown_column"),
        ({"transforms": [{"column": "sex", "action": "band", "width": 2}]}, "invalid_transform"),
        ({"sensitive": ["age"], "identifiers": ["age"]}, "conflicting_roles"),
        ({"identifiers": list(COHORT.columns)}, "nothing_to_assess"),
        ({"population_size": 99}, "population_too_small"),
        ({"population": COHORT[:99]}, "population_too_small"),
        ({"holdout": HOLDOUT.drop(columns="bmi")}, "missing_column"),
        ({"holdout": "no-such-file.csv"}, "file_not_found"),
        ({"synthetic": pd.DataFrame({"other": [1]})}, "no_shared_columns"),
        ({"synthetic": OTHERS, "method": "trees"}, "conflicting_settings"),
        ({"holdout": HOLDOUT.to_numpy()}, "not_a_table"),
        ({"earlier": OTHERS}, "invalid_settings"),
        ({"policy": "lenient"}, "unknown_policy"),
        ({"quasi_identifers": ["age"]}, "invalid_settings"),
    ],
)
def test_a_job_that_cannot_run_is_refused(settings, code):
    with pytest.raises(synthgate.InputError) as refusal:
        synthgate.assess(COHORT[:100], **settings)
    assert refusal.value.code == code


def test_too_few_people_to_synthesise():
    visits = COHORT[:200].assign(patient_id=[f"SIM-{n % 20}" for n in range(200)])
    with pytest.raises(synthgate.InputError, match="has 20 people"):
        synthgate.synthesize(visits, person_id="patient_id")


SCRIPT = """
import hashlib, json, sys, synthgate
release = synthgate.synthesize(sys.argv[1], seed=7, population_size=10**6)
print(json.dumps({
    "table": hashlib.sha256(release.to_bytes(override=True)).hexdigest(),
    "result": release.result.model_dump(mode="json", exclude={"provenance": {"seconds"}}),
    "web": [name for name in ("fastapi", "sqlalchemy", "celery", "httpx") if name in sys.modules],
}))
"""


def test_threads_change_nothing_and_no_web_stack_is_imported(tmp_path):
    REAL.to_csv(tmp_path / "real.csv", index=False)
    one, three = (
        json.loads(
            subprocess.check_output(
                [sys.executable, "-c", SCRIPT, tmp_path / "real.csv"],
                env=os.environ | {"NUMBA_NUM_THREADS": threads, "OMP_NUM_THREADS": threads},
            )
        )
        for threads in "13"
    )
    assert one == three
    assert one["web"] == []


def test_help_starts_without_the_numerical_stack():
    script = (
        "import sys; from synthgate.cli import app; app(['--help'], standalone_mode=False);"
        "print([name for name in ('numpy', 'pandas', 'pyarrow', 'numba') if name in sys.modules])"
    )
    output = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert "Usage" in output
    assert output.splitlines()[-1] == "[]"
