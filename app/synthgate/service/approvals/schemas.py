from datetime import datetime
from typing import Annotated, Literal

from pydantic import AliasPath, ConfigDict, Field, StringConstraints

from synthgate.engine.frozen import Frozen
from synthgate.service.approvals.models import ApprovalStatus
from synthgate.service.auth.schemas import Days, Name
from synthgate.service.paging import Id

Text = Annotated[
    str,
    StringConstraints(
        strip_whitespace=True,
        min_length=1,
        max_length=2000,
        pattern=r"^[^\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]*$",
    ),
]


class ApprovalRequest(Frozen):
    """The recipient will read all of it, in the certificate."""

    job_id: Id
    purpose: Text
    legal_basis: Text
    recipient: Name
    """Only recipient keys and members of this name get the table. See `GET /v1/recipients`."""
    expires_in_days: Days | None = None
    """When the approval and its certificate lapse. By default, the operator's term."""


class Grounds(Frozen):
    reason: Text | None = None
    """Needed for all but approving a pass."""


class ApprovalView(Frozen):
    model_config = ConfigDict(from_attributes=True, validate_by_name=True)

    id: str
    job_id: str
    status: ApprovalStatus
    verdict: Literal["pass", "fail", "inconclusive"] = Field(
        validation_alias=AliasPath("job", "verdict")
    )
    formats: list[str] = Field(validation_alias=AliasPath("job", "formats"))
    """What `GET /v1/jobs/{job_id}/synthetic` can give."""
    purpose: str
    legal_basis: str
    recipient: str
    requested_by: str
    requester: str
    decided_by: str | None
    decider: str | None
    reason: str | None
    common_maker: str | None
    """Who gave both the approver and the submitter their access, and so could have been both."""
    revocation: str | None
    """Why it was revoked."""
    created_at: datetime
    decided_at: datetime | None
    expires_at: datetime
