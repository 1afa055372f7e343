"""Every route of the API against every role, and against another project's ids."""

import re

import pytest
from fastapi.routing import iter_route_contexts

from synthgate.service.auth.models import Member
from synthgate.service.db import new_id
from synthgate.service.webhooks.models import Delivery, Webhook
from tests.access.office import TERMS, Office, Person, people_csv
from tests.service.deployment import expect

ROLES = ("admin", "analyst", "reviewer", "recipient")
OPEN = {"GET /healthz", "GET /readyz"}
# Written out from the roles' description, not read from the code. A new route must be added here.
ADMITS = {
    "admin analyst reviewer recipient": """
        GET /v1/me, GET /v1/methods, GET /v1/signing-keys, GET /v1/revocations,
        GET /v1/approvals, GET /v1/approvals/{approval_id}, GET /v1/jobs/{job_id}/certificate,
        GET /v1/approvals/{approval_id}/certificate""",
    "admin analyst recipient": "GET /v1/jobs/{job_id}/synthetic",
    "admin analyst reviewer": """
        GET /v1/datasets, GET /v1/datasets/{dataset_id}, GET /v1/datasets/{dataset_id}/budget,
        GET /v1/jobs, GET /v1/jobs/{job_id}, GET /v1/jobs/{job_id}/report.html,
        GET /v1/jobs/{job_id}/report.pdf, GET /v1/approvals/{approval_id}/history,
        GET /v1/policies, GET /v1/policies/{policy_name}, GET /v1/policies/{policy_name}/versions,
        GET /v1/projects, GET /v1/recipients, GET /metrics""",
    "admin analyst": """
        POST /v1/datasets, PATCH /v1/datasets/{dataset_id}, DELETE /v1/datasets/{dataset_id},
        POST /v1/jobs, POST /v1/jobs/{job_id}/cancel, POST /v1/approvals, POST /v1/secure-runs""",
    "admin reviewer": """
        POST /v1/approvals/{approval_id}/approve, POST /v1/approvals/{approval_id}/reject,
        POST /v1/approvals/{approval_id}/revoke, POST /v1/certificates/{certificate_id}/revoke,
        GET /v1/audit, GET /v1/audit/export, GET /v1/audit/verify, POST /v1/audit/verify,
        GET /v1/audit/checkpoints, POST /v1/audit/checkpoints""",
    "admin": """
        GET /v1/keys, POST /v1/keys, DELETE /v1/keys/{key_id}, GET /v1/members, POST /v1/members,
        DELETE /v1/members/{member_id}, POST /v1/projects, PATCH /v1/projects/{project_id},
        POST /v1/policies, PUT /v1/datasets/{dataset_id}/budget, GET /v1/webhooks,
        POST /v1/webhooks, DELETE /v1/webhooks/{webhook_id},
        GET /v1/webhooks/{webhook_id}/deliveries, POST /v1/deliveries/{delivery_id}/redeliver""",
}
EXPECTED = {
    route.strip(): roles.split() for roles, routes in ADMITS.items() for route in routes.split(",")
}
BODIES = {"budget": {"epsilon": 1}, "revoke": {"reason": "Why"}, "reject": {"reason": "Why"}}


def routes(app):
    """Everything but the portal's pages, whose session opens none of these."""
    return [
        f"{method} {route.path}"
        for route in iter_route_contexts(app.routes)
        if route.methods and (route.path.startswith("/v1") or route.include_in_schema)
        for method in sorted(route.methods - {"HEAD"})
    ]


def call(person, route, ids):
    method, path = route.split()
    body = None if method == "GET" else BODIES.get(path.rpartition("/")[2], {})
    query = {"wait": 0} if "datasets" in path or "certificate" in path else {}
    return person.request(method, path.format_map(ids), json=body, params=query)


@pytest.fixture
def furnished(context):
    """An office that has one of everything, with their ids by the name that paths give them."""
    office = Office(context)
    dataset_id = office.upload()
    job_id = office.job(dataset_id=dataset_id)
    project = {"project_id": office.admin.read("/me")["project_id"]}
    ids = {"dataset_id": dataset_id, "job_id": job_id, "approval_id": office.approved(job_id)}
    ids["certificate_id"] = office.certificate(f"/jobs/{job_id}").json()["statement"]["id"]
    ids["policy_name"] = office.admin.make("/policies", name="our-own-policy")["name"]
    ids["key_id"] = office.admin.hire("analyst", "spare").id
    ids |= {f"{kind}_id": new_id("row") for kind in ("member", "webhook", "delivery")}
    with context.transaction() as tx:
        tx.add(Member(id=ids["member_id"], name="m", role="analyst", issuer="none", **project))
        tx.add(Webhook(id=ids["webhook_id"], url="unused", secret=tx.wrap(b""), **project))
        tx.flush()
        tx.add(Delivery(id=ids["delivery_id"], webhook_id=ids["webhook_id"], event={}, **project))
    return office, ids | project


def test_every_route_has_its_roles_written_down(office):
    assert set(routes(office.app)) == set(EXPECTED) | OPEN


def test_every_route_admits_its_roles_and_no_other(furnished):
    office, ids = furnished
    missing = dict.fromkeys(ids, "nothing")
    revoked = office.admin.hire("admin", "gone")
    expect(204, office.admin.delete(f"/v1/keys/{revoked.id}"))
    for route in sorted(set(routes(office.app)) - OPEN):
        for stranger in (Person(office.app, None), Person(office.app, "sg_wrong"), revoked):
            assert call(stranger, route, ids).status_code == 401, route
        for role in ROLES:
            person = getattr(office, role)
            if role not in EXPECTED[route]:
                expect(403, call(person, route, ids), "wrong_role")
            elif route.startswith("GET") and "report.pdf" not in route:
                assert call(person, route, ids).status_code == 200, (route, role)
            else:  # on nothing, so that what the others need is still there
                answer = call(person, route, missing)
                assert answer.status_code in (201, 202, 404, 422), (route, role, answer.text)


def test_another_projects_ids_are_answered_as_if_they_did_not_exist(furnished):
    office, ids = furnished
    admin = office.other_project()
    missing, before = dict.fromkeys(ids, "nothing"), office.admin.read("/audit", limit=1)
    for role in ROLES:
        outsider = admin.hire(role)  # of the same name as ours
        for route in (r for r in routes(office.app) if role in EXPECTED.get(r, ())):
            if "{" in route:
                answer = call(outsider, route, ids)
                assert answer.status_code == (403 if "/projects/" in route else 404), (route, role)
                assert answer.json() == call(outsider, route, missing).json(), (route, role)
    assert office.admin.read("/audit", limit=1) == before


def test_no_list_shows_another_projects_rows(furnished):
    office, ids = furnished
    admin = office.other_project()
    ours = re.compile("|".join(ids.values()))
    filters = {name: ids[name] for name in ("dataset_id", "job_id")} | {"subject_id": ids["job_id"]}
    for role in ROLES:
        outsider = admin.hire(role)
        for route in routes(office.app):
            if route.startswith("GET") and "{" not in route and role in EXPECTED.get(route, ()):
                for query in ({}, filters) if "audit/export" not in route else ({},):
                    answer = outsider.get(route.split()[1], params=query)
                    assert answer.status_code == 200, route
                    assert not ours.search(answer.text), (route, role)


def test_another_projects_ids_are_refused_in_a_body(furnished):
    office, ids = furnished
    outsider = office.other_project()
    own = office.upload(people_csv(shift=5), by=outsider)
    fields = office.app.openapi()["components"]["schemas"]
    named = next(s for name, s in fields.items() if name.startswith("JobRequest"))["properties"]
    parts = [name for name in named if name.endswith("dataset_id")]
    assert len(parts) >= 4
    for part in parts:
        job = {"dataset_id": own} | {part: ids["dataset_id"]}
        expect(404, outsider.post("/v1/jobs", json=job))
    expect(404, outsider.submit(own, earlier_job_ids=[ids["job_id"]]))
    expect(422, outsider.submit(own, policy=ids["policy_name"]), "unknown_policy")
    expect(404, outsider.post("/v1/approvals", json=TERMS | {"job_id": ids["job_id"]}))
