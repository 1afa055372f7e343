"""Encryption at rest: one key for each dataset, wrapped under the master key."""

import json
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Self

from cryptography.cobblestone import Cobblestone256Decryptor, Cobblestone256Encryptor
from cryptography.fernet import Fernet, MultiFernet
from pydantic import BaseModel

from synthgate.errors import SynthgateError
from synthgate.service.settings import Settings

KEY_FILE = "master.key"
DOCUMENT_FORMAT = 1
URL_SAFE = str.maketrans("+/", "-_")
"""Fernet takes only this form of base64, and `openssl rand` writes the other."""


@dataclass(frozen=True)
class DataKey:
    """A dataset's key. What it encrypts is bound to a name, so it cannot pass as anything else."""

    secret: bytes = field(repr=False)

    @classmethod
    def generate(cls) -> Self:
        return cls(Cobblestone256Encryptor.generate_key())

    def encryptor(self, name: str) -> Cobblestone256Encryptor:
        return Cobblestone256Encryptor(self.secret, _context(name))

    def encrypt(self, name: str, data: bytes) -> bytes:
        encryptor = self.encryptor(name)
        return encryptor.update(data) + encryptor.finalize()

    def decrypt(self, name: str, chunks: Iterable[bytes]) -> Iterator[bytes]:
        decryptor = Cobblestone256Decryptor(self.secret, _context(name))
        yield from map(decryptor.update, chunks)
        yield decryptor.finalize()

    def seal(self, name: str, document: BaseModel) -> bytes:
        """A model as encrypted JSON, after one byte that gives the version of its layout."""
        text = document.model_dump_json(exclude_computed_fields=True)
        return self.encrypt(name, bytes([DOCUMENT_FORMAT]) + text.encode())

    def unseal[Document: BaseModel](
        self, name: str, sealed: bytes, model: type[Document]
    ) -> Document:
        plain = b"".join(self.decrypt(name, [sealed]))
        if plain[0] != DOCUMENT_FORMAT:
            raise SynthgateError("newer_format", "A later Synthgate stored this record. Upgrade.")
        return model.model_validate(json.loads(plain[1:]))


def plain_size(encrypted: int) -> int:
    """Cobblestone puts 56 bytes first, and 16 after each 16 KiB and after the shorter rest."""
    whole, rest = divmod(encrypted - 56 - 16, 16384 + 16)
    return whole * 16384 + rest


def _context(name: str) -> bytes:
    return f"synthgate/1/{name}".encode()


class MasterKeys:
    """The master keys, newest first: from the setting, or else from a file in the data folder."""

    def __init__(self, settings: Settings) -> None:
        self._setting = settings.master_key
        self.file = None if self._setting else settings.data_dir / KEY_FILE

    def read(self) -> list[str]:
        """Read afresh each time, so that running processes follow a rotation."""
        if self._setting:
            return self._setting.get_secret_value().replace(",", " ").split()
        return self.file.read_text().split() if self.file and self.file.exists() else []

    def write(self, keys: Iterable[str]) -> None:
        assert self.file
        draft = self.file.with_suffix(".new")
        draft.touch(mode=0o600)
        draft.write_text("\n".join(keys) + "\n")
        flush_to_disk(draft)
        draft.replace(self.file)
        flush_to_disk(self.file.parent)

    @property
    def cipher(self) -> MultiFernet:
        try:
            return MultiFernet(Fernet(key.translate(URL_SAFE)) for key in self.read())
        except ValueError:
            raise SynthgateError(
                "bad_master_key",
                f"The master key is missing or malformed. Put {KEY_FILE} in the data folder, or "
                "set SYNTHGATE_MASTER_KEY to 32 bytes in base64.",
            ) from None


def new_master_key() -> str:
    return Fernet.generate_key().decode()


def flush_to_disk(path: os.PathLike[str]) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
