"""Running a job here or on a service, and writing what it gives to a folder."""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from synthgate.client import ApiError, Client
from synthgate.engine.progress import Progress, portion
from synthgate.errors import InputError

FORMATS = ("csv", "parquet", "xlsx", "vcf", "vcf.gz")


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


@dataclass(frozen=True)
class Output:
    folder: Path
    format: str | None
    """None for the release's own: csv for a table, vcf for a cohort."""
    override: str | None

    @property
    def paths(self) -> list[Path]:
        formats = [self.format] if self.format else ["csv", "vcf"]
        names = ("result.json", "report.html", "report.pdf", *(f"synthetic.{f}" for f in formats))
        return [self.folder / name for name in names]

    def prepare(self, order: Order) -> None:
        """Find what would stop the writing before the job has been paid for."""
        if self.format and self.format not in FORMATS:
            raise InputError("unknown_format", f"--format must be one of {', '.join(FORMATS)}.")
        for path in filter(Path.exists, self.paths):
            if any(map(path.samefile, (order.real, *order.others.values()))):
                raise InputError("output_is_input", f"{path} is an input. Choose another --out.")
        self.folder.mkdir(parents=True, exist_ok=True)

    def write(self, finished: Finished) -> list[Path]:
        result, *reports = self.paths[:3]
        format = self.format or ("vcf" if finished.result["genomic"] else "csv")
        table = self.folder / f"synthetic.{format}"
        for path in self.paths:  # an earlier run's table must never lie beside this verdict
            path.unlink(missing_ok=True)
        result.write_text(json.dumps(finished.result, indent=2))
        for report in reports:
            finished.save_report(report)
        failed = finished.result["verdict"] == "fail"
        if self.override or not failed:
            finished.save_table(table, self.override if failed else None)
        return list(filter(Path.exists, self.paths))


def run(
    order: Order, output: Output | None, progress: Progress, url: str | None, key: str | None
) -> tuple[dict[str, Any], list[Path]]:
    """The result, and the files that were written."""

    def finish(finished: Finished) -> tuple[dict[str, Any], list[Path]]:
        progress(0.95, "Writing the reports")
        return finished.result, output.write(finished) if output else []

    if output:
        output.prepare(order)
    if url is None:
        return finish(_here(order, portion(progress, 0, 0.95)))
    with Client(url, key) as client:
        return finish(_on_service(client, order, portion(progress, 0, 0.95)))


def _here(order: Order, progress: Progress) -> Finished:
    from synthgate import library
    from synthgate.reports.rendering import to_html, to_pdf
    from synthgate.reports.report import build_report

    try:
        options = library.ReadOptions.model_validate(order.reading)
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"]))
        raise InputError("invalid_settings", f"--reading: {place}: {fault['msg']}") from None
    real = library.Source(order.real, order.real.name, options)
    job: dict[str, Any] = {"synthetic": None} | order.job | order.others
    release = library.run(real, progress=progress, **job)

    def save_report(path: Path) -> None:
        report = build_report(release.result, order.real.name)
        path.write_bytes(to_pdf(report) if path.suffix == ".pdf" else to_html(report).encode())

    return Finished(
        release.result.model_dump(mode="json"),
        save_report,
        lambda path, override: release.save(path, override=bool(override)),
    )


def _on_service(client: Client, order: Order, progress: Progress) -> Finished:
    progress(0, "Uploading")
    real = client.upload(order.real, order.reading)
    others = {f"{part}_dataset_id": client.upload(path).id for part, path in order.others.items()}
    job_id = client.submit(real.id, **order.job | others).id
    try:
        job = client.wait(job_id, progress=progress)
    except KeyboardInterrupt:
        with suppress(ApiError):
            client.cancel(job_id)
        raise
    return Finished(
        job.model_dump(mode="json")["result"],
        partial(client.report, job_id),
        lambda path, override: client.download(job_id, path, override=override),
    )
