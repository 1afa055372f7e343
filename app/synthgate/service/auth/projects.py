"""Making projects and setting their quotas."""

import re

from sqlalchemy import select

from synthgate.service.audit.service import record_in
from synthgate.service.auth.caller import Caller
from synthgate.service.auth.models import FIRST_PROJECT, Project
from synthgate.service.auth.schemas import (
    KeyRequest,
    NewProject,
    ProjectRequest,
    ProjectView,
    Quotas,
)
from synthgate.service.auth.service import add_key, add_project
from synthgate.service.context import Transaction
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
