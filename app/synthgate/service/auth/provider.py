"""The OIDC provider: its endpoints, its keys, and the check of a token that it signed."""

import time
from functools import cache
from threading import Lock
from typing import Any
from urllib.parse import quote, urlsplit

import httpx
from joserfc import jwt
from joserfc.errors import InvalidKeyIdError, JoseError
from joserfc.jwk import KeySet
from joserfc.jws import JWSRegistry

from synthgate.errors import SynthgateError
from synthgate.service.problems import Unauthenticated
from synthgate.service.settings import Settings

ALGORITHMS = [f"{family}{bits}" for family in ("RS", "PS", "ES") for bits in (256, 384, 512)]
"""Public-key only. With HMAC, anyone could sign with the public key as the secret."""
FRESH_SECONDS = 300
RETRY_SECONDS = 5
"""However many tokens name an unknown key, the provider is asked no more often."""
LEEWAY_SECONDS = 60
ANSWER_SECONDS = 5
LOOPBACK = ("localhost", "127.0.0.1", "::1")

UNREACHABLE = "provider_failed", "The sign-in provider is out of reach or wrongly set up."


class Provider:
    def __init__(self, issuer: str) -> None:
        self.issuer = issuer
        self._lock = Lock()
        self._known: tuple[dict[str, Any], KeySet] | None = None
        self._asked = self._answered = float("-inf")

    def endpoint(self, name: str) -> str:
        return _protected(self._published(FRESH_SECONDS)[0].get(f"{name}_endpoint", ""))

    def exchange(self, settings: Settings, form: dict[str, str]) -> str:
        """The ID token for an authorisation code."""
        id, secret = settings.oidc_client_id or "", settings.oidc_client_secret
        auth = (quote(id, safe=""), quote(secret.get_secret_value(), safe="")) if secret else None
        form = form if secret else form | {"client_id": id}
        try:
            answer = httpx.post(
                self.endpoint("token"), data=form, auth=auth, timeout=ANSWER_SECONDS
            )
            if answer.is_client_error:
                raise Unauthenticated("sign_in_failed", "The provider refused. Sign in again.")
            return str(answer.raise_for_status().json()["id_token"])
        except httpx.HTTPError, ValueError, KeyError:
            raise SynthgateError(*UNREACHABLE) from None

    def claims(self, token: str, audience: str) -> dict[str, Any]:
        expected = jwt.JWTClaimsRegistry(
            leeway=LEEWAY_SECONDS,
            iss={"essential": True, "value": self.issuer},
            aud={"essential": True, "value": audience},
            sub={"essential": True},
            exp={"essential": True},
        )
        try:
            try:
                claims = self._decode(token, FRESH_SECONDS)
            except InvalidKeyIdError:  # the provider may have changed its keys
                claims = self._decode(token, 0)
            expected.validate(claims)
        except JoseError, ValueError, TypeError:
            message = "The token has expired, or is not the provider's, or is not for Synthgate."
            raise Unauthenticated("bad_token", message) from None
        return claims

    def _decode(self, token: str, age: float) -> dict[str, Any]:
        registry = JWSRegistry(algorithms=ALGORITHMS, strict_check_header=False)
        return jwt.decode(token, self._published(age)[1], registry=registry).claims

    def _published(self, age: float) -> tuple[dict[str, Any], KeySet]:
        """Its metadata and keys, fetched again if they are older than `age`."""
        # While the provider is down, callers must not use up the server's threads waiting for it.
        if _since(self._answered) > age and self._lock.acquire(self._answered >= self._asked):
            try:
                self._refresh()
            finally:
                self._lock.release()
        if self._known is None or _since(self._answered) > FRESH_SECONDS + RETRY_SECONDS:
            raise SynthgateError(*UNREACHABLE)
        return self._known

    def _refresh(self) -> None:
        if _since(self._asked) > RETRY_SECONDS:
            try:
                self._known = self._fetch()
            finally:
                self._asked = time.monotonic()
            self._answered = self._asked

    def _fetch(self) -> tuple[dict[str, Any], KeySet]:
        try:
            metadata = _get(f"{self.issuer.rstrip('/')}/.well-known/openid-configuration")
            if metadata["issuer"] != self.issuer:
                message = "SYNTHGATE_OIDC_ISSUER is not exactly the issuer that the provider names."
                raise SynthgateError("bad_setting", message)
            return metadata, KeySet.import_key_set(_get(metadata["jwks_uri"]))
        except httpx.HTTPError, JoseError, ValueError, KeyError, TypeError:
            raise SynthgateError(*UNREACHABLE) from None


provider_at = cache(Provider)


def _since(moment: float) -> float:
    return time.monotonic() - moment


def _get(url: str) -> Any:
    return httpx.get(_protected(url), timeout=ANSWER_SECONDS).raise_for_status().json()


def _protected(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme != "https" and (parts.scheme != "http" or parts.hostname not in LOOPBACK):
        raise SynthgateError("bad_setting", "The sign-in provider must be reached by https.")
    return url
