"""The folder that `assess --out` writes."""

import json
from dataclasses import dataclass
from pathlib import Path

import typer

from synthgate.cli.running import Finished
from synthgate.errors import InputError
from synthgate.reports.text import plain

FORMATS = ("csv", "parquet", "xlsx", "vcf", "vcf.gz")
RESULT, REPORTS = "result.json", ("report.html", "report.pdf")


@dataclass(frozen=True)
class Output:
    folder: Path
    format: str | None
    """None for the release's own: csv for a table, vcf for a cohort."""
    override: str | None
    inputs: tuple[Path, ...]

    def prepare(self) -> None:
        """Find what would stop the writing before the job has been paid for."""
        if self.format and self.format not in FORMATS:
            raise InputError("unknown_format", f"--format must be one of {', '.join(FORMATS)}.")
        formats = (self.format,) if self.format else ("csv", "vcf")
        if path := next(filter(self._is_input, self._paths(*formats)), None):
            raise InputError("output_is_input", f"{path} is an input. Choose another --out.")
        self.folder.mkdir(parents=True, exist_ok=True)

    def write(self, finished: Finished) -> list[Path]:
        format = self.format or ("vcf" if finished.result["genomic"] else "csv")
        result, *reports, table = paths = self._paths(format)
        for path in paths:  # an earlier run's table must never pass for this one's
            path.unlink(missing_ok=True)
        result.write_text(json.dumps(finished.result, indent=2))
        for report in reports:
            finished.save_report(report)
        failed = finished.result["verdict"] == "fail"
        if self.override or not failed:
            finished.save_table(table, self.override if failed else None)
        for path in filter(Path.exists, self._paths(*FORMATS)):
            if path not in paths and not self._is_input(path):  # it may be the user's only copy
                typer.echo(f"Warning: this verdict does not cover {plain(str(path))}.", err=True)
        return list(filter(Path.exists, paths))

    def _paths(self, *formats: str) -> list[Path]:
        names = (RESULT, *REPORTS, *(f"synthetic.{format}" for format in formats))
        return [self.folder / name for name in names]

    def _is_input(self, path: Path) -> bool:
        return path.exists() and any(map(path.samefile, self.inputs))
