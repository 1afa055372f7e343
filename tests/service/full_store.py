"""A store with every kind of record and artefact, and the answers that it must go on giving.

At each release, keep one for all later versions to reopen:

    python -m tests.service.full_store tests/service/released/VERSION
"""

import hashlib
import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from fastapi.testclient import TestClient

from synthgate.service.api import create_app
from synthgate.service.audit.checking import sign_checkpoints
from synthgate.service.auth.schemas import KeyRequest
from synthgate.service.auth.service import add_key, authenticate, bootstrap
from synthgate.service.backup import back_up
from synthgate.service.context import Context
from synthgate.service.db import new_id, now
from synthgate.service.installation import migrate
from synthgate.service.jobs import work as assessing
from synthgate.service.portal.sessions import sign_in
from synthgate.service.problems import Failure
from synthgate.service.rotation import rotate_signing_key
from synthgate.service.settings import Settings
from synthgate.service.tasks.service import finish, renew
from tests.genomics.cohorts import simulate, source
from tests.service.deployment import ADMIN_KEY, cohort_csv, expect
from tests.service.stores import add_dataset, claim, do_all, do_next

# Opens nothing but this store of simulated people.
MASTER_KEY = "dGhlIG1hc3RlciBrZXkgb2YgdGhlIHRlc3Qgc3RvcmU="
SETTINGS = {
    "bootstrap_key": ADMIN_KEY,
    "webhook_hosts": "127.0.0.1",
    "oidc_issuer": "http://127.0.0.1",  # neither is ever called
    "oidc_client_id": "synthgate",
    "certificate_days": 36500,
}


def open_store(data_dir, database_url=None):
    store = Context(Settings(data_dir=data_dir, database_url=database_url, **SETTINGS))
    store.master_keys.write([MASTER_KEY])
    return store


def client(store):
    return TestClient(create_app(store), headers={"Authorization": f"Bearer {ADMIN_KEY}"})


def fill(store):
    """Return what each address answers: JSON, or the hash of a file."""
    migrate(store)
    with store.transaction() as tx:
        bootstrap(tx)
    with client(store) as api:
        clerk = Clerk(store, api)
        clerk.post("webhooks", url="http://127.0.0.1/hook")
        clerk.post("policies", name="own", threshold=0.2)
        real = add_dataset(store, clerk.admin, cohort_csv(60))
        made = clerk.judged(real, policy="own")
        add_people(clerk)
        add_approvals(clerk, made)
        sign_checkpoints(store)
        rotate_signing_key(store)
        add_other_data(clerk, real)
        add_other_jobs(clerk, real)
        sign_checkpoints(store)
        paths = [f"datasets/{real}/budget", "policies/own", "signing-keys", "audit/checkpoints"]
        paths += [f"audit?action=job&limit=100&until={now():%Y-%m-%dT%H:%M:%S.%f}"]
        paths += [f"jobs/{made}/certificate", "keys", "members", "projects"]
        for kind in ("datasets", "jobs", "approvals"):
            paths += [f"{kind}/{item['id']}" for item in answer_of(api, kind)["items"]]
        paths += [f"webhooks/{answer_of(api, 'webhooks')['items'][0]['id']}/deliveries", "webhooks"]
        return {path: answer_of(api, path) for path in paths + clerk.files}


class Clerk:
    """The admin and the worker in one."""

    def __init__(self, store, api):
        self.store, self.api, self.files = store, api, []
        with store.transaction() as tx:
            self.admin = authenticate(tx, ADMIN_KEY)

    def post(self, path, by=ADMIN_KEY, **body):
        headers = {"Authorization": f"Bearer {by}", "Idempotency-Key": new_id("once")}
        answer = self.api.post(f"/v1/{path}", json=body, headers=headers)
        assert answer.is_success, answer.text
        return answer.json() if answer.content else None

    def upload(self, content):
        return add_dataset(self.store, self.admin, content)

    def judged(self, dataset_id, by=ADMIN_KEY, **settings):
        """A job that succeeded, with its file in every format."""
        id = self.post("jobs", by, dataset_id=dataset_id, **settings)["id"]
        do_next(self.store)
        self.api.get(f"/v1/jobs/{id}/certificate?wait=0")
        do_all(self.store)
        formats = answer_of(self.api, f"jobs/{id}")["formats"]
        self.files += [f"jobs/{id}/synthetic?override=x&format={format}" for format in formats]
        return id


def add_people(clerk):
    for kind, more in (("keys", {}), ("members", {"email": "a@example.org"})):
        gone = clerk.post(kind, name="gone", role="analyst", expires_in_days=36500, **more)
        expect(204, clerk.api.delete(f"/v1/{kind}/{gone['id']}"))
    clerk.post("members", name="member", role="analyst", subject="member")
    clerk.post("projects", name="other", job_quota=5)
    with clerk.store.transaction() as tx:
        sign_in(tx, clerk.admin)
        second = add_key(tx, None, clerk.admin.project_id, KeyRequest(name="b", role="reviewer"))
    clerk.reviewer = second.key


def add_approvals(clerk, job_id):
    """One in each state, and a certificate without any that was revoked."""
    terms = {"job_id": job_id, "purpose": "study", "legal_basis": "consent", "recipient": "lab"}
    plain = answer_of(clerk.api, f"jobs/{job_id}/certificate")["statement"]["id"]
    clerk.post(f"certificates/{plain}/revoke", reason="superseded")
    for steps in ([], ["reject"], ["approve", "revoke"], ["approve"]):
        id = clerk.post("approvals", **terms)["id"]
        for step in steps:
            clerk.post(f"approvals/{id}/{step}", clerk.reviewer, reason="simulated people")
    answer_of(clerk.api, f"jobs/{job_id}/certificate")


def add_other_data(clerk, real):
    """A cohort, a release made elsewhere, a corrected file, an unreadable and a deleted one."""
    clerk.judged(clerk.upload(source(simulate(60, 40)).data))
    release, holdout = (clerk.upload(cohort_csv(60, seed)) for seed in (1, 2))
    expect(202, clerk.api.patch(f"/v1/datasets/{holdout}?wait=0", json={"footer_rows": 5}))
    do_next(clerk.store)
    analyst, reviewer = (clerk.post("keys", name=r, role=r)["key"] for r in ("analyst", "reviewer"))
    parts = {"synthetic_dataset_id": release, "holdout_dataset_id": holdout}
    job = clerk.post("jobs", analyst, dataset_id=real, population_dataset_id=real, **parts)
    do_next(clerk.store)
    terms = {"job_id": job["id"], "purpose": "study", "legal_basis": "consent", "recipient": "lab"}
    approval = clerk.post("approvals", analyst, **terms)
    clerk.post(f"approvals/{approval['id']}/approve", reviewer, reason="simulated people")
    clerk.upload(b"a,b\n" + b"1,2\n" * 20 + b"3,4,5\n1,2\n")
    clerk.post("jobs", dataset_id=(deleted := clerk.upload(cohort_csv(60, 3))))
    expect(204, clerk.api.delete(f"/v1/datasets/{deleted}"))


def add_other_jobs(clerk, real):
    """A private one that failed, one that is running and one that is queued."""
    assert clerk.api.put(f"/v1/datasets/{real}/budget", json={"epsilon": 2}).is_success
    for settings in ({"synthesis": {"epsilon": 1}}, {}, {}):
        clerk.post("jobs", dataset_id=real, **settings)
    failed, running = claim(clerk.store), claim(clerk.store)
    with clerk.store.transaction() as tx:
        finish(tx, failed)
        assessing.fail(tx, failed, Failure(code="crashed", detail="It was lost."))
        assessing.begin(tx, running)
        renew(tx, running, 0.5, "Half way")


def answer_of(api, path):
    answer = api.get(f"/v1/{path}")
    assert answer.status_code == 200, answer.text
    return hashlib.sha256(answer.content).hexdigest() if "/synthetic" in path else answer.json()


def keep(folder, database_url=None):
    with TemporaryDirectory() as data_dir:
        store = open_store(Path(data_dir), database_url)
        answers = fill(store)
        back_up(store, folder)
    (folder / "answers.json").write_text(json.dumps(answers))


if __name__ == "__main__":
    keep(Path(sys.argv[1]))
