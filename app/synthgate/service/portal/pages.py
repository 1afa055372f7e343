"""What every page shares: its visitor, its guards, its headers and its way of showing errors."""

import hmac
from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path
from typing import Annotated, Any, get_args
from urllib.parse import parse_qsl, urlencode

from anyio import to_thread
from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from fastapi.routing import APIRoute
from pydantic import ValidationError

from synthgate.errors import InputError, explain
from synthgate.reports import text
from synthgate.reports.rendering import environment
from synthgate.service.auth import dependencies as api
from synthgate.service.auth.caller import Caller
from synthgate.service.auth.refusals import note_refusal
from synthgate.service.context import AppContext, Context
from synthgate.service.portal import sessions
from synthgate.service.problems import (
    Forbidden,
    Refusal,
    Unauthenticated,
    describe,
    problem,
)

Start = Annotated[int, Query(ge=0)]
"""Where a page of a long list begins."""

MISTAKES = (ValidationError, InputError, Refusal)
COOKIE = "synthgate_session"
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; "
    "frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
}
TONES = dict.fromkeys(("pass", "approved", "delivered"), "good")
TONES |= dict.fromkeys(("fail", "failed", "rejected", "revoked"), "bad")
TONES |= dict.fromkeys(("inconclusive", "pending"), "unsure")

templates = environment(Path(__file__).parent / "templates")
templates.filters.update(
    lines=lambda typed: "\n".join(map(text.plain, typed.splitlines())),
    sentence=text.sentence,
    settings=text.settings,
    figure=text.figure,
    words=text.words,
    count="{:,}".format,
    tone=lambda state: TONES.get(state, "none"),
)


def render(request: Request, template: str, status: int = 200, **values: Any) -> HTMLResponse:
    shared = {
        "request": request,
        "visitor": getattr(request.state, "caller", None),
        "token": sessions.form_token(request.cookies.get(COOKIE, "")),
        "error": None,
    }
    return HTMLResponse(templates.get_template(template).render(shared | values), status)


def redirect(path: str, **query: str) -> RedirectResponse:
    return RedirectResponse(f"{path}?{urlencode(query)}" if query else path, 303)


def set_cookie(request: Request, response: Response, name: str, value: str) -> None:
    """Lax, so that a link from an email or the identity provider arrives signed in."""
    secure = request.url.scheme == "https"
    response.set_cookie(name, value, httponly=True, samesite="lax", secure=secure)


async def checked_form(request: Request) -> dict[str, str]:
    """The fields of a request that changes something, which must come from one of our pages."""
    if request.method != "POST":
        return {}
    form = {}
    if (token := request.headers.get("X-CSRF-Token")) is None:  # an upload's body is the file
        form = dict(parse_qsl((await request.body()).decode(errors="replace"), True))
        token = form.pop("token", "")
    cookie = request.cookies.get(COOKIE, "")
    # A site on a sibling host or port can plant a cookie, but the browser says where it is.
    ours = request.headers.get("Sec-Fetch-Site", "same-origin") == "same-origin"
    matches = hmac.compare_digest(token.encode(), sessions.form_token(cookie).encode())
    if not (cookie and ours and matches):
        raise Forbidden("stale_form", "This form is out of date. Go back, reload it and try again.")
    return {name: value.replace("\0", "").strip() for name, value in form.items()}


@dataclass(frozen=True)
class Visit:
    """A request from someone who is signed in."""

    request: Request
    context: Context
    caller: Caller
    form: dict[str, str]

    @property
    def filled(self) -> dict[str, str]:
        return {name: value for name, value in self.form.items() if value}

    def show(self, template: str, status: int = 200, **values: Any) -> HTMLResponse:
        return render(self.request, template, status, **{"form": self.form} | values)

    def complaint(self, mistake: Exception | None) -> dict[str, Any]:
        """What `show` needs to give a form back as it was filled in, with what is wrong."""
        if mistake is None:
            return {}
        if isinstance(mistake, ValidationError):
            return {"status": 422, "error": explain(mistake.errors())}
        note_refusal(self.request, mistake)
        status, failure = describe(mistake)
        return {"status": status, "error": failure.detail}


def _guard(api_caller: Any) -> api.Requires:
    return get_args(api_caller)[1].dependency


@dataclass(frozen=True)
class Admits:
    """Lets in the roles that the API's routes of the same kind do."""

    guard: api.Requires

    async def __call__(self, context: AppContext, request: Request) -> Visit:
        caller = await to_thread.run_sync(self._caller, context, request)
        return Visit(request, context, caller, await checked_form(request))

    def _caller(self, context: Context, request: Request) -> Caller:
        with context.transaction() as tx:
            caller = sessions.signed_in(tx, request.cookies.get(COOKIE, ""))
        return self.guard.admit(request, caller)


Admin = Annotated[Visit, Depends(Admits(_guard(api.Admin)))]
Analyst = Annotated[Visit, Depends(Admits(_guard(api.Analyst)))]
Reviewer = Annotated[Visit, Depends(Admits(_guard(api.Reviewer)))]
Reader = Annotated[Visit, Depends(Admits(_guard(api.Reader)))]
Downloader = Annotated[Visit, Depends(Admits(_guard(api.Downloader)))]
Anyone = Annotated[Visit, Depends(Admits(_guard(api.Anyone)))]

templates.tests["an"] = lambda caller, kind: caller.role in _guard(getattr(api, kind)).roles


def error_page(request: Request, error: Exception) -> Response:
    note_refusal(request, error)
    status, failure = describe(error)
    if request.headers.get("Accept") == "application/json":
        return problem(status, failure)
    if isinstance(error, Unauthenticated):
        return redirect("/sign-in", next=request.url.path if request.method == "GET" else "/")
    return render(request, "error.html", status, title=HTTPStatus(status).phrase, failure=failure)


class PageRoute(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def guarded(request: Request) -> Response:
            try:
                response = await handle(request)
            except Exception as error:
                response = await to_thread.run_sync(error_page, request, error)
            if response.media_type != "application/pdf":  # the policy would block its viewer
                for name, value in HEADERS.items():
                    response.headers.setdefault(name, value)
            return response

        return guarded


def page_router(prefix: str = "") -> APIRouter:
    return APIRouter(prefix=prefix, route_class=PageRoute, include_in_schema=False)
