"""Signing in by the authorisation code flow with PKCE, and calling with the provider's token."""

import base64
import hashlib
import hmac
import secrets
from collections.abc import Mapping
from typing import Any

import httpx
from sqlalchemy import select

from synthgate.errors import SynthgateError
from synthgate.service.audit.service import record
from synthgate.service.auth.caller import Caller
from synthgate.service.auth.models import Member
from synthgate.service.auth.provider import Provider, provider_at
from synthgate.service.auth.service import admitted
from synthgate.service.context import Context
from synthgate.service.problems import NotFound, Unauthenticated


def is_token(credential: str) -> bool:
    """A JWT begins with its JSON header in base64, and has three parts."""
    return credential.startswith("ey") and credential.count(".") == 2


def bearer_of(context: Context, token: str, project_id: str = "") -> Caller:
    provider, client_id = _provider(context)
    claims = provider.claims(token, context.settings.oidc_audience or client_id)
    return _member(context, claims, project_id)


def start(context: Context, redirect_uri: str, project: str = "") -> tuple[str, str]:
    """Where to send the browser, and a secret for it to keep in a cookie until `finish`."""
    provider, client_id = _provider(context)
    kept = f"{secrets.token_urlsafe(32)}.{project}"
    query = {
        "response_type": "code",
        "client_id": client_id,
        "redirect_uri": redirect_uri,
        "scope": "openid email",
        "state": _derived(kept, "state"),
        "nonce": _derived(kept, "nonce"),
        "code_challenge": _base64(hashlib.sha256(_derived(kept, "verifier").encode()).digest()),
        "code_challenge_method": "S256",
    }
    return str(httpx.URL(provider.endpoint("authorization")).copy_merge_params(query)), kept


def finish(context: Context, redirect_uri: str, query: Mapping[str, str], kept: str) -> Caller:
    """The member whom the provider sent back with `query`."""
    provider, client_id = _provider(context)
    state = query.get("state", "").encode()
    if not kept or not hmac.compare_digest(state, _derived(kept, "state").encode()):
        raise Unauthenticated("bad_state", "This sign-in did not begin here. Sign in again.")
    if "code" not in query or query.get("iss", provider.issuer) != provider.issuer:
        raise Unauthenticated("sign_in_failed", "The provider did not sign you in.")
    form = {
        "grant_type": "authorization_code",
        "code": query["code"],
        "redirect_uri": redirect_uri,
        "code_verifier": _derived(kept, "verifier"),
    }
    claims = provider.claims(provider.exchange(context.settings, form), client_id)
    if claims.get("nonce") != _derived(kept, "nonce") or claims.get("azp", client_id) != client_id:
        raise Unauthenticated("bad_nonce", "The provider's token is for another sign-in.")
    return _member(context, claims, kept.partition(".")[2])


def _provider(context: Context) -> tuple[Provider, str]:
    issuer, client_id = context.settings.oidc_issuer, context.settings.oidc_client_id
    if not issuer:
        raise NotFound("no_provider", "No sign-in provider is set up. Use a key.")
    if not client_id:
        raise SynthgateError("bad_setting", "Signing in needs SYNTHGATE_OIDC_CLIENT_ID.")
    return provider_at(issuer), client_id


def _member(context: Context, claims: dict[str, Any], project_id: str) -> Caller:
    """Roles come from admins, never from claims. Unless told, take the oldest membership."""
    account = Member.subject == claims["sub"]
    if claims.get("email_verified") is True and isinstance(email := claims.get("email"), str):
        account |= Member.subject.is_(None) & (Member.email == email.lower())
    query = select(Member).where(Member.issuer == claims["iss"], account).order_by(Member.id)
    with context.transaction() as tx:
        found = [member for member in tx.scalars(query) if project_id in ("", member.project_id)]
        if not found:
            raise Unauthenticated("not_member", "You are not a member. Ask an admin to add you.")
        member = min(found, key=lambda member: member.status != "active")
        caller = admitted(member)
        if member.subject is None:
            member.subject = claims["sub"]
            record(tx, caller, "member.linked", member, subject=member.subject)
        return caller


def _derived(kept: str, purpose: str) -> str:
    """State, nonce and verifier all come from one secret, and none gives away another."""
    return _base64(hmac.digest(kept.encode(), purpose.encode(), "sha256"))


def _base64(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).rstrip(b"=").decode()
