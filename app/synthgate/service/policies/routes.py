from typing import Annotated

from fastapi import APIRouter, Body, Query

from synthgate.engine.policy import Policy
from synthgate.service.auth.dependencies import Admin, Reader
from synthgate.service.context import AppContext
from synthgate.service.paging import Page
from synthgate.service.policies import service
from synthgate.service.problems import documented

router = APIRouter(prefix="/policies", tags=["policies"])

EXAMPLE = {"name": "strict", "threshold": 0.05, "required": ["singling_out"]}


@router.post("", status_code=201, responses=documented(409))
def create_policy(
    context: AppContext, caller: Admin, policy: Annotated[Policy, Body(examples=[EXAMPLE])]
) -> Policy:
    """Store a policy, or its next version. `name` is required. Later jobs get this version."""
    with context.transaction() as tx:
        return service.add_policy(tx, caller, policy)


@router.get("")
def list_policies(context: AppContext, caller: Reader) -> Page[Policy]:
    """The latest version of each policy, presets first."""
    with context.transaction() as tx:
        return Page(items=service.list_policies(tx, caller))


@router.get("/{policy_name}", responses=documented(404))
def read_policy(
    context: AppContext,
    caller: Reader,
    policy_name: str,
    version: Annotated[int | None, Query(ge=1, description="By default the latest.")] = None,
) -> Policy:
    """One version of a policy."""
    with context.transaction() as tx:
        return service.get_policy(tx, caller, policy_name, version)


@router.get("/{policy_name}/versions", responses=documented(404))
def list_policy_versions(context: AppContext, caller: Reader, policy_name: str) -> Page[Policy]:
    """Every version of a policy, newest first."""
    with context.transaction() as tx:
        return Page(items=service.list_versions(tx, caller, policy_name))
