"""The admin and the worker of a store in one, for filling it through its API."""

from synthgate.service.auth.service import authenticate
from synthgate.service.db import new_id
from tests.service.deployment import ADMIN_KEY, expect
from tests.service.stores import add_dataset, do_all, do_next


class Clerk:
    def __init__(self, store, api):
        self.store, self.api = store, api
        self.files = []
        """The address of each release file that has been written."""
        with store.transaction() as tx:
            self.admin = authenticate(tx, ADMIN_KEY)

    def post(self, path, by=ADMIN_KEY, **body):
        headers = {"Authorization": f"Bearer {by}", "Idempotency-Key": new_id("once")}
        answer = self.api.post(f"/v1/{path}", json=body, headers=headers)
        assert answer.is_success, answer.text
        return answer.json() if answer.content else None

    def upload(self, content):
        return add_dataset(self.store, self.admin, content)

    def correct(self, dataset_id, **corrections):
        expect(202, self.api.patch(f"/v1/datasets/{dataset_id}?wait=0", json=corrections))
        do_next(self.store)

    def judged(self, dataset_id, by=ADMIN_KEY, **settings):
        """A job that succeeded, with its file in the default format."""
        id = self.post("jobs", by, dataset_id=dataset_id, **settings)["id"]
        assert hasattr(output := do_next(self.store), "verdict"), output
        self.files.append(f"jobs/{id}/synthetic?override=x")
        return id

    def in_every_format(self, job_id):
        self.api.get(f"/v1/jobs/{job_id}/certificate?wait=0")
        do_all(self.store)
        for format in self.api.get(f"/v1/jobs/{job_id}").json()["formats"][1:]:
            self.files.append(f"jobs/{job_id}/synthetic?override=x&format={format}")
        return job_id
