from typing import Annotated

from fastapi import APIRouter
from pydantic import Field

from synthgate.engine.frozen import Frozen
from synthgate.service.auth.caller import Role
from synthgate.service.auth.dependencies import Admin
from synthgate.service.auth.service import add_key, new_secret
from synthgate.service.context import AppContext

router = APIRouter(tags=["access"])


class KeyRequest(Frozen):
    name: Annotated[str, Field(pattern=r"^[^\x00-\x1f]{1,200}$")]
    role: Role


class NewKey(Frozen):
    id: str
    key: str
    """Shown this once."""


@router.post("/keys", status_code=201)
def create_key(context: AppContext, caller: Admin, request: KeyRequest) -> NewKey:
    """Make a key for this project."""
    secret = new_secret()
    with context.transaction() as tx:
        key = add_key(tx, caller, caller.project_id, request.name, request.role, secret)
    return NewKey(id=key.id, key=secret)
