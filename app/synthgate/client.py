"""A client of the HTTP API. It imports none of the numerical stack.

with Client("https://synthgate.example.org", key) as client:
    job = client.run(client.upload("patients.csv").id, sensitive=["diagnosis"])
    if job.verdict == "pass":
        client.download(job.id, "synthetic.csv")
"""

import json
import os
import random
import time
import uuid
from collections.abc import Callable
from itertools import count
from pathlib import Path
from typing import Any, Literal, Self

import httpx
from pydantic import BaseModel, ConfigDict

from synthgate.errors import SynthgateError

Location = str | os.PathLike[str]
Verdict = Literal["pass", "fail", "inconclusive"]

TURNED_AWAY = (429, 503)
"""The service did nothing, so any request may be sent again."""
LOST_ON_THE_WAY = (502, 504)
NEVER_SENT = (httpx.ConnectError, httpx.ConnectTimeout)
HELD_SECONDS = 20
"""How long one request waits for work to end. Proxies often cut a silent one at 30 or 60."""


class ApiError(SynthgateError):
    """The service refused a request or could not be reached, or the work failed."""

    status: int | None = None
    dataset_id: str | None = None
    """Set when a file was stored but could not be read, so that `correct` can mend it."""


class Answer(BaseModel):
    """Fields that are not declared here are kept, as plain JSON."""

    model_config = ConfigDict(extra="allow", frozen=True)


class Failure(Answer):
    code: str
    detail: str
    column: str | None = None
    line: int | None = None
    dataset_id: str | None = None

    def as_error(self, status: int | None = None) -> ApiError:
        error = ApiError(self.code, self.detail, self.column, self.line)
        error.status, error.dataset_id = status, self.dataset_id
        return error


class Column(Answer):
    name: str
    type: str
    role: str
    missing: int
    distinct: int


class Dataset(Answer):
    id: str
    status: str
    rows: int | None = None
    columns: list[Column] = []
    notices: list[str] = []
    error: Failure | None = None


class Estimate(Answer):
    status: str
    value: float | None = None
    low: float | None = None
    high: float | None = None


class Risk(Answer):
    unified: Estimate
    attribution: Estimate
    membership: Estimate
    copied: Estimate


class Utility(Answer):
    score: float | None


class Reason(Answer):
    check: str
    message: str
    remedy: str


class Result(Answer):
    verdict: Verdict
    threshold: float
    reasons: list[Reason]
    assumptions: list[str]
    risk: Risk
    utility: Utility


class Job(Answer):
    id: str
    status: Literal["queued", "running", "succeeded", "failed", "cancelled"]
    progress: float
    stage: str | None = None
    error: Failure | None = None
    result: Result | None = None

    @property
    def verdict(self) -> Verdict | None:
        return self.result.verdict if self.result else None


class Client:
    """`key` defaults to SYNTHGATE_API_KEY. A request is sent again only where that is safe."""

    def __init__(self, url: str, key: str | None = None, *, retries: int = 6) -> None:
        key = (key or os.environ.get("SYNTHGATE_API_KEY", "")).strip()
        if not (key and key.isascii() and key.isprintable()):
            raise ApiError("no_key", "Give an API key, or set SYNTHGATE_API_KEY.")
        if not url.startswith(("http://", "https://")):
            raise ApiError("bad_url", "The service's address must start with http:// or https://.")
        self._retries = retries
        self._http = httpx.Client(
            base_url=f"{url.rstrip('/')}/v1",
            headers={"Authorization": f"Bearer {key}"},
            timeout=httpx.Timeout(300, connect=10),
        )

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
        answer = self._send("PATCH", f"/datasets/{dataset_id}", json=corrections)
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
        timeout: float = float("inf"),
        progress: Callable[[float, str], None] | None = None,
    ) -> Job:
        """The job once it has a result. Raises `ApiError` if it ends without one."""
        deadline = time.monotonic() + timeout
        while True:
            left = max(deadline - time.monotonic(), 0)
            job = self.job(job_id, min(left, 0.5 if progress else HELD_SECONDS))
            if job.status == "succeeded":
                return job
            if job.error:
                raise job.error.as_error()
            if job.status == "cancelled":
                raise ApiError("cancelled", f"Job {job_id} was cancelled.")
            if not left:
                raise ApiError("timeout", f"Job {job_id} is still {job.status}.")
            if progress:
                progress(job.progress, job.stage or "Waiting for a worker")

    def run(self, dataset_id: str, **job: Any) -> Job:
        """`submit`, then `wait`."""
        return self.wait(self.submit(dataset_id, **job).id)

    def cancel(self, job_id: str) -> Job:
        return Job.model_validate(self._send("POST", f"/jobs/{job_id}/cancel").json())

    def download(self, job_id: str, path: Location, *, override: str | None = None) -> Path:
        """Save the table in the format of the path's suffix. A fail takes an `override` reason."""
        query = {"format": _format(path)} | ({"override": override} if override else {})
        return self._save(f"/jobs/{job_id}/synthetic", Path(path), query)

    def report(self, job_id: str, path: Location) -> Path:
        """Save the report, to a path that ends in .html or .pdf."""
        if _format(path) not in ("html", "pdf"):
            raise ApiError("unknown_format", "A report's path must end in .html or .pdf.")
        return self._save(f"/jobs/{job_id}/report.{_format(path)}", Path(path), {})

    def certificate(self, job_id: str, path: Location) -> Path:
        return self._save(f"/jobs/{job_id}/certificate", Path(path), {})

    def _read(self, answer: httpx.Response) -> Dataset:
        while (dataset := Dataset.model_validate(answer.json())).status == "processing":
            answer = self._send("GET", f"/datasets/{dataset.id}", params={"wait": HELD_SECONDS})
        if dataset.error:
            raise dataset.error.model_copy(update={"dataset_id": dataset.id}).as_error(422)
        return dataset

    def _save(self, route: str, path: Path, query: dict[str, str]) -> Path:
        """The path gets the whole file or nothing."""
        partial = path.with_name(f".{path.name}.{uuid.uuid4().hex}")
        try:
            self._send("GET", route, into=partial, params=query)
            return partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)

    def _send(
        self, method: str, route: str, *, repeatable: bool = True, **request: Any
    ) -> httpx.Response:
        for attempt in count():
            pause = min(0.25 * 2**attempt, 15) * random.uniform(1, 1.5)
            try:
                answer = self._once(method, route, **request)
            except httpx.TransportError as fault:
                kind = type(fault).__name__
                error = ApiError("unreachable", f"The service did not answer ({kind}).")
                again = repeatable or isinstance(fault, NEVER_SENT)
            else:
                if answer.is_success:
                    return answer
                error, status = _refusal(answer), answer.status_code
                again = status in TURNED_AWAY or (repeatable and status in LOST_ON_THE_WAY)
                if (asked := answer.headers.get("Retry-After", "")).isdecimal():
                    pause = min(int(asked), 60)
            if not again or attempt >= self._retries:
                break
            time.sleep(pause)
        raise error

    def _once(
        self,
        method: str,
        route: str,
        file: Path | None = None,
        into: Path | None = None,
        **request: Any,
    ) -> httpx.Response:
        if file:
            with file.open("rb") as content:
                return self._http.request(method, route, content=content, **request)
        with self._http.stream(method, route, **request) as answer:
            if into and answer.is_success:
                with into.open("wb") as saved:
                    saved.writelines(answer.iter_bytes())
            else:
                answer.read()
        return answer


def _format(path: Location) -> str:
    name = Path(path).name.lower()
    return "vcf.gz" if name.endswith(".vcf.gz") else Path(name).suffix[1:]


def _refusal(answer: httpx.Response) -> ApiError:
    try:
        failure = Failure.model_validate(answer.json())
    except ValueError:
        detail = (
            f"The answer was HTTP {answer.status_code}, and not Synthgate's. Check the address."
        )
        failure = Failure(code="bad_answer", detail=detail)
    return failure.as_error(answer.status_code)
