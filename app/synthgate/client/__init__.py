"""A client of the HTTP API. It imports none of the numerical stack.

with Client("https://synthgate.example.org", key) as client:
    job = client.run(client.upload("patients.csv").id, sensitive=["diagnosis"])
    if job.verdict == "pass":
        client.download(job.id, "synthetic.csv")
"""

import json
import os
import time
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, Self

import httpx

from synthgate.client.answers import ApiError, Dataset, Job, Result
from synthgate.client.sending import STILL_WRITING, Sender
from synthgate.paths import Location, format_of, replacing, report_format

__all__ = ["ApiError", "Client", "Dataset", "Job", "Result"]

HELD_SECONDS = 20
"""How long one request waits for work to end. Proxies often cut a silent one at 30 or 60."""
FILE_SECONDS = 30 * 60
JOB_SECONDS = 12 * 3600
"""Twice what a service allows a job by default, as it may be queued behind another."""


class Client:
    """`url` and `key` default to SYNTHGATE_URL and SYNTHGATE_API_KEY.

    `timeout` is the most seconds that a call waits for the service's workers. By default that is
    half an hour for reading or writing a file, and 12 hours for a job.
    """

    def __init__(
        self,
        url: str | None = None,
        key: str | None = None,
        *,
        retries: int = 6,
        timeout: float | None = None,
    ) -> None:
        url = os.environ.get("SYNTHGATE_URL", "") if url is None else url
        key = (key or os.environ.get("SYNTHGATE_API_KEY", "")).strip()
        if not (key and key.isascii() and key.isprintable()):
            raise ApiError("no_key", "Give an API key, or set SYNTHGATE_API_KEY.")
        if not url.startswith(("http://", "https://")):
            raise ApiError("bad_url", "The service's address must start with http:// or https://.")
        self.url = url.rstrip("/")
        self._file_seconds = FILE_SECONDS if timeout is None else timeout
        self._job_seconds = JOB_SECONDS if timeout is None else timeout
        self._http = httpx.Client(
            base_url=f"{self.url}/v1", headers={"Authorization": f"Bearer {key}"}
        )
        self._send = Sender(self._http, retries).send

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._http.close()

    def upload(self, path: Location, corrections: dict[str, Any] | None = None) -> Dataset:
        """Send a file and wait until it is read. `corrections` are as for `correct`."""
        query = {"filename": Path(path).name, "options": json.dumps(corrections or {}), "wait": 0}
        answer = self._send("POST", "/datasets", repeatable=False, file=Path(path), params=query)
        return self._read(answer)

    def correct(self, dataset_id: str, corrections: dict[str, Any]) -> Dataset:
        """Change how a file is read, such as `{"columns": {"zip": {"type": "category"}}}`."""
        answer = self._send(
            "PATCH", f"/datasets/{dataset_id}", json=corrections, params={"wait": 0}
        )
        return self._read(answer)

    def delete(self, dataset_id: str) -> None:
        self._send("DELETE", f"/datasets/{dataset_id}", repeatable=False)

    def submit(self, dataset_id: str, *, idempotency_key: str | None = None, **job: Any) -> Job:
        """Queue a job. The keywords are the fields of `POST /v1/jobs`."""
        headers = {"Idempotency-Key": idempotency_key or uuid.uuid4().hex}
        answer = self._send("POST", "/jobs", json={"dataset_id": dataset_id} | job, headers=headers)
        return Job.model_validate(answer.json())

    def job(self, job_id: str, wait: float = 0) -> Job:
        answer = self._send("GET", f"/jobs/{job_id}", params={"wait": wait})
        return Job.model_validate(answer.json())

    def wait(
        self,
        job_id: str,
        *,
        timeout: float | None = None,
        progress: Callable[[float, str], None] | None = None,
    ) -> Job:
        """The job once it has a result. Raises `ApiError` if it ends without one, or takes longer
        than `timeout`, which leaves it running."""
        seconds = self._job_seconds if timeout is None else timeout
        for held in _holds(seconds, 0.5 if progress else HELD_SECONDS):
            job = self.job(job_id, held)
            if job.status == "succeeded":
                return job
            if job.error:
                raise job.error.as_error()
            if job.status == "cancelled":
                raise ApiError("cancelled", f"Job {job_id} was cancelled.")
            if progress:
                progress(job.progress, job.stage or "Waiting for a worker")
        raise _timed_out(f"Job {job_id} is still {job.status}", seconds)

    def run(self, dataset_id: str, **job: Any) -> Job:
        """`submit`, then `wait`."""
        return self.wait(self.submit(dataset_id, **job).id)

    def cancel(self, job_id: str) -> Job:
        return Job.model_validate(self._send("POST", f"/jobs/{job_id}/cancel").json())

    def download(self, job_id: str, path: Location, *, override: str | None = None) -> Path:
        """Save the table in the format of the path's suffix. A fail takes an `override` reason."""
        query = {"format": format_of(path)} | ({"override": override} if override else {})
        return self._save_once_written(f"/jobs/{job_id}/synthetic", Path(path), query)

    def report(self, job_id: str, path: Location) -> Path:
        """Save the report, to a path that ends in .html or .pdf."""
        return self._save(f"/jobs/{job_id}/report.{report_format(path, ApiError)}", Path(path), {})

    def certificate(self, job_id: str, path: Location) -> Path:
        return self._save_once_written(f"/jobs/{job_id}/certificate", Path(path), {})

    def _read(self, answer: httpx.Response) -> Dataset:
        holds = _holds(self._file_seconds)
        while (dataset := Dataset.model_validate(answer.json())).status == "processing":
            if (held := next(holds, None)) is None:
                error = _timed_out(f"Dataset {dataset.id} is still unread", self._file_seconds)
                error.dataset_id = dataset.id
                raise error
            answer = self._send("GET", f"/datasets/{dataset.id}", params={"wait": held})
        if dataset.error:
            raise dataset.error.model_copy(update={"dataset_id": dataset.id}).as_error(422)
        return dataset

    def _save_once_written(self, route: str, path: Path, query: dict[str, Any]) -> Path:
        for held in _holds(self._file_seconds):
            try:
                return self._save(route, path, query | {"wait": held})
            except ApiError as error:
                if error.code not in STILL_WRITING:
                    raise
        raise _timed_out("The release's files are still unwritten", self._file_seconds)

    def _save(self, route: str, path: Path, query: dict[str, Any]) -> Path:
        with replacing(path) as partial:
            self._send("GET", route, into=partial, params=query)
        return path


def _holds(seconds: float, longest: float = HELD_SECONDS) -> Iterator[float]:
    """How long the service may hold each request of a wait. The last comes when the time is up."""
    deadline = time.monotonic() + seconds
    while (left := deadline - time.monotonic()) > 0:
        yield min(left, longest)
    yield 0


def _timed_out(state: str, seconds: float) -> ApiError:
    remedy = "Check that the service has a worker running, or give a longer timeout."
    return ApiError("timeout", f"{state} after {seconds:g} s. {remedy}")
