"""The main job through HTTP, in both ways of running."""

import hashlib
import io

import pandas as pd

from tests.service.deployment import cohort_csv, expect


def test_a_table_goes_in_and_a_judged_release_comes_out(service):
    api, content = service.api, cohort_csv(seed=1)
    dataset = api.upload(content, "cohort.csv")
    assert (dataset["status"], dataset["rows"]) == ("ready", 300)
    assert dataset["sha256"] == hashlib.sha256(content).hexdigest()
    columns = {column["name"]: column for column in dataset["columns"]}
    assert (columns["age"]["type"], columns["age"]["role"]) == ("integer", "quasi_identifier")

    job = expect(201, api.post("/v1/jobs?wait=300", json={"dataset_id": dataset["id"]}))
    assert (job["status"], job["progress"], job["error"]) == ("succeeded", 1, None)
    result = job["result"]
    assert job["verdict"] == result["verdict"]
    assert result["risk"]["unified"]["status"] == "computed"
    assert result["provenance"]["inputs"]["real"] == dataset["sha256"]

    real, release = (pd.read_csv(io.BytesIO(file)) for file in (content, api.download(job)))
    assert release.dtypes.to_dict() == real.dtypes.to_dict()
    assert len(release) == len(real)
    assert not set(release.patient_id) & set(real.patient_id)
