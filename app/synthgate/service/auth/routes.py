from fastapi import APIRouter

from synthgate.service.auth import projects, service
from synthgate.service.auth.caller import Caller
from synthgate.service.auth.dependencies import Admin, Anyone, Reader
from synthgate.service.auth.models import ApiKey, Member
from synthgate.service.auth.schemas import (
    IdentityView,
    KeyRequest,
    MemberRequest,
    MemberView,
    NewKey,
    NewProject,
    ProjectRequest,
    ProjectView,
    Quotas,
)
from synthgate.service.context import AppContext
from synthgate.service.paging import Page, Paging
from synthgate.service.problems import documented

router = APIRouter(tags=["access"])


@router.get("/me")
async def read_caller(caller: Anyone) -> Caller:
    """Who the service takes you for."""
    return caller


@router.post("/keys", status_code=201)
def create_key(context: AppContext, caller: Admin, request: KeyRequest) -> NewKey:
    """Make a key for this project."""
    with context.transaction() as tx:
        return service.create_key(tx, caller, request)


@router.get("/keys")
def list_keys(context: AppContext, caller: Admin, window: Paging) -> Page[IdentityView]:
    """The project's keys, without their secrets."""
    with context.transaction() as tx:
        return service.list_keys(tx, caller, window)


@router.delete("/keys/{key_id}", status_code=204, responses=documented(404))
def revoke_key(context: AppContext, caller: Admin, key_id: str) -> None:
    """Revoke a key and end its portal sessions. The keys that it made stay as they are."""
    with context.transaction() as tx:
        service.revoke(tx, caller, ApiKey, key_id)


@router.post("/members", status_code=201, responses=documented(409))
def add_member(context: AppContext, caller: Admin, request: MemberRequest) -> MemberView:
    """Give a role in this project to someone who signs in with the OIDC provider."""
    with context.transaction() as tx:
        return service.add_member(tx, caller, request)


@router.get("/members")
def list_members(context: AppContext, caller: Admin, window: Paging) -> Page[MemberView]:
    """Who may sign in to this project, or once could."""
    with context.transaction() as tx:
        return service.list_members(tx, caller, window)


@router.delete("/members/{member_id}", status_code=204, responses=documented(404))
def revoke_member(context: AppContext, caller: Admin, member_id: str) -> None:
    """End a member's access, whatever tokens they hold."""
    with context.transaction() as tx:
        service.revoke(tx, caller, Member, member_id)


@router.get("/recipients")
def list_recipients(context: AppContext, caller: Reader) -> Page[str]:
    """The names of the project's recipients, for an approval's `recipient`."""
    with context.transaction() as tx:
        return Page(items=service.recipient_names(tx, caller))


@router.post("/projects", status_code=201, responses=documented(409))
def create_project(context: AppContext, caller: Admin, request: ProjectRequest) -> NewProject:
    """Make a project and its first admin key. For admins of the project `default`."""
    with context.transaction() as tx:
        return projects.create_project(tx, caller, request)


@router.get("/projects")
def list_projects(context: AppContext, caller: Reader, window: Paging) -> Page[ProjectView]:
    """Your project, or every project for admins of the project `default`."""
    with context.transaction() as tx:
        return projects.list_projects(tx, caller, window)


@router.patch("/projects/{project_id}", responses=documented(404))
def set_quotas(context: AppContext, caller: Admin, project_id: str, quotas: Quotas) -> ProjectView:
    """Change a project's quotas. For admins of the project `default`."""
    with context.transaction() as tx:
        return projects.set_quotas(tx, caller, project_id, quotas)
