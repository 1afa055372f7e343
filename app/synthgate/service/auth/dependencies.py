"""The roles that a route admits, as the type of its `caller` parameter."""

from dataclasses import dataclass
from typing import Annotated, get_args

from fastapi import Depends, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from synthgate.service.auth import oidc
from synthgate.service.auth.caller import Caller, Role
from synthgate.service.auth.service import Lapsed, authenticate
from synthgate.service.auth.throttle import TooMany
from synthgate.service.context import AppContext
from synthgate.service.problems import Forbidden, Unauthenticated

UNGUESSABLE_LENGTH = 32

Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]


def key_holder(request: Request, secret: str) -> Caller:
    """An address may get only so many short keys wrong, and then none of them is looked up.

    A long key is no guess at a short one, so it neither counts nor is ever held up.
    """
    wrong_keys, address = request.app.state.wrong_keys, request.client and request.client.host
    guessable = 0 < len(secret) < UNGUESSABLE_LENGTH
    if guessable and wrong_keys.is_empty(address):
        raise TooMany("rate_limited", "Too many wrong keys have come from this address. Wait.")
    try:
        with request.app.state.context.transaction() as tx:
            return authenticate(tx, secret)
    except Unauthenticated as error:
        if guessable and not isinstance(error, Lapsed):
            wrong_keys.take(address)
        raise


@dataclass(frozen=True)
class Requires:
    roles: tuple[Role, ...]

    def __call__(self, context: AppContext, request: Request, bearer: Bearer) -> Caller:
        if bearer is None:
            raise Unauthenticated("no_key", "Send a key as `Authorization: Bearer KEY`.")
        secret = bearer.credentials
        if context.settings.oidc_issuer and oidc.is_token(secret):
            project = request.headers.get("Synthgate-Project", "")
            return self.admit(request, oidc.bearer_of(context, secret, project))
        return self.admit(request, key_holder(request, secret))

    def admit(self, request: Request, caller: Caller) -> Caller:
        request.state.caller = caller
        if request.app.state.requests.take(caller.id) is None:
            allowed = request.app.state.context.settings.requests_per_minute
            raise TooMany("rate_limited", f"A caller may make {allowed:,} requests a minute.")
        if caller.role not in self.roles:
            raise Forbidden("wrong_role", f"This needs the role {' or '.join(self.roles)}.")
        return caller


Admin = Annotated[Caller, Depends(Requires(("admin",)))]
Analyst = Annotated[Caller, Depends(Requires(("admin", "analyst")))]
Reviewer = Annotated[Caller, Depends(Requires(("admin", "reviewer")))]
Reader = Annotated[Caller, Depends(Requires(("admin", "analyst", "reviewer")))]
Downloader = Annotated[Caller, Depends(Requires(("admin", "analyst", "recipient")))]
Anyone = Annotated[Caller, Depends(Requires(get_args(Role)))]
