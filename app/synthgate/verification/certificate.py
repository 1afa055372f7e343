"""A release's certificate. It goes to recipients, so it holds no figure of the result."""

import hashlib
from datetime import datetime
from io import BufferedIOBase
from typing import ClassVar, Literal

from synthgate.engine.frozen import Frozen
from synthgate.errors import InputError
from synthgate.verification.signed import NotVerified, Statement


class PolicyVersion(Frozen):
    name: str
    version: int
    threshold: float
    sha256: str
    """Of the whole policy as JSON."""


class Approved(Frozen):
    id: str
    purpose: str
    legal_basis: str
    recipient: str
    requester: str
    decider: str
    decided_at: datetime
    reason: str | None
    """Always given where the verdict is not pass."""


class Certificate(Statement):
    kind: ClassVar = "certificate"

    id: str
    job_id: str
    sha256: dict[str, str]
    """Of the release, in each format that it can be downloaded as."""
    verdict: Literal["pass", "fail", "inconclusive"]
    policy: PolicyVersion
    approval: Approved | None
    issued_at: datetime
    expires_at: datetime


class Revocations(Statement):
    kind: ClassVar = "revocation list"

    issued_at: datetime
    certificate_ids: tuple[str, ...]


def check_release(
    file: BufferedIOBase, certificate: Certificate, revocations: Revocations | None, now: datetime
) -> str:
    """The file's format, if the certificate is for this very file and still holds."""
    if revocations and revocations.project_id != certificate.project_id:
        raise InputError("other_project", "The revocation list is another project's.")
    if revocations and certificate.id in revocations.certificate_ids:
        raise NotVerified("revoked", "The certificate has been revoked.")
    if now >= certificate.expires_at:
        day = f"{certificate.expires_at:%Y-%m-%d}"
        raise NotVerified("expired", f"The certificate expired on {day}.")
    digest = hashlib.file_digest(file, "sha256").hexdigest()
    for format, certified in certificate.sha256.items():
        if certified == digest:
            return format
    raise NotVerified("other_file", "This is not the file that was certified, or it was changed.")
