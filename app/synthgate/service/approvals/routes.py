from fastapi import APIRouter

from synthgate.service.approvals import service
from synthgate.service.approvals.history import History, history
from synthgate.service.approvals.models import ApprovalStatus, Decision
from synthgate.service.approvals.schemas import ApprovalRequest, ApprovalView, Grounds
from synthgate.service.auth.caller import Caller
from synthgate.service.auth.dependencies import Analyst, Anyone, Reader, Reviewer
from synthgate.service.context import AppContext, Context
from synthgate.service.paging import Id, Page, Paging
from synthgate.service.problems import documented

router = APIRouter(prefix="/approvals", tags=["approvals"])

NO_REASON = Grounds()


@router.post("", status_code=201, responses=documented(404, 409, 410))
def request_approval(
    context: AppContext, caller: Analyst, request: ApprovalRequest
) -> ApprovalView:
    """Ask that a job's table be released to a recipient."""
    with context.transaction() as tx:
        return ApprovalView.model_validate(service.request_approval(tx, caller, request))


@router.get("")
def list_approvals(
    context: AppContext,
    caller: Anyone,
    window: Paging,
    status: ApprovalStatus | None = None,
    job_id: Id | None = None,
) -> Page[ApprovalView]:
    """The project's requests, newest first. A recipient sees what stands approved for them."""
    with context.transaction() as tx:
        return service.list_approvals(tx, caller, window, status, job_id)


@router.get("/{approval_id}", responses=documented(404))
def read_approval(context: AppContext, caller: Anyone, approval_id: str) -> ApprovalView:
    """A request, and what was decided."""
    with context.transaction() as tx:
        return ApprovalView.model_validate(service.get_approval(tx, caller, approval_id))


@router.get("/{approval_id}/history", responses=documented(404))
def read_history(context: AppContext, caller: Reader, approval_id: str) -> History:
    """Every attempt on the same file, and what has been released from it. Read it first."""
    with context.transaction() as tx:
        return history(tx, caller, approval_id)


@router.post("/{approval_id}/approve", responses=documented(404, 409, 410))
def approve(
    context: AppContext, caller: Reviewer, approval_id: str, grounds: Grounds = NO_REASON
) -> ApprovalView:
    """Approve, as a second person. A verdict other than pass needs a `reason`."""
    return _decided(context, caller, approval_id, "approved", grounds)


@router.post("/{approval_id}/reject", responses=documented(404, 409))
def reject(
    context: AppContext, caller: Reviewer, approval_id: str, grounds: Grounds
) -> ApprovalView:
    """Turn a request down, with a `reason`."""
    return _decided(context, caller, approval_id, "rejected", grounds)


@router.post("/{approval_id}/revoke", responses=documented(404, 409))
def revoke_approval(
    context: AppContext, caller: Reviewer, approval_id: str, grounds: Grounds
) -> ApprovalView:
    """End the recipient's access and revoke the certificate, with a `reason`."""
    return _decided(context, caller, approval_id, "revoked", grounds)


def _decided(
    context: Context, caller: Caller, id: str, decision: Decision, grounds: Grounds
) -> ApprovalView:
    with context.transaction() as tx:
        return ApprovalView.model_validate(service.decide(tx, caller, id, decision, grounds.reason))
