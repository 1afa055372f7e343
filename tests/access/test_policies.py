from concurrent.futures import ThreadPoolExecutor

from synthgate.engine.policy import PRESETS
from tests.service.deployment import expect


def test_a_result_keeps_the_version_that_judged_it(embedded, cohort):
    api = embedded.api
    first = expect(201, api.post("/v1/policies", json={"name": "ward", "threshold": 0.2}))
    job = api.submit(cohort, policy="ward")
    expect(201, api.post("/v1/policies", json={"name": "ward", "threshold": 0.01}))
    result = api.ended(job)["result"]
    assert (result["policy"], result["threshold"]) == (first, 0.2)


def test_a_change_is_a_new_version_and_jobs_get_the_latest(office):
    first = office.admin.make("/policies", name="ward", threshold=0.2)
    second = office.admin.make("/policies", **first | {"version": 2, "threshold": 0.05})
    assert office.analyst.read("/policies/ward") == second
    assert office.analyst.read("/policies/ward", version=1) == first
    assert office.analyst.read("/policies/ward/versions")["items"] == [second, first]
    assert [p["name"] for p in office.analyst.read("/policies")["items"]] == [*PRESETS, "ward"]
    expect(404, office.analyst.get("/v1/policies/ward?version=3"))
    expect(409, office.admin.post("/v1/policies", json=first), "wrong_version")
    for method in ("PUT", "PATCH", "DELETE"):
        expect(405, office.admin.request(method, "/v1/policies/ward"))
    said = office.certificate(f"/jobs/{office.job(policy='ward')}").json()["statement"]["policy"]
    assert (said["name"], said["version"], said["threshold"]) == ("ward", 2, 0.05)


def test_a_project_may_have_its_own_default_but_not_redefine_a_published_limit(office):
    expect(422, office.admin.post("/v1/policies", json={"threshold": 0.5}))
    expect(409, office.admin.post("/v1/policies", json={"name": "ipc_high"}), "preset_policy")
    assert office.admin.make("/policies", name="default", threshold=0.05)["version"] == 2
    assert office.analyst.submit(office.upload()).json()["policy_version"] == 2
    assert office.other_project().read("/policies/default")["version"] == 1


def test_concurrent_changes_get_one_version_each(either_office):
    with ThreadPoolExecutor(4) as pool:
        made = pool.map(lambda _: either_office.admin.make("/policies", name="ward"), range(4))
        assert sorted(policy["version"] for policy in made) == [1, 2, 3, 4]
