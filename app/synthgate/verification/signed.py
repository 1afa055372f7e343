"""A statement with its signature: a compact JWS (RFC 7515) made with Ed25519."""

import json
from typing import ClassVar, Literal

from joserfc import jws
from joserfc.errors import JoseError
from joserfc.jwk import KeySet, OKPKey
from pydantic import ValidationError

from synthgate.engine.frozen import Frozen
from synthgate.errors import InputError, SynthgateError

ALGORITHM = "Ed25519"


class NotVerified(SynthgateError):
    """A document or a file is not what it claims to be."""


class Statement(Frozen):
    kind: ClassVar[str]
    """Signed with it, so that one kind of statement cannot pass as another."""

    format: Literal[1] = 1
    project_id: str


class Signed[Said: Statement](Frozen):
    statement: Said
    """A readable copy of what is signed."""
    jws: str


class _Registry(jws.JWSRegistry):
    max_payload_length = 100 << 20  # a list of revocations only grows


def sign[Said: Statement](statement: Said, key: OKPKey) -> Signed[Said]:
    header = {"alg": ALGORITHM, "kid": key.thumbprint(), "typ": statement.kind}
    token = jws.serialize_compact(header, statement.model_dump_json(), key, [ALGORITHM])
    return Signed(statement=statement, jws=token)


def read_keys(text: str | bytes) -> KeySet:
    """The public keys to trust, as `GET /v1/signing-keys` gives them."""
    try:
        return KeySet.import_key_set(json.loads(text))
    except JoseError, ValueError, KeyError, TypeError:
        raise InputError("bad_keys", "The key file is not what /v1/signing-keys gives.") from None


def opened[Said: Statement](document: str | bytes, model: type[Said], keys: KeySet) -> Said:
    """The statement, if one of `keys` signed it. A key named by the document counts for nothing."""
    try:
        given = json.loads(document)
        token, copy = given["jws"].encode(), given["statement"]
    except ValueError, KeyError, TypeError, AttributeError:
        raise InputError("not_signed", f"That is not a Synthgate {model.kind}.") from None
    try:
        signed = jws.deserialize_compact(token, keys, registry=_Registry(algorithms=[ALGORITHM]))
    except JoseError, ValueError, TypeError:
        message = f"The {model.kind} was changed, or was not signed with this key."
        raise NotVerified("bad_signature", message) from None
    if signed.protected.get("typ") != model.kind:
        raise NotVerified("wrong_kind", f"That is signed, but it is not a {model.kind}.")
    if json.loads(signed.payload) != copy:
        raise NotVerified("changed_copy", f"The {model.kind}'s text is not what was signed.")
    try:
        return model.model_validate_json(signed.payload)
    except ValidationError:
        raise InputError("newer_format", "A later Synthgate signed this. Upgrade.") from None
