"""Running a job here or on a service. Each way imports only what it needs."""

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import ValidationError

from synthgate.engine.progress import Progress, portion
from synthgate.errors import InputError, SynthgateError, explain

if TYPE_CHECKING:
    from synthgate.client import Client


@dataclass(frozen=True)
class Order:
    real: Path
    others: dict[str, Path]
    """The synthetic, holdout and population files that were given."""
    reading: dict[str, Any]
    job: dict[str, Any]


@dataclass(frozen=True)
class Finished:
    """A result as JSON, and how to save its files to a path."""

    result: dict[str, Any]
    save_report: Callable[[Path], object]
    save_table: Callable[[Path, str | None], object]
    address: str | None = None
    """The job's page, if it ran on a service."""


@contextmanager
def run(
    order: Order, progress: Progress, url: str | None, key: str | None, timeout: float | None
) -> Iterator[Finished]:
    """The job's files can be saved until the block ends."""
    progress = portion(progress, 0, 0.95)
    if url is None:
        yield _here(order, progress)
    else:
        from synthgate.client import Client

        with Client(url, key, timeout=timeout) as client:
            yield _on_service(client, order, progress)


def _here(order: Order, progress: Progress) -> Finished:
    gc.disable()  # imports make no garbage, and searching for it takes a fifth of their time
    from synthgate import library

    gc.freeze()
    gc.enable()
    try:
        options = library.ReadOptions.model_validate(order.reading)
    except ValidationError as error:
        raise InputError("invalid_settings", f"--reading: {explain(error.errors())}") from None
    real = library.Source(order.real, order.real.name, options)
    job: dict[str, Any] = {"synthetic": None} | order.job | order.others
    release = library.run(real, progress=progress, **job)
    return Finished(
        release.result.model_dump(mode="json"),
        partial(library.save_report, release.result, title=order.real.name),
        lambda path, override: release.save(path, override=bool(override)),
    )


def _on_service(client: Client, order: Order, progress: Progress) -> Finished:
    progress(0, "Uploading")
    job_id = _submit(client, order)
    try:
        job = client.wait(job_id, progress=progress)
    except (KeyboardInterrupt, SynthgateError) as stop:
        if isinstance(stop, KeyboardInterrupt) or stop.code == "timeout":  # nobody will fetch it
            with suppress(SynthgateError):
                client.cancel(job_id)
        raise
    return Finished(
        job.model_dump(mode="json")["result"],
        partial(client.report, job_id),
        lambda path, override: client.download(job_id, path, override=override),
        f"{client.url}/jobs/{job_id}",
    )


def _submit(client: Client, order: Order) -> str:
    """If no job comes of the files, the real data is not left behind on the service."""
    from synthgate.client import ApiError

    ids = {}
    try:
        ids["dataset_id"] = client.upload(order.real, order.reading).id
        for part, path in order.others.items():
            ids[f"{part}_dataset_id"] = client.upload(path).id
        return client.submit(**order.job | ids).id
    except ApiError as error:
        # After any other error, the job may be running.
        if error.code == "timeout" or (error.status and error.status < 500):
            for dataset_id in filter(None, (*ids.values(), error.dataset_id)):
                with suppress(ApiError):
                    client.delete(dataset_id)
        raise
