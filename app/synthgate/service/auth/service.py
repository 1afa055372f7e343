"""API keys, stored only as hashes."""

import hashlib
import secrets
from typing import cast

from sqlalchemy import select

from synthgate.service.audit.service import record
from synthgate.service.auth.caller import Caller, Role
from synthgate.service.auth.models import ApiKey, Project
from synthgate.service.context import Transaction
from synthgate.service.db import new_id
from synthgate.service.problems import Unauthenticated

FIRST_PROJECT = "default"


def _hash(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def new_secret() -> str:
    return f"sg_{secrets.token_urlsafe(32)}"


def add_key(
    tx: Transaction, caller: Caller | None, project_id: str, name: str, role: Role, secret: str
) -> ApiKey:
    key = ApiKey(
        id=new_id("key"), project_id=project_id, name=name, role=role, sha256=_hash(secret)
    )
    tx.add(key)
    record(tx, caller, "key.created", key, name=name, role=role)
    return key


def authenticate(tx: Transaction, secret: str) -> Caller:
    key = tx.scalar(select(ApiKey).where(ApiKey.sha256 == _hash(secret)))
    if key is None:
        raise Unauthenticated("bad_key", "This key is not known. Ask an admin for one.")
    return Caller(key.id, key.name, cast(Role, key.role), key.project_id)


def bootstrap(tx: Transaction) -> str | None:
    """See that there is a first project and an admin key. Return the key if it was made up here."""
    tx.lock("bootstrap")
    project = tx.scalar(select(Project).order_by(Project.id).limit(1))
    if project is None:
        tx.add(project := Project(id=new_id("prj"), name=FIRST_PROJECT))
        tx.flush()
    given = tx.context.settings.bootstrap_key
    secret = given.get_secret_value() if given else new_secret()
    known = select(ApiKey).where(ApiKey.sha256 == _hash(secret)) if given else select(ApiKey)
    if tx.scalar(known.limit(1)):
        return None
    add_key(tx, None, project.id, "bootstrap", "admin", secret)
    return None if given else secret
