"""Signing in and out."""

import re
from typing import Annotated, Any

from fastapi import Depends, Request, Response

from synthgate.service.auth import oidc
from synthgate.service.auth.caller import Caller
from synthgate.service.auth.dependencies import key_holder
from synthgate.service.auth.refusals import note_refusal
from synthgate.service.context import AppContext, Context
from synthgate.service.portal import sessions
from synthgate.service.portal.pages import (
    COOKIE,
    Anyone,
    checked_form,
    page_router,
    redirect,
    render,
    set_cookie,
)
from synthgate.service.problems import Unauthenticated

router = page_router()

PROVIDER_COOKIE = "synthgate_provider"


@router.get("/")
def home(visit: Anyone) -> Response:
    return redirect("/datasets" if visit.caller.role in ("admin", "analyst") else "/releases")


@router.get("/sign-in")
def sign_in_page(request: Request, next: str = "/") -> Response:
    return _form(request, next)


@router.post("/sign-in")
def sign_in(
    context: AppContext, request: Request, form: Annotated[dict[str, str], Depends(checked_form)]
) -> Response:
    try:
        caller = key_holder(request, form.get("key", ""))
    except Unauthenticated as error:
        return _refused(request, error, form.get("next", "/"))
    return _enter(context, request, caller, form.get("next", "/"))


@router.get("/sign-in/provider")
def go_to_provider(context: AppContext, request: Request, next: str = "/") -> Response:
    address, state = oidc.start(context, str(request.url_for("back_from_provider")))
    response = redirect(address)
    set_cookie(request, response, PROVIDER_COOKIE, f"{state}|{_ours(next)}")
    return response


@router.get("/sign-in/callback")
def back_from_provider(context: AppContext, request: Request) -> Response:
    state, _, next = request.cookies.get(PROVIDER_COOKIE, "").partition("|")
    here = str(request.url_for("back_from_provider"))
    try:
        caller = oidc.finish(context, here, request.query_params, state)
        response = _enter(context, request, caller, next)
    except Unauthenticated as error:
        response = _refused(request, error, next)
    response.delete_cookie(PROVIDER_COOKIE)
    return response


@router.post("/sign-out")
def sign_out(visit: Anyone) -> Response:
    with visit.context.transaction() as tx:
        sessions.sign_out(tx, visit.caller, visit.request.cookies[COOKIE])
    response = redirect("/sign-in")
    response.delete_cookie(COOKIE)
    return response


def _form(request: Request, next: str, **values: Any) -> Response:
    """A visitor gets a cookie before signing in, so that this form too is guarded by a token."""
    cookie = request.cookies.get(COOKIE) or sessions.new_cookie()
    token = sessions.form_token(cookie)
    response = render(request, "sign_in.html", next=next, token=token, visitor=None, **values)
    set_cookie(request, response, COOKIE, cookie)
    return response


def _refused(request: Request, error: Unauthenticated, next: str) -> Response:
    note_refusal(request, error)
    return _form(request, next, status=401, error=error.message)


def _ours(path: str) -> str:
    """Signing in never leads on to another site."""
    return path if re.fullmatch(r"(/[\w.-]+)+", path, re.ASCII) else "/"


def _enter(context: Context, request: Request, caller: Caller, next: str) -> Response:
    with context.transaction() as tx:
        cookie = sessions.sign_in(tx, caller)
    response = redirect(_ours(next))
    set_cookie(request, response, COOKIE, cookie)
    return response
