"""The signing key. It is wrapped under the master key, so the database alone cannot use it."""

import hmac
import secrets
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

from cryptography.fernet import InvalidToken
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from joserfc.jwk import KeySet, OKPKey
from sqlalchemy import select

from synthgate.service.audit.models import SigningKey
from synthgate.service.context import Transaction
from synthgate.service.db import new_id
from synthgate.verification.signed import NotVerified, Said, Signed, sign

LABEL = b"signing key 1:"
"""Tells it from other wrapped secrets, such as a webhook's, which someone may know."""


def make_signing_key(tx: Transaction) -> None:
    tx.add(SigningKey(id=new_id("sig"), secret=tx.wrap(LABEL + secrets.token_bytes(32))))


@dataclass(frozen=True)
class Signer:
    secret: bytes = field(repr=False)

    @classmethod
    def of(cls, tx: Transaction) -> Self:
        try:
            secret = tx.unwrap(tx.scalar(select(SigningKey.secret)) or b"")
        except InvalidToken:
            secret = b""
        if not secret.startswith(LABEL):
            message = "The signing key is missing or was replaced. Restore a backup."
            raise NotVerified("signing_key_damaged", message)
        return cls(secret)

    def sign(self, statement: Said) -> Signed[Said]:
        return sign(statement, self._key)

    @property
    def public_keys(self) -> KeySet:
        return KeySet([OKPKey.import_key(self._key.as_dict(private=False))])

    def head_seal(self, project_id: str, sequence: int, hash: str) -> str:
        return self._derive(f"head {project_id} {sequence} {hash}").hex()

    def event_seal(self, head_seal: str, hash: str) -> str:
        return self._derive(f"event {head_seal} {hash}").hex()

    @cached_property
    def _key(self) -> OKPKey:
        return OKPKey.import_key(Ed25519PrivateKey.from_private_bytes(self._derive("Ed25519")))

    def _derive(self, purpose: str) -> bytes:
        return hmac.digest(self.secret, purpose.encode(), "sha256")
