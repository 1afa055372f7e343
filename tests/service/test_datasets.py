"""Uploading, correcting and deleting datasets."""

import json

import pytest

from tests.service.deployment import cohort_csv, expect

VISITS = b"seen,ward,cost\n01/02/2024,A,10\n03/04/2024,B,20\n05/06/2024,A,30\n"


def column(dataset, name):
    return next(column for column in dataset["columns"] if column["name"] == name)


def patch(api, dataset, **changes):
    return api.patch(f"/v1/datasets/{dataset['id']}?wait=300", json=changes)


def test_a_form_gives_the_same_dataset_as_a_raw_body(embedded, cohort):
    files = {"file": ("C:\\exports\\état <b>.csv", cohort_csv(), "text/csv")}
    dataset = expect(201, embedded.api.post("/v1/datasets?wait=300", files=files))
    assert dataset["filename"] == "état <b>.csv"
    assert (dataset["sha256"], dataset["columns"]) == (cohort["sha256"], cohort["columns"])


@pytest.mark.parametrize(
    "body",
    [
        b"not a form",
        b"--x--\r\n",
        b'--x\r\nContent-Disposition: form-data; name="file"\r\n\r\na,b\n1,2\ncut sho',
        b'--x\r\nContent-Disposition: form-data; name="sheet"\r\n\r\n2\r\n'
        b'--x\r\nContent-Disposition: form-data; name="file"\r\n\r\na\n1\r\n--x--\r\n',
    ],
)
def test_a_form_that_is_not_one_whole_file_is_refused(embedded, body):
    headers = {"Content-Type": "multipart/form-data; boundary=x"}
    expect(422, embedded.api.post("/v1/datasets", content=body, headers=headers), "bad_form")


def test_without_waiting_the_dataset_is_read_in_the_background(embedded):
    answer = embedded.api.post("/v1/datasets?wait=0", content=VISITS)
    assert (answer.status_code, answer.json()["status"]) in [(202, "processing"), (201, "ready")]
    read = expect(200, embedded.api.get(f"/v1/datasets/{answer.json()['id']}?wait=300"))
    assert (read["status"], read["rows"]) == ("ready", 3)


def test_an_unreadable_file_names_its_fault_and_starts_no_job(embedded):
    ragged = b"a,b\n" + b"1,2\n" * 20 + b"3,4,5\n" + b"1,2\n" * 20
    refusal = expect(422, embedded.api.post("/v1/datasets?wait=300", content=ragged))
    assert refusal["line"] == 22
    stored = expect(200, embedded.api.get(f"/v1/datasets/{refusal['dataset_id']}"))
    assert (stored["status"], stored["error"]["code"]) == ("failed", refusal["code"])
    job = {"dataset_id": stored["id"]}
    expect(422, embedded.api.post("/v1/jobs", json=job), "dataset_unreadable")


def test_guesses_can_be_corrected_at_upload(embedded):
    options = json.dumps({"columns": {"cost": {"role": "sensitive"}}})
    dataset = embedded.api.upload(VISITS, date_format="%m/%d/%Y", missing=["B"], options=options)
    assert column(dataset, "seen")["date_format"] == "%m/%d/%Y"
    assert column(dataset, "ward")["missing"] == 1
    assert column(dataset, "cost")["role"] == "sensitive"
    refused = embedded.api.post("/v1/datasets?encoding=klingon", content=VISITS)
    assert "encoding" in expect(422, refused, "invalid_request")["detail"]


def test_corrections_add_up_and_a_bad_one_loses_nothing(service):
    api = service.api
    dataset = api.upload(VISITS, date_format="%m/%d/%Y")
    good = expect(200, patch(api, dataset, columns={"cost": {"type": "category"}}))
    assert column(good, "cost")["type"] == "category"
    assert column(good, "seen")["date_format"] == "%m/%d/%Y"

    assert "absent" in expect(422, patch(api, dataset, columns={"absent": {}}))["detail"]
    after = expect(200, api.get(f"/v1/datasets/{dataset['id']}"))
    assert after | {"error": None} == good

    restored = expect(200, patch(api, dataset, columns={"cost": {"type": None}}))
    assert (column(restored, "cost")["type"], restored["error"]) == ("integer", None)


def test_a_file_that_was_misread_can_be_mended_without_a_new_upload(embedded):
    content = "name,ward\nZoë,A\nNoël,B\n".encode("windows-1252")
    refusal = expect(
        422, embedded.api.post("/v1/datasets?wait=300&encoding=utf-8", content=content)
    )
    mended = expect(200, patch(embedded.api, {"id": refusal["dataset_id"]}, encoding="cp1252"))
    assert (mended["status"], mended["rows"]) == ("ready", 2)


def test_a_correction_never_changes_what_a_job_was_judged_on(embedded):
    api = embedded.api
    dataset = api.upload(cohort_csv(100))
    job = api.run(dataset)
    release = api.download(job)
    expect(200, patch(api, dataset, footer_rows=30, columns={"age": {"role": "identifier"}}))
    assert api.ended(job)["result"] == job["result"]
    assert api.download(job) == release
    assert "age" in job["result"]["roles"]["quasi_identifiers"]
    assert "age" in api.run(dataset)["result"]["roles"]["identifiers"]


def test_deletion_destroys_the_data_and_keeps_the_record(service):
    api = service.api
    dataset = api.upload(cohort_csv(100))
    job = api.run(dataset)
    assert len(list(service.context.storage.files(f"datasets/{dataset['id']}"))) >= 3

    expect(204, api.delete(f"/v1/datasets/{dataset['id']}"))
    assert not list(service.context.storage.files(f"datasets/{dataset['id']}"))
    expect(404, api.get(f"/v1/datasets/{dataset['id']}"), "dataset_deleted")
    expect(404, api.post("/v1/jobs", json={"dataset_id": dataset["id"]}), "dataset_deleted")
    expect(410, api.get(f"/v1/jobs/{job['id']}/synthetic"), "data_destroyed")
    assert dataset["id"] not in api.get("/v1/datasets").text
    left = api.ended(job)
    assert (left["verdict"], left["result"], left["request"]) == (job["verdict"], None, None)
    assert service.actions(dataset)[:3] == ["dataset.uploaded", "dataset.read", "dataset.deleted"]


def test_deleting_a_supplied_release_destroys_the_jobs_copy_of_it(embedded, cohort):
    api = embedded.api
    supplied = api.upload(cohort_csv(50, seed=5))
    job = api.run(cohort, synthetic_dataset_id=supplied["id"])
    expect(204, api.delete(f"/v1/datasets/{supplied['id']}"))
    expect(410, api.get(f"/v1/jobs/{job['id']}/synthetic"))
    assert not [path for path in embedded.context.storage.files() if job["id"] in path]
