"""What the service answers, with types for the fields that a pipeline acts on."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from synthgate.errors import SynthgateError

Verdict = Literal["pass", "fail", "inconclusive"]


class ApiError(SynthgateError):
    """The service refused a request or could not be reached, or the work failed."""

    status: int | None = None
    dataset_id: str | None = None
    """Set when a file was stored but was not read, so that it can be corrected or deleted."""


class Answer(BaseModel):
    """Fields that are not declared here are kept, as plain JSON."""

    model_config = ConfigDict(extra="allow", frozen=True)

    def __repr_args__(self) -> list[tuple[str, Any]]:
        """The declared fields alone, as a whole result would fill many screens."""
        return [(name, getattr(self, name)) for name in type(self).model_fields]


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
