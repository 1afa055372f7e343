"""Submitting jobs and downloading what they made."""

import io
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pandas as pd
import pytest

from tests.service.deployment import cohort_csv, expect


@pytest.mark.parametrize(
    ("settings", "status", "words"),
    [
        ({"colour": "red"}, 422, "colour"),
        ({"sensitive": ["diagnoses"]}, 422, "diagnoses"),
        ({"population_size": 10}, 422, "smaller"),
        ({"synthesis": {"method": "magic"}}, 422, "trees"),
        ({"policy": "lax"}, 422, "policy"),
        ({"holdout_dataset_id": "ds_0"}, 404, "no dataset"),
        ({"earlier_job_ids": ["job_0"]}, 404, "no job"),
    ],
)
def test_a_bad_job_is_refused_before_anything_is_queued(embedded, cohort, settings, status, words):
    def listed():
        return [
            j["id"] for j in embedded.api.get(f"/v1/jobs?dataset_id={cohort['id']}").json()["items"]
        ]

    before = listed()
    answer = embedded.api.post("/v1/jobs", json={"dataset_id": cohort["id"], **settings})
    assert words in expect(status, answer)["detail"]
    assert listed() == before


def test_three_rows_can_be_assessed_but_not_synthesised(embedded):
    api = embedded.api
    real = api.upload(b"age,sex,income\n30,F,10\n40,M,20\n50,F,35\n")
    expect(422, api.post("/v1/jobs", json={"dataset_id": real["id"]}), "too_few_rows")
    assert api.run(real, synthetic_dataset_id=real["id"])["verdict"] != "pass"


def test_a_failed_release_needs_a_recorded_reason(embedded, cohort):
    api = embedded.api
    job = api.run(cohort, synthetic_dataset_id=api.upload(cohort_csv())["id"])
    assert job["verdict"] == "fail"
    for query in ("", "?override=%20"):
        expect(409, api.get(f"/v1/jobs/{job['id']}/synthetic{query}"))
    assert "release.downloaded" not in embedded.actions(job)
    assert api.download(job, override="to find the copied rows").count(b"\n") == 301
    assert "release.downloaded" in embedded.actions(job)


def test_every_format_holds_the_same_table_and_never_changes(embedded, finished_job):
    api, readers = (
        embedded.api,
        {
            "csv": pd.read_csv,
            "parquet": pd.read_parquet,
            "xlsx": partial(pd.read_excel, engine="calamine"),
        },
    )
    assert finished_job["formats"] == list(readers)
    default = pd.read_csv(io.BytesIO(api.download(finished_job)))
    for format, read in readers.items():
        content = api.download(finished_job, format=format)
        assert content == api.download(finished_job, format=format)
        table = read(io.BytesIO(content))
        assert list(table) == list(default)
        for name in ("patient_id", "age", "bmi"):
            assert table[name].tolist() == default[name].tolist()
    unknown = api.get(f"/v1/jobs/{finished_job['id']}/synthetic?format=../upload&override=x")
    expect(422, unknown, "unknown_format")


def test_the_same_seed_gives_the_same_release_in_both_ways_of_running(
    embedded, scaled, finished_job
):
    again = scaled.api.run(scaled.api.upload(cohort_csv()), population_size=100_000)
    assert scaled.api.download(again) == embedded.api.download(finished_job)
    assert again["result"]["risk"] == finished_job["result"]["risk"]


def test_repeats_of_one_idempotency_key_make_one_job(service):
    api = service.api
    body = {"dataset_id": api.upload(cohort_csv(60))["id"], "seed": 1}
    headers = {"Idempotency-Key": f"nightly {body['dataset_id']}"}
    with ThreadPoolExecutor(8) as pool:
        answers = list(
            pool.map(lambda _: api.post("/v1/jobs", json=body, headers=headers), range(8))
        )
    assert {answer.status_code for answer in answers} <= {201, 202}
    assert len({answer.json()["id"] for answer in answers}) == 1
    changed = api.post("/v1/jobs", json=body | {"seed": 2}, headers=headers)
    expect(422, changed, "idempotency_key_reused")


def test_earlier_releases_are_assessed_with_the_new_one(embedded, cohort, finished_job):
    api, earlier = embedded.api, {"earlier_job_ids": [finished_job["id"]]}
    job = api.run(cohort, seed=1, **earlier)
    assert job["result"]["sizes"]["earlier_releases"] == 1
    for other in ({"dataset_id": api.upload(cohort_csv(60))["id"]}, {"person_id": "patient_id"}):
        answer = api.post("/v1/jobs", json={"dataset_id": cohort["id"], **earlier, **other})
        expect(422, answer, "unsuitable_earlier_job")


def test_a_finished_job_cannot_be_cancelled(embedded, finished_job):
    expect(409, embedded.api.post(f"/v1/jobs/{finished_job['id']}/cancel"), "job_finished")
