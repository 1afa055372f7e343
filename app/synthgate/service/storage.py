"""Encrypted files, in the data folder or in an S3-compatible bucket."""

from collections.abc import AsyncIterable, AsyncIterator, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from io import BytesIO
from itertools import chain
from typing import Any

from anyio import to_thread
from cryptography.exceptions import InvalidTag
from obstore.exceptions import BaseError
from obstore.store import LocalStore, S3Store

from synthgate.errors import SynthgateError
from synthgate.service.encryption import DataKey, flush_to_disk, plain_size
from synthgate.service.settings import Settings

FOLDER = "files"
CHUNK_BYTES = 1 << 20


class StorageError(SynthgateError):
    """A file could not be written or read back."""


@contextmanager
def _reported() -> Iterator[None]:
    try:
        yield
    except (BaseError, OSError) as error:
        raise StorageError(
            "storage_failed",
            "The file store is full or out of reach. Try again once its operator has mended it.",
        ) from error


@contextmanager
def _reading() -> Iterator[None]:
    """In writing, the same `FileNotFoundError` means that there is no such bucket."""
    with _reported():
        try:
            yield
        except (FileNotFoundError, InvalidTag) as error:
            raise StorageError(
                "stored_file_damaged",
                "A stored file is missing or has been changed. Restore a backup, or upload it "
                "again.",
            ) from error


@dataclass(frozen=True)
class Content:
    size: int
    chunks: Iterator[bytes]


class Storage:
    """Nothing reaches it unencrypted, and a write that fails leaves no file behind."""

    def __init__(self, settings: Settings) -> None:
        self._folder = None if settings.s3_bucket else settings.data_dir.resolve() / FOLDER
        self.store = (
            LocalStore(self._folder, mkdir=True, automatic_cleanup=True)
            if self._folder
            else _bucket(settings)
        )

    def write(self, path: str, key: DataKey, data: bytes) -> None:
        def encrypted() -> Iterator[bytes]:  # in pieces, as a release can be gigabytes
            encryptor = key.encryptor(path)
            for start in range(0, len(data), CHUNK_BYTES):
                yield encryptor.update(data[start : start + CHUNK_BYTES])
            yield encryptor.finalize()

        self.put_encrypted(
            path, encrypted() if len(data) > CHUNK_BYTES else key.encrypt(path, data)
        )

    def put_encrypted(self, path: str, content: Any) -> None:
        with _reported():
            self.store.put(path, content)
            self._make_durable(path)

    async def write_stream(self, path: str, key: DataKey, chunks: AsyncIterable[bytes]) -> None:
        refusals: list[Exception] = []

        async def encrypted() -> AsyncIterator[bytes]:
            encryptor = key.encryptor(path)
            try:
                async for chunk in chunks:
                    yield encryptor.update(chunk)
                yield encryptor.finalize()
            except Exception as error:
                # Raised here, it would make obstore leave a multipart upload's parts in the
                # bucket, unlisted. Without its last chunk, the file cannot be decrypted.
                refusals.append(error)

        with _reported():
            await self.store.put_async(path, encrypted(), max_concurrency=4)
            await to_thread.run_sync(self.delete if refusals else self._make_durable, path)
        if refusals:
            raise refusals[0]

    def open(self, path: str, key: DataKey) -> Content:
        """The first chunk is read at once, so that most failures show before an answer begins."""

        def decrypted() -> Iterator[bytes]:
            with _reading():
                yield from key.decrypt(path, file.stream(CHUNK_BYTES))

        with _reading():
            file = self.store.get(path)
        size, chunks = plain_size(file.meta["size"]), decrypted()
        return Content(size, chain([next(chunks)], chunks))

    def read(self, path: str, key: DataKey) -> bytes:
        content = BytesIO()  # unlike a join, this never holds the file twice
        content.writelines(self.open(path, key).chunks)
        return content.getvalue()

    def exists(self, path: str) -> bool:
        with _reported(), suppress(FileNotFoundError):
            return bool(self.store.head(path))
        return False

    def files(self, folder: str | None = None) -> Iterator[str]:
        with _reported():
            for batch in self.store.list(folder):
                yield from (file["path"] for file in batch)

    def remove_scraps(self, before: datetime) -> None:
        """Remove what a killed process left half written, which obstore does not list."""
        for file in self._folder.rglob("*#*") if self._folder else ():
            with _reported(), suppress(FileNotFoundError):
                if file.stat().st_mtime < before.timestamp():
                    file.unlink()

    def delete(self, path: str) -> None:
        with _reported(), suppress(FileNotFoundError):
            self.store.delete(path)

    def delete_folder(self, folder: str) -> None:
        for path in list(self.files(folder)):
            self.delete(path)

    def copy_to(self, other: Storage) -> None:
        """Copy every file as it is, still encrypted."""
        for path in self.files():
            with _reported(), suppress(FileNotFoundError):  # it was deleted meanwhile
                file = self.store.get(path)
                small = file.meta["size"] < CHUNK_BYTES
                other.put_encrypted(path, file.bytes() if small else file.stream(CHUNK_BYTES))

    def _make_durable(self, path: str) -> None:
        """obstore renames a local file into place, but leaves it in the page cache."""
        if self._folder:
            file = self._folder / path
            for entry in (file, *file.parents[: path.count("/") + 1]):
                flush_to_disk(entry)


def _bucket(settings: Settings) -> S3Store:
    options: dict[str, Any] = {"region": settings.s3_region}
    if settings.s3_access_key_id and settings.s3_secret_access_key:
        options["access_key_id"] = settings.s3_access_key_id
        options["secret_access_key"] = settings.s3_secret_access_key.get_secret_value()
    elif not settings.s3_instance_credentials:
        raise SynthgateError(
            "bad_setting",
            "S3 storage needs SYNTHGATE_S3_ACCESS_KEY_ID and SYNTHGATE_S3_SECRET_ACCESS_KEY, or "
            "SYNTHGATE_S3_INSTANCE_CREDENTIALS=true to use the machine's own role.",
        )
    if settings.s3_endpoint:
        options["endpoint"] = settings.s3_endpoint
    return S3Store(
        settings.s3_bucket,
        client_options={
            "allow_http": (settings.s3_endpoint or "").startswith("http://"),
            # The default of 30 s covers a whole download, so it would cut off large files.
            "timeout": timedelta(hours=6),
            "read_timeout": timedelta(seconds=60),
        },
        retry_config={"max_retries": 5, "retry_timeout": timedelta(seconds=30)},
        **options,
    )
