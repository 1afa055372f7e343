"""Signing in and bearer tokens, against a provider on loopback."""

import base64
import hashlib
import io
import json
import time
from threading import Thread
from urllib.parse import parse_qsl

import httpx
import oidc_provider_mock
import pytest
from joserfc import jwt
from joserfc.jwk import OctKey, RSAKey
from pydantic import SecretStr
from werkzeug.serving import make_server

from synthgate.errors import SynthgateError
from synthgate.service.auth import oidc, provider
from synthgate.service.problems import Unauthenticated
from tests.access.office import Office, Person
from tests.service.deployment import expect
from tests.service.servers import free_port

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:authlib")

CLIENT, CALLBACK = "synthgate", "http://127.0.0.1/callback"


def encoded(data):
    return base64.urlsafe_b64encode(data).rstrip(b"=").decode()


class Issuer:
    """The mock provider, which ignores PKCE, behind a front that enforces it.

    While `keys` holds any, the front publishes them instead, so that tests can sign tokens.
    """

    def __init__(self):
        self.mock = oidc_provider_mock.app(require_nonce=True)
        self.keys, self.challenges, self.key_requests = [], {}, 0
        self.server = make_server("127.0.0.1", 0, self, threaded=True)
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        self.http = httpx.Client(base_url=self.url, trust_env=False)
        self.key = RSAKey.generate_key(2048, auto_kid=True)

    def __call__(self, environ, start):
        if environ["PATH_INFO"] == "/oauth2/token":
            body = environ["wsgi.input"].read(int(environ["CONTENT_LENGTH"]))
            environ["wsgi.input"], form = io.BytesIO(body), dict(parse_qsl(body.decode()))
            proof = encoded(hashlib.sha256(form["code_verifier"].encode()).digest())
            if self.challenges.get(form["code"]) not in (proof, "unchecked"):
                start("400 Bad Request", [])
                return [b'{"error": "invalid_grant"}']
        if environ["PATH_INFO"] == "/jwks" and self.keys:
            self.key_requests += 1
            own = [key.as_dict(private=False) for key in self.keys]
            start("200 OK", [])
            return [json.dumps({"keys": own}).encode()]
        return self.mock(environ, start)

    def visit(self, url, subject, **form):
        """Sign in as a browser would, and return the query that it is sent back with."""
        answer = self.http.post(url, data={"sub": subject, **form})
        assert answer.is_redirect, answer.text[:200]
        asked, query = httpx.URL(url).params, dict(httpx.URL(answer.headers["location"]).params)
        assert asked["code_challenge_method"] == "S256"
        self.challenges[query.get("code")] = asked["code_challenge"]
        return query

    def token(self, key=None, alg="RS256", **claims):
        usual = {"iss": self.url, "aud": CLIENT, "sub": "ann", "exp": int(time.time()) + 600}
        claims = {name: value for name, value in (usual | claims).items() if value is not None}
        key, self.keys = key or self.key, self.keys or [self.key]
        return jwt.encode({"alg": alg, "kid": key.kid or self.key.kid}, claims, key)


@pytest.fixture(scope="module")
def running():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AUTHLIB_INSECURE_TRANSPORT", "1")
        issuer = Issuer()
        Thread(target=issuer.server.serve_forever, args=[0.05], daemon=True).start()
        yield issuer
        issuer.server.shutdown()


@pytest.fixture
def issuer(running):
    running.keys = []
    provider.provider_at.cache_clear()
    return running


def office_with(context, url, **more):
    secret = SecretStr("a secret")
    return Office(
        context, oidc_issuer=url, oidc_client_id=CLIENT, oidc_client_secret=secret, **more
    )


@pytest.fixture
def office(context, issuer):
    office = office_with(context, issuer.url)
    office.ann = office.admin.make("/members", name="Ann", role="reviewer", subject="ann")
    return office


def refused(office, query, kept):
    with pytest.raises(Unauthenticated) as caught:
        oidc.finish(office.context, CALLBACK, query, kept)
    return caught.value.code


def test_a_member_signs_in_once_with_each_code(office, issuer):
    url, kept = oidc.start(office.context, CALLBACK)
    assert kept.partition(".")[0] not in url
    query = issuer.visit(url, "ann")
    caller = oidc.finish(office.context, CALLBACK, query, kept)
    assert (caller.id, caller.role) == (office.ann["id"], "reviewer")
    assert refused(office, query, kept) == "sign_in_failed"


def test_state_pkce_and_nonce_each_stop_a_code_from_another_sign_in(office, issuer):
    (url, kept), (other_url, _) = (oidc.start(office.context, CALLBACK) for _ in range(2))
    stolen = issuer.visit(other_url, "ann")
    assert refused(office, stolen, kept) == refused(office, stolen, "") == "bad_state"
    stolen["state"] = httpx.URL(url).params["state"]
    assert refused(office, stolen, kept) == "sign_in_failed"
    issuer.challenges[stolen["code"]] = "unchecked"
    assert refused(office, stolen, kept) == "bad_nonce"


def test_a_stranger_or_a_refusal_or_another_issuer_does_not_sign_in(office, issuer):
    url, kept = oidc.start(office.context, CALLBACK)
    assert refused(office, issuer.visit(url, "mallory"), kept) == "not_member"
    state = {"state": httpx.URL(url).params["state"]}
    assert refused(office, state | {"error": "access_denied"}, kept) == "sign_in_failed"
    assert refused(office, state | {"code": "x", "iss": "other"}, kept) == "sign_in_failed"


def test_a_bearer_token_is_checked_in_every_part(office, issuer):
    assert Person(office.app, issuer.token(role="admin")).read("/me")["role"] == "reviewer"
    header, claims, signature = issuer.token().split(".")
    unsigned = encoded(json.dumps({"alg": "none", "kid": issuer.key.kid}).encode())
    public_as_secret = OctKey.import_key(issuer.key.as_dict(private=False)["n"])
    faulty = {
        "issuer": issuer.token(iss=f"{issuer.url}/other"),
        "audience": issuer.token(aud="another client"),
        "no audience": issuer.token(aud=None),
        "expired": issuer.token(exp=int(time.time()) - 120),
        "no expiry": issuer.token(exp=None),
        "not yet": issuer.token(nbf=int(time.time()) + 300),
        "no subject": issuer.token(sub=None),
        "unsigned": f"{unsigned}.{claims}.",
        "hmac": issuer.token(public_as_secret, "HS256"),
        "another key": issuer.token(RSAKey.generate_key(2048)),
        "changed": f"{header}.{issuer.token(sub='bob').split('.')[1]}.{signature}",
        "junk": "ey.x.y",
        "odd header": f"{encoded(json.dumps({'alg': ['RS256'], 'kid': {}}).encode())}.{claims}.x",
    }
    for name, token in faulty.items():
        answer = Person(office.app, token).get("/v1/me")
        assert (answer.status_code, answer.json()["code"]) == (401, "bad_token"), name
    assert office.admin.events("request") == []
    expect(204, office.admin.delete(f"/v1/members/{office.ann['id']}"))
    expect(401, Person(office.app, issuer.token()).get("/v1/me"), "access_revoked")


def test_new_keys_are_followed_but_unknown_ones_do_not_hammer_the_provider(
    office, issuer, monkeypatch
):
    Person(office.app, issuer.token()).read("/me")
    monkeypatch.setattr(provider, "RETRY_SECONDS", 3600)
    issuer.keys.append(new := RSAKey.generate_key(2048, auto_kid=True))
    ann, asked = Person(office.app, issuer.token(new)), issuer.key_requests
    expect(401, ann.get("/v1/me"))
    assert issuer.key_requests == asked
    monkeypatch.setattr(provider, "RETRY_SECONDS", 0)
    ann.read("/me")


def test_an_address_counts_once_verified_and_then_belongs_to_that_account(office, issuer):
    office.admin.make("/members", name="Bob", role="analyst", email="Bob@example.org")
    again = {"name": "B", "role": "admin", "email": "bob@example.org"}
    expect(409, office.admin.post("/v1/members", json=again), "already_member")

    def status(subject, verified):
        token = issuer.token(sub=subject, email="bob@example.org", email_verified=verified)
        return Person(office.app, token).get("/v1/me").status_code

    assert [status("eve", False), status("eve", "false"), status("eve", None)] == [401] * 3
    assert [status("bob", True), status("successor", True)] == [200, 401]


def test_a_member_of_two_projects_chooses(office, issuer):
    second = office.other_project().make("/members", name="Ann", role="admin", subject="ann")
    url, kept = oidc.start(office.context, CALLBACK, second["project_id"])
    assert oidc.finish(office.context, CALLBACK, issuer.visit(url, "ann"), kept).id == second["id"]
    provider.provider_at.cache_clear()
    ann = Person(office.app, issuer.token())
    assert ann.read("/me")["id"] == office.ann["id"]
    ann.headers["Synthgate-Project"] = second["project_id"]
    assert ann.read("/me")["id"] == second["id"]


def test_members_are_told_apart_by_their_accounts(context, issuer):
    office = office_with(context, issuer.url, approvers_sign_in=True)

    def member(by, subject, name, role="admin"):
        made = by.make("/members", name=name, role=role, subject=subject)
        person = Person(office.app, issuer.token(sub=subject))
        person.id = made["id"]
        return person

    alice = member(office.admin, "alice", "Alice")
    bob = member(alice, "bob", "Bob")
    expect(403, alice.decide(office.admin.ask(office.job())), "same_person")
    id = alice.ask(office.job(by=alice))
    expect(403, office.reviewer.decide(id), "sign_in_needed")
    expect(204, bob.delete(f"/v1/members/{alice.id}"))
    expect(403, member(bob, "alice", "An alias").decide(id), "same_person")
    assert expect(200, bob.decide(id))["common_maker"] is None


def test_a_provider_that_is_down_or_misnamed_admits_nobody_and_keys_still_work(context, issuer):
    for url in (f"http://127.0.0.1:{free_port()}", f"{issuer.url}/"):
        office = office_with(context, url)
        expect(503, Person(office.app, issuer.token(iss=url)).get("/v1/me"))
        office.analyst.read("/me")
    with pytest.raises(SynthgateError, match="https"):
        provider.Provider("ftp://127.0.0.1").endpoint("token")
