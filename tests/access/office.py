"""The API in this process, with the test as its worker, so that it can choose each verdict."""

from functools import cache

from fastapi.testclient import TestClient

from synthgate.engine.datasets import run
from synthgate.engine.inputs import Inputs
from synthgate.engine.policy import Policy
from synthgate.engine.progress import silent
from synthgate.engine.spec import JobSpec
from synthgate.engine.tables.source import Limits, Source
from synthgate.service.api import create_app
from synthgate.service.auth.refusals import guard_access
from synthgate.service.jobs import work as assessing
from synthgate.service.tasks import service as tasks
from synthgate.service.tasks.waiting import Watcher
from tests.service.deployment import ADMIN_KEY, expect
from tests.service.stores import do_all, do_next

TERMS = {"purpose": "Teaching", "legal_basis": "Article 89 GDPR", "recipient": "recipient"}


def people_csv(rows=60, shift=0):
    lines = (f"{20 + (row * 7 + shift) % 50},{'FM'[row % 2]},{row % 3}" for row in range(rows))
    return "\n".join(["age,sex,diagnosis", *lines]).encode()


@cache
def _outcome():
    real, release, holdout = (Source(people_csv(shift=n), "people.csv") for n in range(3))
    inputs = Inputs(real=real, synthetic=release, holdout=holdout)
    return run(inputs, JobSpec(), Policy(), Limits(), silent)


_application = []


def application(context):
    """One app serves store after store, as setting up its routes would take most of the time."""
    if not _application:
        _application.append(create_app(context))
    app = _application[0]
    app.state.context, app.state.watcher = context, Watcher(context)
    guard_access(app)
    return app


class Person(TestClient):
    def __init__(self, app, key):
        super().__init__(app, headers={"Authorization": f"Bearer {key}"} if key else {})
        self.key = key

    def read(self, path, **params):
        return expect(200, self.get(f"/v1{path}", params=params))

    def make(self, path, **body):
        return expect(201, self.post(f"/v1{path}", json=body))

    def hire(self, role, name=None, **more):
        made = self.make("/keys", name=name or role, role=role, **more)
        person = Person(self.app, made["key"])
        person.id = made["id"]
        return person

    def submit(self, dataset_id, **settings):
        return self.post("/v1/jobs", json={"dataset_id": dataset_id, **settings})

    def ask(self, job_id, **terms):
        return self.make("/approvals", job_id=job_id, **TERMS | terms)["id"]

    def decide(self, approval_id, verb="approve", **grounds):
        return self.post(f"/v1/approvals/{approval_id}/{verb}", json=grounds)

    def events(self, action):
        return self.read("/audit", action=action, limit=1000)["items"]


class Office:
    """One person of each role in the first project. Keywords change the store's settings."""

    def __init__(self, context, **settings):
        context.settings = context.settings.model_copy(update=settings)
        self.context, self.app = context, application(context)
        self.admin = Person(self.app, ADMIN_KEY)
        self.analyst, self.reviewer, self.recipient = map(
            self.admin.hire, ("analyst", "reviewer", "recipient")
        )

    def other_project(self, name="other"):
        """Its admin."""
        return Person(self.app, self.admin.make("/projects", name=name)["admin"]["key"])

    def upload(self, content=None, by=None):
        query = {"filename": "people.csv", "wait": 0}
        answer = (by or self.analyst).post(
            "/v1/datasets", params=query, content=content or people_csv()
        )
        id = expect(202, answer)["id"]
        do_next(self.context, ["small_reads"])
        return id

    def job(self, verdict="pass", dataset_id=None, by=None, **settings):
        """A finished job, whose release and figures are those of one real assessment."""
        by = by or self.analyst
        id = expect(202, by.submit(dataset_id or self.upload(by=by), **settings))["id"]
        with self.context.transaction() as tx:
            claim = tasks.claim_next(tx, ["small_jobs"], take_over=False)
            assert claim.subject_id == id
            work = assessing.begin(tx, claim)
        work.release.store(self.context.storage, _outcome().release, "csv")
        judged = {"verdict": verdict, "policy": work.order.policy}
        with self.context.transaction() as tx:
            assert tasks.finish(tx, claim)
            assessing.succeed(tx, claim, _outcome().result.model_copy(update=judged))
        return id

    def approved(self, job_id, **terms):
        id = self.analyst.ask(job_id, **terms)
        expect(200, self.reviewer.decide(id, reason="Agreed"))
        return id

    def certificate(self, path, by=None):
        """The answer, once any hashing that it asked for is done."""
        by, url = by or self.analyst, f"/v1{path}/certificate?wait=0"
        if (answer := by.get(url)).status_code == 503:
            do_all(self.context, ["small_reads"])
            answer = by.get(url)
        return answer
