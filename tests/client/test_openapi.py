"""Generated requests against the OpenAPI document of a service that allows no webhook host."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.access.office import TERMS
from tests.service.deployment import ADMIN_KEY, Deployment, cohort_csv

CHECKS = (
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_headers_conformance",
    "response_schema_conformance",
    "ignored_auth",
)
KNOWN_IDS = """
[[operations]]
include-method = "GET"
parameters = {{ "path.job_id" = "{job[id]}", "path.dataset_id" = "{job[dataset_id]}", wait = 0 }}

[[operations]]
include-method = "DELETE"
parameters = {{ "path.key_id" = "{spare[id]}", "path.dataset_id" = "{doomed[id]}" }}

[parameters]
"path.approval_id" = "{approval[id]}"
wait = 0
"""


@pytest.mark.slow
def test_no_request_gives_a_500_or_an_answer_that_the_document_does_not_describe(tmp_path):
    with Deployment(tmp_path) as service:
        assert service.context.settings.webhook_hosts == ""
        job = service.api.run(service.api.upload(cohort_csv()))
        service.api.get(f"/v1/jobs/{job['id']}/certificate")  # or, with no wait, it is a 503
        # So that it deletes neither the key that it is using nor the job that it is reading.
        spare = service.api.post("/v1/keys", json={"name": "spare", "role": "analyst"}).json()
        doomed = service.api.upload(cohort_csv())
        approval = service.api.post("/v1/approvals", json=TERMS | {"job_id": job["id"]}).json()
        ids = KNOWN_IDS.format(job=job, spare=spare, doomed=doomed, approval=approval)
        (tmp_path / "schemathesis.toml").write_text(ids)
        run = subprocess.run(
            [
                *(Path(sys.executable).with_name("st"), "run", f"{service.url}/openapi.json"),
                *("--header", f"Authorization: Bearer {ADMIN_KEY}", "--checks", ",".join(CHECKS)),
                *("--phases", "examples,coverage,fuzzing", "--max-examples", "5", "--seed", "1"),
                *("--suppress-health-check", "all", "--request-timeout", "300"),
            ],
            cwd=tmp_path,
            # The seed alone leaves the order of sets open.
            env=os.environ | {"PYTHONHASHSEED": "0"},
            capture_output=True,
            text=True,
        )
        assert run.returncode == 0, run.stdout + run.stderr
        assert service.api.get(f"/v1/jobs/{job['id']}/report.html").status_code == 200
