"""The signing keys. They are wrapped under the master key, so the database alone is no use."""

import hmac
import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

from cryptography.fernet import InvalidToken
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from joserfc.jwk import KeySet, OKPKey
from sqlalchemy import select

from synthgate.service.audit.models import Head, SigningKey
from synthgate.service.context import Transaction
from synthgate.service.db import new_id
from synthgate.verification.signed import NotVerified, Signed, Statement, sign

LABEL = b"signing key 1:"
"""Tells it from other wrapped secrets, such as a webhook's, which someone may know."""


def make_signing_key(tx: Transaction, generation: int = 1) -> None:
    secret = tx.wrap(LABEL + secrets.token_bytes(32))
    tx.add(SigningKey(id=new_id("sig"), secret=secret, generation=generation))


@dataclass(frozen=True)
class Signer:
    secret: bytes = field(repr=False)

    @classmethod
    def of(cls, tx: Transaction) -> Self:
        """The one in use. For sealing, get it after the trail's lock, which a rotation takes."""
        return cls.every(tx)[-1]

    @classmethod
    def every(cls, tx: Transaction) -> list[Self]:
        """Oldest first."""
        wrapped = tx.scalars(select(SigningKey.secret).order_by(SigningKey.generation)).all()
        try:
            found = list(map(tx.unwrap, wrapped))
        except InvalidToken:
            found = []
        if not found or not all(secret.startswith(LABEL) for secret in found):
            message = "The signing key is missing or was tampered with. Restore a backup."
            raise NotVerified("signing_key_damaged", message)
        return list(map(cls, found))

    def sign[Said: Statement](self, statement: Said) -> Signed[Said]:
        return sign(statement, self._key)

    @property
    def public_key(self) -> OKPKey:
        return OKPKey.import_key(self._key.as_dict(private=False))

    def head_seal(self, project_id: str, sequence: int, hash: str) -> str:
        return self._derive(f"head {project_id} {sequence} {hash}").hex()

    def seal_of(self, head: Head) -> str:
        return self.head_seal(head.project_id, head.sequence, head.hash)

    def event_seal(self, head_seal: str, hash: str) -> str:
        return self._derive(f"event {head_seal} {hash}").hex()

    @cached_property
    def _key(self) -> OKPKey:
        return OKPKey.import_key(Ed25519PrivateKey.from_private_bytes(self._derive("Ed25519")))

    def _derive(self, purpose: str) -> bytes:
        return hmac.digest(self.secret, purpose.encode(), "sha256")


def public_keys(signers: Sequence[Signer]) -> KeySet:
    """Newest first."""
    return KeySet([signer.public_key for signer in reversed(signers)])
