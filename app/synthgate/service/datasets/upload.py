"""Taking in a file: counted, hashed and encrypted as it streams, and never spooled to disk."""

import hashlib
import re
from collections.abc import AsyncIterator
from email.message import Message

from anyio import to_thread
from fastapi import Request
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import MultipartParser, parse_options_header

from synthgate.engine.tables.source import ReadOptions
from synthgate.errors import InputError
from synthgate.service.audit.service import record
from synthgate.service.auth.caller import Caller
from synthgate.service.context import Context, Transaction
from synthgate.service.datasets.models import Dataset, Reading, upload_path
from synthgate.service.datasets.service import start_reading
from synthgate.service.db import new_id
from synthgate.service.encryption import DataKey
from synthgate.service.middleware import BODY_BYTES, OWN_BODY_LIMIT
from synthgate.service.quotas import check_storage_quota, room_left


async def upload_dataset(
    context: Context, caller: Caller, request: Request, filename: str | None, options: ReadOptions
) -> Dataset:
    """Store the request's body, or the file in its form, and queue the reading of it."""
    request.scope[OWN_BODY_LIMIT] = True
    limits = context.settings.limits
    kind, parameters = parse_options_header(request.headers.get("content-type"))
    form = _Form(parameters.get(b"boundary", b"")) if kind == b"multipart/form-data" else None
    wrapping = BODY_BYTES if form else 0
    limits.check(bytes=int(request.headers.get("content-length", 0)) - wrapping)
    room = await context.run(room_left, caller)
    id, key, digest, size = new_id("ds"), DataKey.generate(), hashlib.sha256(), 0

    async def counted() -> AsyncIterator[bytes]:
        nonlocal size
        async for chunk in form.file(request) if form else request.stream():
            size += len(chunk)
            limits.check(bytes=size)
            room.check(size)
            digest.update(chunk)
            yield chunk

    def register(tx: Transaction) -> Dataset:
        check_storage_quota(tx, caller, size)
        dataset = Dataset(
            id=id,
            project_id=caller.project_id,
            created_by=caller.id,
            filename=_plain_name(filename or (form and form.filename) or ""),
            size=size,
            sha256=digest.hexdigest(),
            wrapped_key=tx.wrap(key.secret),
        )
        start_reading(tx, dataset, Reading(options=options, trying=options))
        tx.add(dataset)
        details = {"filename": dataset.filename, "size": size, "sha256": dataset.sha256}
        record(tx, caller, "dataset.uploaded", dataset, **details)
        return dataset

    await context.storage.write_stream(upload_path(id), key, counted())
    try:
        return await context.run(register)
    except Exception:
        await to_thread.run_sync(context.storage.delete, upload_path(id))
        raise


def _plain_name(filename: str) -> str:
    name = re.sub(r"^.*[/\\]|[\x00-\x1f\x7f-\x9f\ud800-\udfff]", "", filename[-1000:], flags=re.S)
    return name[-255:] or "upload"


class _Form:
    """A multipart form that holds one file and nothing else, as `curl -F file=@...` sends."""

    def __init__(self, boundary: bytes) -> None:
        self.filename: str | None = None
        self._boundary = boundary
        self._parts, self._ended, self._headers = 0, False, bytearray()
        self._chunks: list[bytes] = []

    async def file(self, request: Request) -> AsyncIterator[bytes]:
        wrapping = 0
        try:
            parser = MultipartParser(
                self._boundary,
                {
                    "on_header_begin": lambda: self._headers.extend(b"\n"),
                    "on_header_value": lambda data, a, b: self._headers.extend(data[a:b]),
                    "on_headers_finished": self._begin_part,
                    "on_part_data": lambda data, a, b: self._chunks.append(data[a:b]),
                    "on_end": lambda: setattr(self, "_ended", True),
                },
            )
            async for chunk in request.stream():
                parser.write(chunk)
                content = b"".join(self._chunks)
                self._chunks.clear()
                if (wrapping := wrapping + len(chunk) - len(content)) > BODY_BYTES:
                    break
                yield content
        except FormParserError:
            self._ended = False
        if not self._ended or not self._parts:
            raise InputError("bad_form", "The form is malformed, cut short or holds no file.")

    def _begin_part(self) -> None:
        self._parts += 1
        if self._parts > 1:  # a correction sent as a field must not be dropped in silence
            raise InputError(
                "bad_form", "The form must hold the file alone. Put any settings in the query."
            )
        for value in self._headers.decode(errors="replace").splitlines():
            header = Message()
            header["Content-Disposition"] = value
            self.filename = self.filename or header.get_filename()
