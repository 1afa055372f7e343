"""The certificates of one owner and three parties, and the TLS settings that demand them."""

import datetime
import os
import ssl
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Self
from urllib.parse import urlsplit

from cryptography import x509
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.x509.oid import NameOID

from synthgate.engine.frozen import Frozen
from synthgate.errors import InputError

OWNER = "owner"
PARTY_NAMES = ("party1", "party2", "party3")
AUTHORITY = "authority"
VALID_DAYS = 365

Address = tuple[str, int]


class Roster(Frozen):
    version: Literal[1] = 1
    name: str
    """Whose folder this is."""
    addresses: dict[str, Address]


def parse_address(text: str) -> Address:
    try:
        parts = urlsplit(f"//{text}")
        if parts.hostname and parts.port:
            return parts.hostname, parts.port
    except ValueError:
        pass
    raise InputError("bad_address", f"Write the address {text!r} as HOST:PORT.")


def write_credentials(folder: Path, addresses: list[Address]) -> None:
    """Make a folder for each member. The authority's key is dropped, so none can be added."""
    if not len(addresses) == len(set(addresses)) == len(PARTY_NAMES):
        raise InputError("bad_address", "Give three different addresses, one for each party.")
    members = (OWNER, *PARTY_NAMES)
    if any((folder / name).exists() for name in members):
        raise InputError("credentials_exist", f"{folder} holds credentials. Name a new folder.")
    signer = Ed25519PrivateKey.generate()
    authority = _certificate(AUTHORITY, signer, signer)
    for name in members:
        key = Ed25519PrivateKey.generate()
        secret = key.private_bytes(
            serialization.Encoding.PEM,
            serialization.PrivateFormat.PKCS8,
            serialization.NoEncryption(),
        )
        roster = Roster(name=name, addresses=dict(zip(PARTY_NAMES, addresses, strict=True)))
        own = folder / name
        own.mkdir(mode=0o700, parents=True)
        write_private(own / "identity.pem", secret + _certificate(name, key, signer))
        (own / "authority.pem").write_bytes(authority)
        (own / "roster.json").write_text(roster.model_dump_json(indent=2))


def write_private(path: Path, content: bytes) -> None:
    """Write a new file that only its user may read."""
    with open(path, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(content)


def _certificate(name: str, key: Ed25519PrivateKey, signer: Ed25519PrivateKey) -> bytes:
    signs = name == AUTHORITY
    now = datetime.datetime.now(datetime.UTC)
    usage = x509.KeyUsage(not signs, False, False, False, False, signs, False, False, False)
    return (
        x509.CertificateBuilder()
        .subject_name(x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, name)]))
        .issuer_name(x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, AUTHORITY)]))
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(now - datetime.timedelta(days=1))  # the members' clocks differ
        .not_valid_after(now + datetime.timedelta(days=VALID_DAYS))
        .add_extension(x509.BasicConstraints(ca=signs, path_length=None), critical=True)
        .add_extension(usage, critical=True)
        .add_extension(x509.SubjectAlternativeName([x509.DNSName(name)]), critical=False)
        .sign(signer, None)
        .public_bytes(serialization.Encoding.PEM)
    )


def certified_name(certificate: dict[str, Any]) -> str:
    """The member that a verified certificate was issued to."""
    return dict(certificate["subjectAltName"])["DNS"]


@dataclass(frozen=True)
class Credentials:
    name: str
    addresses: dict[str, Address]
    client: ssl.SSLContext
    server: ssl.SSLContext

    @classmethod
    def load(cls, folder: Path, *names: str) -> Self:
        """Read the folder of one of the members named."""
        try:
            roster = Roster.model_validate_json((folder / "roster.json").read_bytes())
            client = _context(folder, ssl.PROTOCOL_TLS_CLIENT)
            server = _context(folder, ssl.PROTOCOL_TLS_SERVER)
            if roster.name in names and set(roster.addresses) == set(PARTY_NAMES):
                return cls(roster.name, roster.addresses, client, server)
        except OSError, ValueError:
            pass
        raise InputError(
            "bad_credentials",
            f"{folder} does not hold the credentials of {' or '.join(names)}. "
            "Name that folder, as made by `synthgate secure certificates`.",
        )


def _context(folder: Path, protocol: Any) -> ssl.SSLContext:
    context = ssl.SSLContext(protocol)
    context.minimum_version = ssl.TLSVersion.TLSv1_3
    context.verify_mode = ssl.CERT_REQUIRED
    context.load_verify_locations(folder / "authority.pem")
    context.load_cert_chain(folder / "identity.pem")
    return context
