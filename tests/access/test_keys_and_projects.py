from concurrent.futures import ThreadPoolExecutor

from fastapi.testclient import TestClient
from pydantic import SecretStr

from synthgate.service.auth import throttle
from synthgate.service.auth.schemas import KeyRequest
from synthgate.service.auth.service import add_key, bootstrap
from tests.access.office import Office, Person, people_csv
from tests.service.deployment import expect


def test_a_key_works_until_it_expires_or_is_revoked(office):
    lasting = office.admin.hire("analyst", "Ann", expires_in_days=30)
    assert lasting.read("/me")["name"] == "Ann"
    expired = office.admin.hire("analyst", "Bob", expires_in_days=1e-11)
    expect(401, expired.get("/v1/jobs"), "access_expired")
    for _ in range(2):
        expect(204, office.admin.delete(f"/v1/keys/{lasting.id}"))
    expect(401, lasting.get("/v1/jobs"), "access_revoked")
    listed = office.admin.read("/keys")["items"]
    assert [key["status"] for key in listed[:3]] == ["expired", "revoked", "active"]
    assert [event["actor_name"] for event in office.admin.events("request")] == ["Ann", "Bob"]
    assert len(office.admin.events("key.revoked")) == 1


def test_no_key_is_stored_in_the_clear(office):
    office.analyst.get("/v1/keys")
    files = office.context.settings.data_dir.glob("synthgate.db*")
    stored = b"".join(file.read_bytes() for file in files)
    assert office.analyst.id.encode() in stored
    assert office.analyst.key.encode() not in stored
    assert office.admin.key.encode() not in stored


def test_a_restart_does_not_revive_a_revoked_bootstrap_key(either_office):
    admin = either_office.admin
    expect(204, admin.delete(f"/v1/keys/{admin.read('/me')['id']}"))
    with either_office.context.transaction() as tx:
        assert bootstrap(tx) is None
    expect(401, admin.get("/v1/me"), "access_revoked")


def test_a_new_bootstrap_key_replaces_the_old(office):
    settings = office.context.settings
    office.context.settings = settings.model_copy(update={"bootstrap_key": SecretStr("another")})
    with office.context.transaction() as tx:
        bootstrap(tx)
    expect(401, office.admin.get("/v1/me"), "access_revoked")
    assert Person(office.app, "another").read("/me")["role"] == "admin"
    office.analyst.read("/me")


def test_guesses_at_a_short_key_are_limited_by_address_and_lock_no_made_key_out(office):
    with office.context.transaction() as tx:
        project_id = office.admin.read("/me")["project_id"]
        add_key(tx, None, project_id, KeyRequest(name="weak", role="admin"), "short")
    office.app.state.wrong_keys = throttle.Throttle(per_minute=1e-9, burst=2)

    def statuses(*keys):
        return [Person(office.app, key).get("/v1/me").status_code for key in keys]

    no_guesses = [None, "sg_of_another_installation" * 2] * 2
    assert statuses(*no_guesses, "short") == [401, 401, 401, 401, 200]
    assert statuses("wrong", "wrong", "wrong", "short") == [401, 401, 429, 429]
    assert statuses(*no_guesses, office.analyst.key) == [401, 401, 401, 401, 200]
    elsewhere = TestClient(office.app, client=("192.0.2.1", 1))  # a label: nothing is called
    assert elsewhere.get("/v1/me", headers={"Authorization": "Bearer short"}).status_code == 200


def test_metrics_show_a_project_no_other_projects_work(office):
    other = office.other_project()
    office.job(), office.job("fail", by=other)
    theirs, ours = other.get("/metrics").text, office.reviewer.get("/metrics").text
    samples = [line for line in theirs.splitlines() if not line.startswith("#")]
    assert samples == ['synthgate_jobs{status="succeeded",verdict="fail"} 1.0']
    assert samples[0] in ours
    assert "synthgate_request_seconds_count" in ours


def test_only_the_first_projects_admins_make_projects_and_set_quotas(either_office):
    office, other = either_office, either_office.other_project()
    (own,) = other.read("/projects")["items"]
    assert (own["name"], own["job_quota"]) == ("other", 10_000)
    assert len(office.admin.read("/projects")["items"]) == 2
    assert len(office.analyst.read("/projects")["items"]) == 1
    expect(403, other.post("/v1/projects", json={"name": "third"}), "not_operator")
    expect(403, other.patch(f"/v1/projects/{own['id']}", json={"job_quota": 10**9}))
    expect(409, office.admin.post("/v1/projects", json={"name": "default"}))
    assert other.read("/audit/verify")["intact"]
    assert office.admin.read("/audit/verify")["intact"]


def set_quotas(office, **quotas):
    project_id = office.admin.read("/me")["project_id"]
    expect(200, office.admin.patch(f"/v1/projects/{project_id}", json=quotas))


def test_the_job_quota_holds_under_concurrent_requests(either_office):
    office, dataset_id = either_office, either_office.upload()
    set_quotas(office, job_quota=3)
    with ThreadPoolExecutor(6) as pool:
        answers = list(pool.map(office.analyst.submit, [dataset_id] * 6))
    answers.sort(key=lambda answer: answer.status_code)
    assert [answer.status_code for answer in answers] == [202] * 3 + [429] * 3
    expect(200, office.analyst.post(f"/v1/jobs/{answers[0].json()['id']}/cancel"))
    expect(202, office.analyst.submit(dataset_id))


def test_the_storage_quota_counts_what_is_kept(either_office):
    office = either_office
    set_quotas(office, storage_quota=len(people_csv()))
    kept = office.upload()
    expect(403, office.analyst.post("/v1/datasets", content=iter([b"a\n1"])), "storage_quota")
    assert len(list(office.context.storage.files("datasets"))) == 1
    office.upload(by=office.other_project())
    expect(204, office.analyst.delete(f"/v1/datasets/{kept}"))
    office.upload()


def test_the_rate_limit_holds_one_caller_back_and_no_other(context):
    office = Office(context, requests_per_minute=3)
    answers = [office.analyst.get("/v1/me") for _ in range(4)]
    assert [answer.status_code for answer in answers] == [200, 200, 200, 429]
    assert int(answers[-1].headers["Retry-After"]) > 0
    (event,) = office.reviewer.events("request")
    assert event["details"]["code"] == "rate_limited"


def test_a_bucket_refills_and_counts_what_it_turned_away(monkeypatch):
    class Clock:
        seconds = 0

        @classmethod
        def monotonic(cls):
            return cls.seconds

    monkeypatch.setattr(throttle, "time", Clock)
    bucket = throttle.Throttle(per_minute=1, burst=2)
    assert [bucket.take("a") for _ in range(5)] == [0, 0, None, None, None]
    Clock.seconds = 3600
    assert [bucket.take("a") for _ in range(3)] == [3, 0, None]
