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
from sqlalchemy import select

from synthgate.service.api import create_app
from synthgate.service.audit.checking import sign_checkpoints
from synthgate.service.auth.schemas import KeyRequest
from synthgate.service.auth.service import add_key, bootstrap
from synthgate.service.backup import back_up
from synthgate.service.context import Context
from synthgate.service.db import now
from synthgate.service.installation import migrate
from synthgate.service.portal.sessions import sign_in
from synthgate.service.problems import Failure
from synthgate.service.rotation import rotate_signing_key
from synthgate.service.settings import Settings
from synthgate.service.tasks.service import finish, renew
from synthgate.service.webhooks import outbox
from synthgate.service.webhooks.models import Delivery
from synthgate.service.webhooks.schemas import Attempt
from synthgate_workers.attempt import WORK
from tests.service.clerk import Clerk
from tests.service.deployment import ADMIN_KEY, cohort_csv, expect
from tests.service.full_results import add_results
from tests.service.stores import claim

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
        webhook = clerk.post("webhooks", url="http://127.0.0.1/hook")["id"]
        clerk.post("policies", name="own", threshold=0.2)
        real = clerk.upload(cohort_csv(60))
        made = clerk.in_every_format(clerk.judged(real, policy="own"))
        add_people(clerk)
        add_approvals(clerk, made)
        sign_checkpoints(store)
        rotate_signing_key(store)
        add_results(clerk)
        elsewhere = add_other_data(clerk, real)
        add_deliveries(clerk)
        add_unfinished(clerk, real, elsewhere)
        figures = {"accuracy": 0.1 + 0.2, "plaintext_accuracy": 1, "seconds": 1e-7}
        clerk.post("secure-runs", model="logistic", local=True, **figures)
        sign_checkpoints(store)
        paths = [
            "policies/own",
            "policies/shared",
            "signing-keys",
            "audit/checkpoints",
            "keys",
            "members",
            "projects",
        ]
        paths += [f"audit?limit=1000&until={now():%Y-%m-%dT%H:%M:%S.%f}"]
        paths += [f"jobs/{made}/certificate", "webhooks", f"webhooks/{webhook}/deliveries"]
        for kind in ("datasets", "jobs", "approvals"):
            paths += [f"{kind}/{item['id']}" for item in answer_of(api, kind)["items"]]
        paths += [f"{path}/budget" for path in paths if path.startswith("datasets/")]
        return {path: answer_of(api, path) for path in paths + clerk.files}


def add_people(clerk):
    for kind, more in (("keys", {}), ("members", {"email": "a@example.org"})):
        gone = clerk.post(kind, name="gone", role="analyst", expires_in_days=36500, **more)
        expect(204, clerk.api.delete(f"/v1/{kind}/{gone['id']}"))
    clerk.post("keys", name="lab", role="recipient")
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
    """A corrected, an unreadable and a deleted file. Returns the job of a supplied release."""
    release, holdout = (clerk.upload(cohort_csv(60, seed)) for seed in (1, 2))
    clerk.correct(holdout, footer_rows=5)
    analyst, reviewer = (clerk.post("keys", name=r, role=r)["key"] for r in ("analyst", "reviewer"))
    parts = {"synthetic_dataset_id": release, "holdout_dataset_id": holdout}
    id = clerk.judged(real, analyst, population_dataset_id=real, **parts)
    terms = {"job_id": id, "purpose": "study", "legal_basis": "consent", "recipient": "lab"}
    approval = clerk.post("approvals", analyst, **terms)
    clerk.post(f"approvals/{approval['id']}/approve", reviewer, reason="simulated people")
    clerk.upload(b"a,b\n" + b"1,2\n" * 20 + b"3,4,5\n1,2\n")
    clerk.post("jobs", dataset_id=(deleted := clerk.upload(cohort_csv(60, 3))))
    expect(204, clerk.api.delete(f"/v1/datasets/{deleted}"))
    return id


def add_deliveries(clerk):
    """One that arrived and one that was given up, as the outbox logs them. The rest are pending."""
    with clerk.store.transaction() as tx:
        arrived, lost = tx.scalars(select(Delivery.id).limit(2))
        outbox._log(tx, arrived, Attempt(at=now(), status=204))
        for _ in range(len(outbox.PAUSES) + 1):
            outbox._log(tx, lost, Attempt(at=now(), error="unreachable"))
            tx.flush()


def add_unfinished(clerk, real, job_id):
    """A private job and a file that failed, a running job, and a queued task of each kind."""
    assert clerk.api.put(f"/v1/datasets/{real}/budget", json={"epsilon": 2}).is_success
    file = f"/v1/jobs/{job_id}/synthetic?override=x&wait=0&format="
    expect(503, clerk.api.get(f"{file}xlsx"))
    for settings in ({"synthesis": {"epsilon": 1}}, {}, {}):
        clerk.post("jobs", dataset_id=real, **settings)
    *failed, running = (claim(clerk.store) for _ in range(3))
    with clerk.store.transaction() as tx:
        for held in failed:
            finish(tx, held)
            WORK[held.kind].fail(tx, held, Failure(code="crashed", detail="It was lost."))
        WORK["job"].begin(tx, running)
        renew(tx, running, 0.5, "Half way")
    expect(503, clerk.api.get(f"{file}parquet"))
    expect(202, clerk.api.post("/v1/datasets?filename=a.csv&wait=0", content=cohort_csv(60, 4)))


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
