"""Synthgate as its users run it: the real commands as processes, reached over HTTP."""

import json
import os
import signal
import subprocess
import sys
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import httpx
from sqlalchemy import select

from examples.cohort import simulate_cohort
from synthgate.service.audit.models import AuditEvent
from synthgate.service.context import Context
from synthgate.service.settings import Settings
from tests.service.servers import PATIENCE, free_port, succeeds, until

SYNTHGATE = str(Path(sys.executable).with_name("synthgate"))
ADMIN_KEY = "sg_the-first-admin-key-of-the-tests"


def cohort_csv(rows=300, seed=0):
    return simulate_cohort(rows, seed).to_csv(index=False).encode()


class Api(httpx.Client):
    """A client with the steps that most tests begin with."""

    def __init__(self, url, key):
        super().__init__(
            base_url=url,
            headers={"Authorization": f"Bearer {key}"} if key else {},
            timeout=PATIENCE + 30,
            trust_env=False,
            verify=False,  # plain HTTP, so skip loading certificates
        )
        self.key = key

    def upload(self, content, filename="data.csv", **params):
        params = {"filename": filename, "wait": PATIENCE, **params}
        return expect(201, self.post("/v1/datasets", params=params, content=content))

    def submit(self, dataset, **settings):
        return expect(202, self.post("/v1/jobs", json={"dataset_id": dataset["id"], **settings}))

    def ended(self, job):
        job = expect(200, self.get(f"/v1/jobs/{job['id']}", params={"wait": PATIENCE}))
        assert job["status"] not in ("queued", "running")
        return job

    def run(self, dataset, **settings):
        job = self.ended(self.submit(dataset, **settings))
        assert job["status"] == "succeeded", job["error"]
        return job

    def download(self, job, **params):
        params = {"override": "a test", **params}
        answer = self.get(f"/v1/jobs/{job['id']}/synthetic", params=params)
        assert answer.status_code == 200, answer.text
        return answer.content

    def with_role(self, role):
        made = expect(201, self.post("/v1/keys", json={"name": f"the {role}", "role": role}))
        return Api(self.base_url, made["key"])


def expect(status, answer, code=None):
    """The answer's JSON, once its status and any problem's code are as they should be."""
    assert answer.status_code == status, answer.text
    if status >= 400:
        assert answer.headers["content-type"] == "application/problem+json"
        assert code in (None, answer.json()["code"]), answer.text
    return answer.json() if answer.content else None


class Deployment:
    """Keywords are settings: `lease_seconds=2` sets SYNTHGATE_LEASE_SECONDS.

    With `broker_url` it runs migrate, serve and a Celery worker; without, serve alone.
    """

    def __init__(self, folder, **settings):
        self.folder = Path(folder)
        self.data_dir, self.temporary = self.folder / "data", self.folder / "tmp"
        self.temporary.mkdir(parents=True, exist_ok=True)
        self.log = self.folder / "log"
        self.settings = {"data_dir": self.data_dir, "bootstrap_key": ADMIN_KEY, **settings}
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.api = Api(self.url, ADMIN_KEY)
        self.server, self.workers, self._started = None, [], []

    @cached_property
    def context(self):
        """The same store, for service functions and for looking behind the API."""
        return Context(
            Settings(**{k: v for k, v in self.settings.items() if k in Settings.model_fields})
        )

    def environment(self, **settings):
        inherited = {
            k: v for k, v in os.environ.items() if not k.startswith(("SYNTHGATE_", "AWS_"))
        }
        ours = {f"SYNTHGATE_{k.upper()}": str(v) for k, v in (self.settings | settings).items()}
        return inherited | ours | {"TMPDIR": str(self.temporary)}

    def command(self, *arguments, status=0, **settings):
        """Run `synthgate` to its end, and return what it printed."""
        done = subprocess.run(
            [SYNTHGATE, *map(str, arguments)],
            env=self.environment(**settings),
            cwd=self.folder,
            capture_output=True,
            text=True,
            timeout=PATIENCE,
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout + done.stderr

    def spawn(self, *arguments, **settings):
        with self.log.open("a") as log:
            process = subprocess.Popen(
                [SYNTHGATE, *map(str, arguments)],
                env=self.environment(**settings),
                cwd=self.folder,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        self._started.append(process)
        return process

    def start_server(self, **settings):
        self.server = self.spawn("serve", "--port", self.port, **settings)
        until(lambda: self.server.poll() is not None or self._answers(), "the API")
        assert self.server.poll() is None, self.log.read_text()

    def start_worker(self, **settings):
        self.workers.append(self.spawn("worker", **settings))
        return self.workers[-1]

    def events(self, event, **fields):
        """The log's lines for an event, of those that have these fields."""
        lines = self.log.read_text().splitlines(keepends=True)
        entries = (json.loads(line) for line in lines if line[0] + line[-2:] == "{}\n")
        return [entry for entry in entries if entry.items() >= {"event": event, **fields}.items()]

    def actions(self, subject):
        """What the audit trail holds about a dataset or job, oldest first."""
        about = select(AuditEvent).where(AuditEvent.subject_id == subject["id"])
        with self.context.transaction() as tx:
            return [event.action for event in tx.scalars(about.order_by(AuditEvent.created_at))]

    def _answers(self):
        return succeeds(lambda: self.api.get("/healthz"), httpx.TransportError)

    def __enter__(self):
        try:
            if "broker_url" in self.settings:
                self.command("migrate")
                self.start_worker()
            self.start_server()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        for process in self._started:  # each leads a group that holds only its own descendants
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        self._started.clear()
        if "context" in vars(self):
            self.context.engine.dispose()
