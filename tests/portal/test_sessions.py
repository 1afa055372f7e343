from datetime import timedelta

import pytest
from fastapi.routing import iter_route_contexts
from sqlalchemy import select

from synthgate.service.portal import routes, sessions
from synthgate.service.portal.models import PortalSession
from synthgate.service.portal.pages import COOKIE
from synthgate.service.webhooks.models import Delivery
from tests.access.test_oidc import issuer, office_with, running  # noqa: F401
from tests.portal.browsing import Visitor, words_of

OPEN = (
    "GET /sign-in, POST /sign-in, GET /sign-in/provider, GET /sign-in/callback, GET /static/{name}"
)
ADMITS = {
    "admin analyst reviewer recipient": """GET /, POST /sign-out, GET /releases,
        GET /releases/{approval_id}, GET /releases/{approval_id}/certificate,
        GET /jobs/{job_id}/certificate""",
    "admin analyst recipient": "POST /jobs/{job_id}/synthetic",
    "admin analyst reviewer": """GET /datasets, GET /datasets/{dataset_id},
        GET /datasets/{dataset_id}/progress, GET /jobs, GET /jobs/compare, GET /jobs/{job_id},
        GET /jobs/{job_id}/progress, GET /jobs/{job_id}/report.{format}, GET /policies""",
    "admin analyst": """POST /datasets, POST /datasets/{dataset_id},
        POST /datasets/{dataset_id}/delete, GET /datasets/{dataset_id}/assess,
        POST /datasets/{dataset_id}/assess, POST /jobs/{job_id}/cancel, GET /releases/new,
        POST /releases/new""",
    "admin reviewer": "POST /releases/{approval_id}/{decision}, GET /audit, GET /audit/export",
    "admin": """GET /people, POST /people, POST /people/{identity_id}/revoke, GET /webhooks,
        POST /webhooks, GET /webhooks/{webhook_id}, POST /webhooks/{webhook_id}/delete,
        POST /deliveries/{delivery_id}/redeliver""",
}
ROLES = {r.strip(): roles.split() for roles, listed in ADMITS.items() for r in listed.split(",")}
FIXED = {"format": "html", "decision": "revoked"}
NOBODYS = dict.fromkeys(("dataset", "job", "approval", "identity", "webhook", "delivery"), "x")


def call(visitor, route, ids=NOBODYS, **form):
    method, path = route.split()
    path = path.format_map(FIXED | {f"{kind}_id": id for kind, id in ids.items()})
    return visitor.request(method, path, data=form if method == "POST" else None)


def test_every_page_is_in_the_table_of_roles():
    found = iter_route_contexts(routes.router.routes)
    assert {f"{m} {r.path}" for r in found for m in r.methods} == {*ROLES, *OPEN.split(", ")}


@pytest.mark.parametrize("role", ["admin", "analyst", "reviewer", "recipient"])
def test_each_role_gets_its_own_pages_and_no_others(as_, role):
    visitor = as_(role)
    token, guarded = visitor.token, [route for route in ROLES if route != "POST /sign-out"]
    statuses = {route: call(visitor, route, token=token).status_code for route in guarded}
    assert max(statuses.values()) < 500
    assert [r for r in guarded if statuses[r] == 403] == [
        r for r in guarded if role not in ROLES[r]
    ]


def test_a_stranger_is_sent_to_sign_in_and_a_cookie_does_not_open_the_api(office, as_):
    stranger = Visitor(office.app)
    assert all(call(stranger, r).headers["location"].startswith("/sign-in") for r in ROLES)
    assert as_("admin").get("/v1/datasets").status_code == 401


def test_another_projects_ids_are_not_found(office):
    office.context.settings = office.context.settings.model_copy(update={"webhook_hosts": "h.test"})
    ids = {"webhook": office.admin.make("/webhooks", url="https://h.test")["id"]}
    ids["dataset"], ids["identity"] = office.upload(), office.analyst.id
    ids["job"] = office.job(dataset_id=ids["dataset"])
    ids["approval"] = office.approved(ids["job"])
    with office.context.transaction() as tx:  # no worker runs here, so it is never sent
        ids["delivery"] = tx.scalars(select(Delivery.id)).one()
    outsider = Visitor(office.app, office.other_project().key)
    token = outsider.token
    answers = {r: call(outsider, r, ids, token=token).status_code for r in ROLES if "_id}" in r}
    assert {route: status for route, status in answers.items() if status != 404} == {}


def test_no_form_works_without_its_own_token_or_from_another_site(office, as_):
    visitor, others_token = as_("admin"), as_("admin").token
    for route in (route for route in (*ROLES, "POST /sign-in") if route.startswith("POST")):
        for form in ({}, {"token": others_token}):
            assert "stale_form" in call(visitor, route, key=office.admin.key, **form).text, route
    visitor.headers["Sec-Fetch-Site"] = "same-site"
    assert visitor.submit("/sign-out").status_code == 403


def test_the_cookie_is_new_at_sign_in_guarded_and_not_stored(office):
    visitor = Visitor(office.app, base_url="https://testserver")
    assert "not known" in words_of(visitor.submit("/sign-in", key="wrong"))
    before = visitor.cookies[COOKIE]
    answer = visitor.submit("/sign-in", key=office.analyst.key, next="/jobs")
    assert answer.headers["location"] == "/jobs"
    assert {"HttpOnly", "Secure", "SameSite=lax"} <= set(answer.headers["set-cookie"].split("; "))
    with office.context.transaction() as tx:
        stored = tx.scalars(select(PortalSession.sha256)).one()
    assert visitor.cookies[COOKIE] not in (before, stored)


@pytest.mark.parametrize(
    "next", ["//elsewhere.test", "/\\elsewhere.test", "https://elsewhere.test"]
)
def test_signing_in_never_leads_to_another_site(office, next):
    answer = Visitor(office.app).submit("/sign-in", key=office.analyst.key, next=next)
    assert answer.headers["location"] == "/"


def test_a_session_ends_with_sign_out_revocation_or_age(office, as_, monkeypatch):
    left, revoked = as_("analyst"), as_("reviewer")
    kept = Visitor(office.app, cookies={COOKIE: left.cookies[COOKIE]})
    assert kept.get("/jobs").status_code == revoked.get("/jobs").status_code == 200
    left.submit("/sign-out")
    as_("admin").submit(f"/people/{office.reviewer.id}/revoke")
    monkeypatch.setattr(sessions, "LIFETIME", timedelta(seconds=-1))
    assert [v.get("/jobs").status_code for v in (kept, revoked, as_("admin"))] == [303] * 3


def test_pages_and_errors_carry_a_policy_that_allows_nothing_inline(as_):
    visitor = as_("analyst")
    for path in ("/sign-in", "/datasets", "/jobs/absent"):
        policy = visitor.get(path).headers["content-security-policy"]
        assert policy.startswith("default-src 'none'")
        assert "unsafe" not in policy


@pytest.mark.filterwarnings("ignore::DeprecationWarning:authlib")
def test_a_member_signs_in_through_the_provider(context, issuer):  # noqa: F811
    office = office_with(context, issuer.url)
    office.admin.make("/members", name="Ann", role="reviewer", subject="ann")

    def returned(subject):
        visitor = Visitor(office.app)
        assert "Sign in with your organisation" in visitor.read("/sign-in")
        address = visitor.get("/sign-in/provider?next=/audit").headers["location"]
        return visitor, visitor.get("/sign-in/callback", params=issuer.visit(address, subject))

    ann, answer = returned("ann")
    assert answer.headers["location"] == "/audit"
    assert "Ann Session opened" in ann.read("/audit")
    assert returned("stranger")[1].status_code == 401
