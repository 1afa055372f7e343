from typing import Any

from fastapi import APIRouter, Request

from synthgate.engine.frozen import Frozen
from synthgate.service.approvals.schemas import Grounds
from synthgate.service.audit.signer import Signer, public_keys
from synthgate.service.auth.dependencies import Anyone, Reviewer
from synthgate.service.certificates import service
from synthgate.service.context import AppContext
from synthgate.service.problems import documented
from synthgate.service.tasks.waiting import FILE_WAIT, Wait
from synthgate.verification.certificate import Certificate, Revocations
from synthgate.verification.signed import Signed

router = APIRouter(tags=["certificates"])


class PublicKeys(Frozen):
    """A JSON Web Key Set."""

    keys: list[dict[str, Any]]


@router.get("/jobs/{job_id}/certificate", responses=documented(404, 409, 410))
async def read_job_certificate(
    request: Request, caller: Anyone, job_id: str, wait: Wait = FILE_WAIT
) -> Signed[Certificate]:
    """The certificate of the job's latest standing approval, or else one that states none."""
    return await service.certificate_for(request, caller, job_id=job_id, wait=wait)


@router.get("/approvals/{approval_id}/certificate", responses=documented(404, 409, 410))
async def read_approval_certificate(
    request: Request, caller: Anyone, approval_id: str, wait: Wait = FILE_WAIT
) -> Signed[Certificate]:
    """The certificate for this recipient and purpose."""
    return await service.certificate_for(request, caller, approval_id=approval_id, wait=wait)


@router.post(
    "/certificates/{certificate_id}/revoke", status_code=204, responses=documented(404, 409)
)
def revoke_certificate(
    context: AppContext, caller: Reviewer, certificate_id: str, grounds: Grounds
) -> None:
    """Revoke a certificate and any approval that it states, with a `reason`."""
    with context.transaction() as tx:
        service.revoke_certificate(tx, caller, certificate_id, grounds.reason)


@router.get("/revocations")
def read_revocations(context: AppContext, caller: Anyone) -> Signed[Revocations]:
    """The project's revoked certificates, for `synthgate verify --revocations`."""
    with context.transaction() as tx:
        return service.revocations(tx, caller)


@router.get("/signing-keys")
def read_signing_keys(context: AppContext, _: Anyone) -> PublicKeys:
    """The public keys of certificates and checkpoints, newest first, for `synthgate verify`."""
    with context.transaction() as tx:
        return PublicKeys.model_validate(public_keys(Signer.every(tx)).as_dict())
