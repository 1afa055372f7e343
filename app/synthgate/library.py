"""The job as two Python functions, with no service."""

from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

from pandas import DataFrame
from pydantic import ValidationError

from synthgate.engine import datasets
from synthgate.engine.inputs import Dataset, Inputs
from synthgate.engine.policy import PRESETS, Policy
from synthgate.engine.progress import Progress, silent
from synthgate.engine.result import Result
from synthgate.engine.spec import JobSpec
from synthgate.engine.synthesis.settings import SynthesisSettings
from synthgate.engine.tables.source import ReadOptions, Source
from synthgate.errors import InputError, SynthgateError, explain
from synthgate.paths import Location, format_of, replacing, report_format

__all__ = [
    "Policy",
    "ReadOptions",
    "Release",
    "Result",
    "Source",
    "assess",
    "save_report",
    "synthesize",
]

type Data = DataFrame | Location | Source


@dataclass(frozen=True)
class Release:
    """A synthetic table or cohort, and the result that judged it."""

    result: Result = field(repr=False)
    _table: Dataset = field(repr=False)

    @property
    def verdict(self) -> str:
        return self.result.verdict

    @property
    def table(self) -> DataFrame:
        return self.to_frame()

    def to_frame(self, *, override: bool = False) -> DataFrame:
        """The table, or a cohort's dosages. After a fail verdict it takes `override`."""
        return datasets.to_frame(self._released(override))

    def to_bytes(self, format: str | None = None, *, override: bool = False) -> bytes:
        """A table as `csv` (the default), `parquet` or `xlsx`; a cohort as `vcf` or `vcf.gz`."""
        return datasets.write(self._released(override), format)

    def save(self, path: Location, *, override: bool = False) -> None:
        """Write the table in the format that the path's suffix names."""
        with replacing(path) as partial:
            partial.write_bytes(self.to_bytes(format_of(path), override=override))

    def _released(self, override: bool) -> Dataset:
        if self.verdict == "fail" and not override:
            raise SynthgateError(
                "release_failed",
                "The verdict is fail, so the table may hold real rows. Read `result.reasons`, "
                "or take it all the same by giving `override=True` to `save` or `to_frame`.",
            )
        return self._table

    def __repr__(self) -> str:
        return f"<Release of {self._table.rows:,} rows: {self.verdict}>"


def assess(real: Data, synthetic: Data | None = None, **job: Any) -> Result:
    """Judge a release made from `real`. Takes the keywords of `run`."""
    return run(real, synthetic, **job).result


def synthesize(real: Data, **job: Any) -> Release:
    """Make a release from `real` and judge it. Takes the keywords of `run`."""
    return run(real, None, **job)


def save_report(result: Result, path: Location, title: str = "Synthetic release") -> None:
    """Write the report as HTML or PDF, whichever the path's suffix names."""
    from synthgate.reports.rendering import to_html, to_pdf
    from synthgate.reports.report import build_report

    format, report = report_format(path), build_report(result, title)
    with replacing(path) as partial:
        partial.write_bytes(to_pdf(report) if format == "pdf" else to_html(report).encode())


def run(
    real: Data,
    synthetic: Data | None,
    *,
    holdout: Data | None = None,
    population: Data | None = None,
    earlier: list[Data] | tuple[Data, ...] = (),
    policy: str | Policy = "default",
    progress: Progress = silent,
    **settings: Any,
) -> Release:
    """Run one job. `settings` are the fields of `JobSpec`, and those of its `synthesis`."""
    if not isinstance(policy, Policy) and policy not in PRESETS:
        raise InputError("unknown_policy", f"Give a `Policy`, or one of {', '.join(PRESETS)}.")
    if not isinstance(earlier, list | tuple):
        raise InputError("invalid_settings", "`earlier` must be a list of releases.")
    parts = {"real": real, "synthetic": synthetic, "holdout": holdout, "population": population}
    sources = {part: _source(data) for part, data in parts.items() if data is not None}
    inputs = Inputs(**sources, earlier=tuple(map(_source, earlier)))
    chosen = policy if isinstance(policy, Policy) else PRESETS[policy]
    outcome = datasets.run(inputs, _spec(settings), chosen, progress=progress)
    return Release(outcome.result, outcome.release)


def _source(data: Data) -> Source:
    if isinstance(data, Source):
        return data
    if isinstance(data, DataFrame):
        return Source(data)
    if not isinstance(data, str | PathLike):
        kind = type(data).__name__
        raise InputError("not_a_table", f"Give a pandas DataFrame or a path, and not {kind}.")
    if not (path := Path(data)).is_file():
        raise InputError("file_not_found", f"There is no file at {str(path)!r}.")
    return Source(path, path.name)


def _spec(settings: dict[str, Any]) -> JobSpec:
    own = {name: settings.pop(name) for name in SynthesisSettings.model_fields if name in settings}
    if own:
        settings["synthesis"] = dict(settings.get("synthesis", {})) | own
    try:
        return JobSpec.model_validate(settings)
    except ValidationError as error:
        raise InputError("invalid_settings", explain(error.errors())) from None
