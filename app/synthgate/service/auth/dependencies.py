"""The roles that a route admits, as the type of its `caller` parameter."""

from dataclasses import dataclass
from typing import Annotated, get_args

from fastapi import Depends
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from synthgate.service.auth.caller import Caller, Role
from synthgate.service.auth.service import authenticate
from synthgate.service.context import AppContext
from synthgate.service.problems import Forbidden, Unauthenticated

Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]


@dataclass(frozen=True)
class Requires:
    roles: tuple[Role, ...]

    def __call__(self, context: AppContext, bearer: Bearer) -> Caller:
        if bearer is None:
            raise Unauthenticated("no_key", "Send a key as `Authorization: Bearer KEY`.")
        with context.transaction() as tx:
            caller = authenticate(tx, bearer.credentials)
        if caller.role not in self.roles:
            raise Forbidden("wrong_role", f"This needs the role {' or '.join(self.roles)}.")
        return caller


Admin = Annotated[Caller, Depends(Requires(("admin",)))]
Analyst = Annotated[Caller, Depends(Requires(("admin", "analyst")))]
Reader = Annotated[Caller, Depends(Requires(("admin", "analyst", "reviewer")))]
Downloader = Analyst
Anyone = Annotated[Caller, Depends(Requires(get_args(Role)))]
