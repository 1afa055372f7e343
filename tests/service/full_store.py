"""A store with every kind of record and artefact, and the answers that it must go on giving.

At each release, keep one for all later versions to reopen:

    python -m tests.service.full_store tests/service/released/0.1.0
"""

import hashlib
import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from fastapi.testclient import TestClient

from synthgate.service.api import create_app
from synthgate.service.approvals.service import decide
from synthgate.service.audit.checking import sign_checkpoints
from synthgate.service.auth.schemas import KeyRequest, MemberRequest
from synthgate.service.auth.service import (
    add_key,
    add_member,
    authenticate,
    bootstrap,
    caller_by_id,
)
from synthgate.service.backup import back_up
from synthgate.service.budgets.models import Charge
from synthgate.service.context import Context
from synthgate.service.db import new_id
from synthgate.service.installation import migrate
from synthgate.service.jobs import work as assessing
from synthgate.service.portal.sessions import sign_in
from synthgate.service.problems import Failure
from synthgate.service.settings import Settings
from synthgate.service.tasks.service import finish
from tests.service.deployment import ADMIN_KEY, cohort_csv, expect
from tests.service.stores import add_dataset, add_job, claim, do_all, do_next

# Opens nothing but this store of simulated people.
MASTER_KEY = "dGhlIG1hc3RlciBrZXkgb2YgdGhlIHRlc3Qgc3RvcmU="
SETTINGS = {
    "bootstrap_key": ADMIN_KEY,
    "webhook_hosts": "127.0.0.1",
    "oidc_issuer": "http://127.0.0.1",  # neither is ever called
    "oidc_client_id": "synthgate",
    "approvers_sign_in": False,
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
    with store.transaction() as tx:
        admin = authenticate(tx, ADMIN_KEY)
        sign_in(tx, admin)
    with client(store) as api:

        def post(path, **body):
            answer = api.post(f"/v1/{path}", json=body)
            assert answer.is_success, answer.text
            return answer.json()

        post("webhooks", url="http://127.0.0.1/hook")
        post("policies", name="own", threshold=0.2)
        real, other = (add_dataset(store, admin, cohort_csv(60, seed)) for seed in (0, 1))
        assert api.put(f"/v1/datasets/{real}/budget", json={"epsilon": 2}).is_success
        made, erased = (add_job(store, admin, id, policy="own") for id in (real, other))
        do_next(store), do_next(store)
        expect(204, api.delete(f"/v1/datasets/{other}"))
        failed, cancelled = add_job(store, admin, real), add_job(store, admin, real)
        held = claim(store)
        with store.transaction() as tx:
            finish(tx, held)
            assessing.fail(tx, held, Failure(code="crashed", detail="It was lost."))
            spent = {"sha256": hashlib.sha256(cohort_csv(60)).hexdigest(), "epsilon": 1, "delta": 0}
            tx.add(Charge(id=new_id("chg"), project_id=admin.project_id, job_id=failed, **spent))
        post(f"jobs/{cancelled}/cancel")

        terms = {"purpose": "study", "legal_basis": "consent", "recipient": "lab"}
        approval = post("approvals", job_id=made, **terms)["id"]
        with store.transaction() as tx:
            add_member(tx, admin, MemberRequest(name="member", role="analyst", subject="member"))
            second = add_key(tx, None, admin.project_id, KeyRequest(name="b", role="reviewer"))
            decide(tx, caller_by_id(tx, second.id), approval, "approved", "simulated people")
        store.announce = lambda: do_all(store)  # the release's files
        expect(200, api.get(f"/v1/jobs/{made}/certificate"))
        store.announce = lambda: None
        queued = add_job(store, admin, real)
        sign_checkpoints(store)

        paths = [f"jobs/{id}" for id in (made, erased, failed, cancelled, queued)]
        paths += [
            f"jobs/{made}/synthetic?override=x&format={f}" for f in ("csv", "parquet", "xlsx")
        ]
        paths += [f"datasets/{real}", f"datasets/{real}/budget", f"approvals/{approval}"]
        paths += [f"jobs/{made}/certificate", "policies/own", "keys", "members", "webhooks"]
        return {path: answer_of(api, path) for path in paths}


def answer_of(api, path):
    answer = api.get(f"/v1/{path}")
    assert answer.status_code == 200, answer.text
    return hashlib.sha256(answer.content).hexdigest() if "synthetic" in path else answer.json()


def keep(folder):
    with TemporaryDirectory() as data_dir:
        store = open_store(Path(data_dir))
        answers = fill(store)
        back_up(store, folder)
    (folder / "answers.json").write_text(json.dumps(answers))


if __name__ == "__main__":
    keep(Path(sys.argv[1]))
