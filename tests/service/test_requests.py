"""The API with no worker behind it: errors, limits, lists and what it says about itself."""

import json
import logging
import re

import pytest
import structlog
from fastapi.testclient import TestClient
from sqlalchemy import event

from synthgate.engine.tables.source import Limits
from synthgate.service.api import create_app
from synthgate.service.logs import configure_logs
from tests.service.deployment import ADMIN_KEY, expect
from tests.service.servers import until
from tests.service.stores import add_dataset, add_job


@pytest.fixture
def api(store):
    with TestClient(create_app(store), headers={"Authorization": f"Bearer {ADMIN_KEY}"}) as client:
        yield client


def test_every_error_is_a_problem_document(embedded):
    api = embedded.api
    expect(401, api.get("/v1/jobs", headers={"Authorization": ""}))
    expect(404, api.get("/v1/nothing"), "not_found")
    expect(404, api.get("/v1/jobs/%00"), "job_not_found")
    expect(405, api.put("/v1/jobs"), "method_not_allowed")
    expect(413, api.post("/v1/jobs", content=b" " * (9 << 20)))
    expect(422, api.get("/v1/jobs/job_0?wait=601"), "invalid_request")
    expect(422, api.post("/v1/jobs", content=b"{"), "invalid_request")
    expect(422, api.post("/v1/jobs", content=rb'{"dataset_id": "a", "\ud800": NaN}'))


def test_the_docs_need_no_key_and_no_internet(embedded):
    no_key = {"Authorization": ""}
    page = embedded.api.get("/docs", headers=no_key).text
    assert "//" not in re.sub(r"<script>.*?</script>", "", page, flags=re.S)
    for path in [*re.findall(r'(?:src|href)="([^"]+)"', page), "/openapi.json", "/readyz"]:
        assert embedded.api.get(path, headers=no_key).status_code == 200


def test_methods_list_their_options(embedded):
    methods = {m["name"]: m for m in expect(200, embedded.api.get("/v1/methods"))["items"]}
    assert methods["trees"]["available"]
    assert methods["trees"]["options"]["properties"]
    assert methods["mst"]["extra"] == "dp"


def test_a_request_can_be_followed_into_the_logs(embedded, finished_job):
    answer = embedded.api.get(f"/v1/jobs/{finished_job['id']}")
    request_id = answer.headers["x-request-id"]
    line = until(lambda: embedded.events("request", request_id=request_id), "the line")[0]
    assert (line["route"], line["status"]) == ("read_job", 200)
    assert embedded.events("task started", job_id=finished_job["id"])


def test_the_size_limit_holds_while_streaming(api, store):
    store.settings = store.settings.model_copy(update={"limits": Limits(bytes=1000)})
    for sent in (
        {"content": b"a\n" * 501},
        {"content": iter([b"a\n" * 100] * 6)},  # no length is declared
        {"files": {"file": b"a\n" * 501}},
    ):
        assert "1,000" in expect(413, api.post("/v1/datasets", **sent), "limit_bytes")["detail"]
    assert not [
        file for file in (store.settings.data_dir / "files/datasets").rglob("*") if file.is_file()
    ]
    expect(202, api.post("/v1/datasets?wait=0", files={"file": b"a\n" * 500}))


def test_a_dataset_that_is_being_read_takes_no_job_or_correction(api):
    id = expect(202, api.post("/v1/datasets?wait=0.05", content=b"a\n1\n"))["id"]
    expect(409, api.post("/v1/jobs", json={"dataset_id": id}), "dataset_processing")
    expect(409, api.patch(f"/v1/datasets/{id}", json={}), "dataset_processing")


@pytest.mark.parametrize("store", ["postgres"], indirect=True)
@pytest.mark.parametrize("odd", ["\0", "\ud800", "x" * 100_000], ids=["nul", "surrogate", "long"])
def test_text_that_a_database_cannot_hold_is_never_a_fault(api, store, admin, odd):
    dataset = add_dataset(store, admin)
    job = {"dataset_id": dataset}
    private = {"epsilon": 1, "options": {"domain": {"sex": {"values": [odd, "F"]}}}}
    for method, path, body in [
        ("POST", "keys", {"name": odd, "role": "analyst"}),
        ("POST", "projects", {"name": odd}),
        ("POST", "policies", {"name": odd}),
        ("POST", "policies", {"name": "a", "description": odd}),
        ("POST", "jobs", job | {"sensitive": [odd]}),
        ("POST", "jobs", job | {"synthesis": {"method": odd}}),
        ("POST", "jobs", job | {"synthesis": private}),
        ("POST", "jobs", job | {"transforms": [{"column": odd, "action": "drop"}]}),
        ("PATCH", f"datasets/{dataset}?wait=0", {"missing": [odd], "columns": {odd: {}}}),
    ]:
        answer = api.request(method, f"/v1/{path}", content=json.dumps(body))
        assert answer.status_code < 500, (path, list(body))
    assert api.get("/v1/audit/verify").json()["intact"]


def test_a_body_that_python_cannot_parse_is_never_a_fault(api):
    for body in ("[" * 100_000, "9" * 5000):
        answer = api.post("/v1/jobs", content=body, headers={"Content-Type": "text/plain"})
        assert answer.status_code in (400, 422)


def test_a_queued_job_can_be_waited_for_counted_and_cancelled(api, store, admin):
    id = add_job(store, admin, add_dataset(store, admin))
    assert expect(200, api.get(f"/v1/jobs/{id}?wait=0.05"))["status"] == "queued"
    expect(409, api.get(f"/v1/jobs/{id}/synthetic"), "no_result")
    assert 'synthgate_tasks{lane="small_jobs",state="queued"} 1.0' in api.get("/metrics").text
    for _ in range(2):
        assert expect(200, api.post(f"/v1/jobs/{id}/cancel"))["status"] == "cancelled"
    metrics = api.get("/metrics").text
    assert 'synthgate_jobs{status="cancelled",verdict="none"} 1.0' in metrics
    assert 'route="cancel_job",status="200"} 2.0' in metrics


def test_lists_page_without_loading_results(api, store, admin):
    dataset = add_dataset(store, admin)
    ids, seen, statements, params = [add_job(store, admin, dataset) for _ in range(5)], [], [], {}
    event.listen(store.engine, "before_cursor_execute", lambda *call: statements.append(call[2]))
    for _ in range(3):
        page = expect(200, api.get("/v1/jobs", params={"limit": 2, **params}))
        seen += [job["id"] for job in page["items"]]
        params = {"cursor": page["next"]}
    assert (seen, page["next"]) == (ids[::-1], None)
    assert not [statement for statement in statements if "sealed_result" in statement]
    assert api.get("/v1/jobs?status=failed").json()["items"] == []


def test_a_fault_is_logged_by_its_place_and_not_by_its_words(
    api, store, admin, monkeypatch, capsys
):
    dataset, cell = add_dataset(store, admin), "HIV positive"
    monkeypatch.setattr("synthgate.service.jobs.service.plan", lambda *_, **__: float(cell))
    configure_logs("info")
    try:
        answer = api.post("/v1/jobs", json={"dataset_id": dataset})
    finally:
        structlog.reset_defaults()
        logging.root.handlers.clear()
    expect(500, answer, "internal_error")
    log = capsys.readouterr().err
    assert "builtins.ValueError" in log
    assert answer.headers["x-request-id"] in log
    assert cell not in log + answer.text
