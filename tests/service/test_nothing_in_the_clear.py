"""No cell and no API key can be found in anything that the service writes."""

import subprocess

from examples.cohort import simulate_cohort
from tests.service.deployment import expect

CELL, NAME, MARKER, HEADER = "Zyxomatosis", "Quillfeather", "NotAskedXq", "MisreadAsHeaderXq"


def everything_written(service, request):
    files = [path for path in service.folder.rglob("*") if path.is_file()]
    written = {str(path): path.read_bytes() for path in files}
    if url := service.settings.get("database_url"):
        postgres, redis = request.getfixturevalue("postgres"), service.redis.client
        written["database"] = subprocess.check_output([postgres.bin / "pg_dump", url])
        redis.config_set("rdbcompression", "no")
        written["redis"] = b"".join(key + (redis.dump(key) or b"") for key in redis.scan_iter())
    return written


def test_nothing_is_found_in_files_database_broker_or_logs(service, request):
    frame = simulate_cohort(200).replace(
        {"diagnosis": {"stroke": CELL}, "region": {"West": MARKER}}
    )
    frame["patient_id"] = NAME + frame.patient_id
    content = frame.rename(columns={"smoker": HEADER}).to_csv(index=False).encode()
    api = service.api.with_role("analyst")

    dataset = api.upload(content, missing=[MARKER])
    expect(201, api.post("/v1/datasets?wait=300", files={"file": ("a.csv", content)}))
    expect(
        422, api.post("/v1/datasets?wait=300", content=content + CELL.encode() + b"," * 30 + b"x\n")
    )
    unusable = {"columns": {HEADER: {"type": "date"}}}
    refusal = api.patch(f"/v1/datasets/{dataset['id']}?wait=300", json=unusable)
    assert HEADER in str(expect(422, refusal))

    body = {"dataset_id": dataset["id"], "sensitive": ["diagnosis", HEADER]}
    job = api.ended(api.post("/v1/jobs", json=body, headers={"Idempotency-Key": NAME}).json())
    assert CELL in str(job["result"])
    assert CELL.encode() in api.download(job)
    api.download(job, format="xlsx")
    for report in ("report.html", "report.pdf"):
        assert api.get(f"/v1/jobs/{job['id']}/{report}").status_code == 200
    expect(422, api.post("/v1/jobs", json={"dataset_id": dataset["id"], "sensitive": [CELL]}))
    domain = {"diagnosis": {"values": [CELL, "asthma"]}}
    private = {"method": "privbayes", "epsilon": 1, "options": {"domain": domain}}
    queued = api.post("/v1/jobs", json={"dataset_id": dataset["id"], "synthesis": private})
    if queued.is_success:  # it needs the dp extra
        assert CELL in str(queued.json()["request"])
        api.post(f"/v1/jobs/{queued.json()['id']}/cancel")

    written = everything_written(service, request)
    assert any(job["id"].encode() in content for content in written.values())
    for secret in map(str.encode, (CELL, NAME, MARKER, HEADER, api.key, service.api.key)):
        forms = (secret, secret.hex().encode())  # pg_dump writes bytes in hex
        assert not [where for where, found in written.items() if any(f in found for f in forms)]
