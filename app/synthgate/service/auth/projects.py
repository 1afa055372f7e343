"""Projects and their quotas."""

import re
from dataclasses import dataclass

from sqlalchemy import func, select

from synthgate.service.audit.service import record_in
from synthgate.service.auth.caller import Caller, visible
from synthgate.service.auth.models import FIRST_PROJECT, Project
from synthgate.service.auth.schemas import (
    KeyRequest,
    NewProject,
    ProjectRequest,
    ProjectView,
    Quotas,
)
from synthgate.service.auth.service import add_key, add_project
from synthgate.service.auth.throttle import TooMany
from synthgate.service.context import Context, Transaction
from synthgate.service.datasets.models import Dataset
from synthgate.service.jobs.models import UNFINISHED, Job
from synthgate.service.paging import ID_PATTERN, Page, Window, page
from synthgate.service.problems import Conflict, Forbidden, NotFound


def is_operator(tx: Transaction, caller: Caller) -> bool:
    return caller.role == "admin" and tx.get_one(Project, caller.project_id).name == FIRST_PROJECT


def _require_operator(tx: Transaction, caller: Caller) -> None:
    if not is_operator(tx, caller):
        raise Forbidden("not_operator", f"This needs an admin of the project `{FIRST_PROJECT}`.")


def list_projects(tx: Transaction, caller: Caller, window: Window) -> Page[ProjectView]:
    own = select(Project).where(Project.id == caller.project_id)
    query = select(Project) if is_operator(tx, caller) else own
    return page(tx, query, window, ProjectView.model_validate)


def create_project(tx: Transaction, caller: Caller, request: ProjectRequest) -> NewProject:
    _require_operator(tx, caller)
    tx.lock("projects")
    if tx.scalar(select(Project).where(Project.name == request.name)):
        raise Conflict("project_exists", "A project has that name. Choose another.")
    project = add_project(tx, caller, request.name)
    admin = add_key(tx, caller, project.id, KeyRequest(name="first admin", role="admin"))
    return NewProject(**dict(set_quotas(tx, caller, project.id, request)), admin=admin)


def set_quotas(tx: Transaction, caller: Caller, id: str, quotas: Quotas) -> ProjectView:
    _require_operator(tx, caller)
    if not (project := tx.get(Project, id) if re.fullmatch(ID_PATTERN, id) else None):
        raise NotFound("project_not_found", "There is no project with that id.")
    if changes := quotas.model_dump(include=set(Quotas.model_fields), exclude_none=True):
        for name, value in changes.items():
            setattr(project, name, value)
        record_in(tx, id, caller, "project.quotas_set", id, changes)
    return ProjectView.model_validate(project)


def check_job_quota(tx: Transaction, caller: Caller) -> None:
    """Call it in the transaction that adds the job."""
    tx.lock(f"job quota {caller.project_id}")
    quota = tx.get_one(Project, caller.project_id).job_quota
    going = visible(caller, Job).where(Job.status.in_(UNFINISHED))
    if tx.scalars(going.with_only_columns(func.count(Job.id))).one() >= quota:
        message = f"This project may have {quota:,} unfinished jobs. Wait, or cancel some."
        raise TooMany("job_quota", message)


@dataclass(frozen=True)
class Room:
    """What is left of a project's storage quota."""

    bytes: int

    def check(self, size: int) -> None:
        if size > self.bytes:
            raise Forbidden(
                "storage_quota",
                f"This project has room for {max(self.bytes, 0):,} more bytes. Delete a dataset, "
                "or have the operator raise its `storage_quota`.",
            )


def hold_room(tx: Transaction, caller: Caller) -> Room:
    """No other upload can take the room until the transaction ends."""
    tx.lock(f"storage quota {caller.project_id}")
    kept = visible(caller, Dataset).where(Dataset.status != "deleted")
    used = tx.scalar(kept.with_only_columns(func.sum(Dataset.size))) or 0
    return Room(tx.get_one(Project, caller.project_id).storage_quota - int(used))


def room_now(context: Context, caller: Caller) -> Room:
    """For stopping an upload early."""
    with context.transaction() as tx:
        return hold_room(tx, caller)
