from datetime import datetime, timedelta
from typing import Annotated, Self

from pydantic import ConfigDict, Field, StringConstraints, model_validator

from synthgate.engine.frozen import Frozen
from synthgate.service.auth.caller import Role
from synthgate.service.auth.models import IdentityStatus
from synthgate.service.db import now

Name = Annotated[
    str,
    StringConstraints(
        strip_whitespace=True, min_length=1, max_length=200, pattern=r"^[^\x00-\x1f\x7f-\x9f]*$"
    ),
]
Days = Annotated[float, Field(gt=0, le=36500)]
Quota = Annotated[int, Field(ge=0, le=2**53)]


def after(days: float) -> datetime:
    return now() + timedelta(days)


class KeyRequest(Frozen):
    name: Name
    """Who will hold it. A recipient gets the releases that are approved for this name."""
    role: Role
    expires_in_days: Days | None = None


class MemberRequest(KeyRequest):
    """Give either `email` or `subject`."""

    email: Name | None = None
    """Counts only if the provider says that it is verified."""
    subject: Name | None = None
    """The provider's `sub` claim."""

    @model_validator(mode="after")
    def _one_account(self) -> Self:
        if (self.email is None) == (self.subject is None):
            raise ValueError("give either `email` or `subject`")
        return self


class IdentityView(Frozen):
    model_config = ConfigDict(from_attributes=True)

    id: str
    project_id: str
    name: str
    role: Role
    status: IdentityStatus
    created_by: str | None
    created_at: datetime
    expires_at: datetime | None
    revoked_at: datetime | None


class NewKey(IdentityView):
    key: str
    """Shown this once."""


class MemberView(IdentityView):
    email: str | None
    subject: str | None


class Quotas(Frozen):
    """A quota that is left out stays as it is."""

    job_quota: Quota | None = None
    """The most jobs that may be queued or running."""
    storage_quota: Quota | None = None
    """The most bytes of uploads that may be kept."""


class ProjectRequest(Quotas):
    name: Name


class ProjectView(Frozen):
    model_config = ConfigDict(from_attributes=True)

    id: str
    name: str
    job_quota: int
    storage_quota: int
    created_at: datetime


class NewProject(ProjectView):
    admin: NewKey
    """The project's first key."""
