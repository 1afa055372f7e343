"""Who is signed in. A session holds only a caller's id, so revoking the caller ends it at once."""

import hashlib
import hmac
import secrets
from datetime import timedelta

from sqlalchemy import delete

from synthgate.service.audit.service import record
from synthgate.service.auth.caller import Caller
from synthgate.service.auth.service import caller_by_id
from synthgate.service.context import Transaction
from synthgate.service.db import now
from synthgate.service.portal.models import PortalSession
from synthgate.service.problems import Unauthenticated

LIFETIME = timedelta(hours=8)


def new_cookie() -> str:
    return secrets.token_urlsafe(32)


def form_token(cookie: str) -> str:
    """What a form must send back. Another site can neither read it nor work it out."""
    return hmac.new(cookie.encode(), b"form", "sha256").hexdigest()


def sign_in(tx: Transaction, caller: Caller) -> str:
    """A new cookie, so that one planted before sign-in is worth nothing after it."""
    cookie = new_cookie()
    tx.execute(delete(PortalSession).where(PortalSession.expires_at < now()))
    tx.add(PortalSession(sha256=_hash(cookie), caller_id=caller.id, expires_at=now() + LIFETIME))
    record(tx, caller, "session.opened")
    return cookie


def signed_in(tx: Transaction, cookie: str) -> Caller:
    session = tx.get(PortalSession, _hash(cookie))
    if session is None or session.expires_at < now():
        raise Unauthenticated("signed_out", "You are signed out. Reload the page and sign in.")
    return caller_by_id(tx, session.caller_id)


def sign_out(tx: Transaction, caller: Caller, cookie: str) -> None:
    tx.execute(delete(PortalSession).where(PortalSession.sha256 == _hash(cookie)))
    record(tx, caller, "session.closed")


def _hash(cookie: str) -> str:
    return hashlib.sha256(cookie.encode()).hexdigest()
