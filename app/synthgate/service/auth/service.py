"""API keys, stored only as hashes, and the members who sign in."""

import hashlib
import secrets
from typing import Any, cast

from sqlalchemy import select

from synthgate.errors import InputError
from synthgate.service.audit.service import open_trail, record, record_in
from synthgate.service.audit.signer import make_signing_key
from synthgate.service.auth.caller import Caller, Role, find, visible
from synthgate.service.auth.models import FIRST_PROJECT, ApiKey, Identity, Member, Project
from synthgate.service.auth.schemas import (
    IdentityView,
    KeyRequest,
    MemberRequest,
    MemberView,
    NewKey,
    after,
)
from synthgate.service.context import Transaction
from synthgate.service.db import new_id, now
from synthgate.service.paging import Page, Window, page
from synthgate.service.problems import Conflict, Unauthenticated

BOOTSTRAP = "bootstrap"


class Lapsed(Unauthenticated):
    """The caller is known but no longer admitted, so the refusal belongs in the audit trail."""

    caller: Caller


def _hash(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def authenticate(tx: Transaction, secret: str) -> Caller:
    return admitted(tx.scalar(select(ApiKey).where(ApiKey.sha256 == _hash(secret))))


def identity_by_id(tx: Transaction, id: str) -> Identity | None:
    return tx.get(ApiKey, id) or tx.get(Member, id)


def caller_by_id(tx: Transaction, id: str) -> Caller:
    return admitted(identity_by_id(tx, id))


def admitted(identity: Identity | None) -> Caller:
    if identity is None:
        raise Unauthenticated("bad_key", "This key is not known. Ask an admin for one.")
    caller = Caller(identity.id, identity.name, cast(Role, identity.role), identity.project_id)
    if (status := identity.status) != "active":
        error = Lapsed(f"access_{status}", f"Your access is {status}. Ask an admin to renew it.")
        error.caller = caller
        raise error
    return caller


def create_key(tx: Transaction, caller: Caller, request: KeyRequest) -> NewKey:
    return add_key(tx, caller, caller.project_id, request)


def add_key(
    tx: Transaction,
    caller: Caller | None,
    project_id: str,
    request: KeyRequest,
    secret: str | None = None,
) -> NewKey:
    secret = secret or f"sg_{secrets.token_urlsafe(32)}"
    key = ApiKey(id=new_id("key"), project_id=project_id, sha256=_hash(secret))
    _grant(tx, caller, key, request, "key.created")
    return NewKey(**dict(IdentityView.model_validate(key)), key=secret)


def add_member(tx: Transaction, caller: Caller, request: MemberRequest) -> MemberView:
    if (issuer := tx.context.settings.oidc_issuer) is None:
        raise InputError("no_provider", "Members need the operator to set SYNTHGATE_OIDC_ISSUER.")
    account = {"email": request.email.lower()} if request.email else {"subject": request.subject}
    tx.lock(f"members {caller.project_id}")
    same = tx.scalars(visible(caller, Member).filter_by(issuer=issuer, **account))
    if any(member.status == "active" for member in same):
        raise Conflict("already_member", "They are a member. To change a role, revoke them first.")
    member = Member(id=new_id("mem"), project_id=caller.project_id, issuer=issuer, **account)
    _grant(tx, caller, member, request, "member.added", **account)
    return MemberView.model_validate(member)


def _grant(
    tx: Transaction,
    caller: Caller | None,
    identity: Identity,
    request: KeyRequest,
    action: str,
    **details: Any,
) -> None:
    identity.name, identity.role = request.name, request.role
    identity.created_by = caller.id if caller else None
    identity.expires_at = after(request.expires_in_days) if request.expires_in_days else None
    tx.add(identity)
    tx.flush()
    details |= request.model_dump(include=set(KeyRequest.model_fields))
    record(tx, caller, action, identity, **details)


def list_keys(tx: Transaction, caller: Caller, window: Window) -> Page[IdentityView]:
    return page(tx, visible(caller, ApiKey), window, IdentityView.model_validate)


def list_members(tx: Transaction, caller: Caller, window: Window) -> Page[MemberView]:
    return page(tx, visible(caller, Member), window, MemberView.model_validate)


def recipient_names(tx: Transaction, caller: Caller) -> list[str]:
    keys = tx.scalars(visible(caller, ApiKey).filter_by(role="recipient")).all()
    members = tx.scalars(visible(caller, Member).filter_by(role="recipient")).all()
    return sorted({each.name for each in (*keys, *members) if each.status == "active"})


def revoke(tx: Transaction, caller: Caller, kind: type[ApiKey | Member], id: str) -> None:
    """It bites at the next request. Revoking twice is harmless."""
    noun = "key" if kind is ApiKey else "member"
    _revoke(tx, caller, find(tx, caller, kind, id, noun), noun)


def _revoke(tx: Transaction, caller: Caller | None, identity: Identity, noun: str) -> None:
    if not identity.revoked_at:
        identity.revoked_at = now()
        record(tx, caller, f"{noun}.revoked", identity, name=identity.name)


def add_project(tx: Transaction, caller: Caller | None, name: str) -> Project:
    tx.add(project := Project(id=new_id("prj"), name=name))
    open_trail(tx, project.id)
    for trail in {project.id, caller.project_id if caller else project.id}:
        record_in(tx, trail, caller, "project.created", project.id, {"name": name})
    return project


def bootstrap(tx: Transaction) -> str | None:
    """See that there is a first project and an admin key. Return the key if it was made up here."""
    tx.lock("bootstrap")
    project = tx.scalar(select(Project).where(Project.name == FIRST_PROJECT))
    if project is None:
        make_signing_key(tx)
        project = add_project(tx, None, FIRST_PROJECT)
    setting = tx.context.settings.bootstrap_key
    given = setting.get_secret_value() if setting else None
    known = select(ApiKey).where(ApiKey.sha256 == _hash(given)) if given else select(ApiKey)
    if tx.scalar(known.limit(1)):
        return None
    # Whoever changes the setting because the key got out expects the old one to stop working.
    for old in tx.scalars(select(ApiKey).filter_by(name=BOOTSTRAP, created_by=None)).all():
        _revoke(tx, None, old, "key")
    made = add_key(tx, None, project.id, KeyRequest(name=BOOTSTRAP, role="admin"), given)
    return None if given else made.key
