"""The roles that a route admits, as the type of its `caller` parameter."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Annotated, get_args

from fastapi import Depends, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from synthgate.service.auth import oidc
from synthgate.service.auth.caller import Caller, Role
from synthgate.service.auth.service import Lapsed, authenticate
from synthgate.service.auth.throttle import TooMany
from synthgate.service.context import AppContext, Context
from synthgate.service.problems import Forbidden, Unauthenticated

UNGUESSABLE_LENGTH = 32

Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]


@contextmanager
def _limiting_guesses(request: Request, secret: str) -> Iterator[None]:
    """Past its share of wrong keys, an address gets 429 for each, and no short key is looked up.

    A long one always is. So one caller cannot lock out others who share its address.
    """
    wrong_keys, address = request.app.state.wrong_keys, request.client and request.client.host
    too_many = TooMany("rate_limited", "Too many wrong keys have come from this address. Wait.")
    if len(secret) < UNGUESSABLE_LENGTH and wrong_keys.is_empty(address):
        raise too_many
    try:
        yield
    except Unauthenticated as error:
        if not isinstance(error, Lapsed) and wrong_keys.take(address) is None:
            raise too_many from None
        raise


def key_holder(request: Request, secret: str) -> Caller:
    with _limiting_guesses(request, secret), request.app.state.context.transaction() as tx:
        return authenticate(tx, secret)


def _identified(context: Context, secret: str, project_id: str) -> Caller:
    if not secret:
        raise Unauthenticated("no_key", "Send a key as `Authorization: Bearer KEY`.")
    if context.settings.oidc_issuer and oidc.is_token(secret):
        return oidc.bearer_of(context, secret, project_id)
    with context.transaction() as tx:
        return authenticate(tx, secret)


@dataclass(frozen=True)
class Requires:
    roles: tuple[Role, ...]

    def __call__(self, context: AppContext, request: Request, bearer: Bearer) -> Caller:
        secret = bearer.credentials if bearer else ""
        with _limiting_guesses(request, secret):
            caller = _identified(context, secret, request.headers.get("Synthgate-Project", ""))
        return self.admit(request, caller)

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
