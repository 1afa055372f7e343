"""`synthgate assess`: one job from a shell, with the verdict as the exit code."""

import csv
import json
from pathlib import Path
from typing import Annotated, Any

import typer

from synthgate.cli.exits import errors_exit_with_two
from synthgate.errors import InputError

app = typer.Typer()

EXIT_CODES = {"pass": 0, "fail": 1, "inconclusive": 3}


def _option(panel: str, help: str, *names: str, **more: Any) -> Any:
    return typer.Option(*names, help=help, rich_help_panel=panel, show_default=False, **more)


def _file(panel: str, help: str) -> Any:
    return _option(panel, help, exists=True, dir_okay=False)


def _columns(help: str, *names: str, metavar: str = "COLUMNS") -> Any:
    return _option("Roles (suggested if left out)", help, *names, metavar=metavar)


@app.command()
def assess(
    real: Annotated[Path, typer.Argument(help="The real data.", exists=True, dir_okay=False)],
    synthetic: Annotated[Path | None, _file("Data", "Judge this instead of making one.")] = None,
    holdout: Annotated[Path | None, _file("Data", "Real rows the synthesiser never saw.")] = None,
    population: Annotated[Path | None, _file("Data", "The whole population.")] = None,
    population_size: Annotated[int | None, _option("Data", "People in the population.")] = None,
    reading: Annotated[Path | None, _file("Data", "JSON that corrects how REAL is read.")] = None,
    quasi_identifiers: Annotated[
        list[str] | None, _columns("What an attacker could know.", "--quasi-identifiers", "-q")
    ] = None,
    sensitive: Annotated[
        list[str] | None, _columns("What an attacker must not learn.", "--sensitive", "-s")
    ] = None,
    identifiers: Annotated[list[str] | None, _columns("Names and record numbers.")] = None,
    person_id: Annotated[
        str | None, _columns("Whose row it is; '' if one row each.", metavar="COLUMN")
    ] = None,
    target: Annotated[str | None, _option("Job", "The column that users will predict.")] = None,
    method: Annotated[str | None, _option("Job", "How to synthesise; auto by default.")] = None,
    rows: Annotated[int | None, _option("Job", "How many rows to make.")] = None,
    epsilon: Annotated[float | None, _option("Job", "The differential privacy budget.")] = None,
    delta: Annotated[float | None, _option("Job", "Its delta.")] = None,
    policy: Annotated[str | None, _option("Job", "The name of the policy to judge by.")] = None,
    seed: Annotated[int | None, _option("Job", "The same seed gives the same figures.")] = None,
    settings: Annotated[Path | None, _file("Job", "JSON with any other field of a job.")] = None,
    out: Annotated[
        Path | None, _option("Output", "A folder for the result, reports and table.")
    ] = None,
    format: Annotated[
        str | None, _option("Output", "csv, parquet or xlsx; for genomes, vcf or vcf.gz.")
    ] = None,
    override: Annotated[
        str | None, _option("Output", "Write the table even after a fail.", metavar="REASON")
    ] = None,
    as_json: Annotated[bool, _option("Output", "Print the result as JSON.", "--json")] = False,
    url: Annotated[str | None, _option("Service", "Run the job on this service.")] = None,
    key: Annotated[str | None, _option("Service", "Its key, or set SYNTHGATE_API_KEY.")] = None,
    timeout: Annotated[
        float | None,
        _option(
            "Service",
            "The longest wait for a file (by default 30 minutes) or the job (12 hours).",
            min=0,
            metavar="SECONDS",
        ),
    ] = None,
) -> None:
    """Make or take a synthetic release, and judge it.

    Exits with 0 for pass, 1 for fail, 3 for inconclusive and 2 for any error.
    """
    with errors_exit_with_two():
        from synthgate.cli import running, terminal
        from synthgate.cli.output import Output

        if timeout is not None and url is None:
            raise InputError("bad_options", "--timeout limits the waits for a service. Give --url.")
        job = _json_object(settings) | _given(
            quasi_identifiers=_names(quasi_identifiers),
            sensitive=_names(sensitive),
            identifiers=_names(identifiers),
            person_id=False if person_id == "" else person_id,
            target=target,
            population_size=population_size,
            policy=policy,
            seed=seed,
        )
        if synthesis := _given(method=method, rows=rows, epsilon=epsilon, delta=delta):
            job["synthesis"] = job.get("synthesis", {}) | synthesis
        others = _given(synthetic=synthetic, holdout=holdout, population=population)
        order = running.Order(real, others, _json_object(reading), job)
        output = Output(out, format, override, (real, *others.values())) if out else None
        if output:
            output.prepare()
        with (
            terminal.progress_bar() as progress,
            running.run(order, progress, url, key, timeout) as done,
        ):
            progress(0.95, "Writing the reports")
            written = output.write(done) if output else []
        if as_json:
            typer.echo(json.dumps(done.result))
        else:
            terminal.print_summary(done.result, written)
            terminal.print_whereabouts(done.result, written, done.address)
        code = EXIT_CODES[done.result["verdict"]]
    raise typer.Exit(code)


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _names(values: list[str] | None) -> list[str] | None:
    """Each value is a line of CSV, so a name that holds a comma goes in double quotes."""
    if values is None:
        return None
    return [name for value in values for name in next(csv.reader([value], skipinitialspace=True))]


def _json_object(path: Path | None) -> dict[str, Any]:
    try:
        found = json.loads(path.read_bytes()) if path else {}
    except ValueError as error:
        raise InputError("invalid_json", f"{path} is not JSON: {error}") from None
    if not isinstance(found, dict):
        raise InputError("invalid_json", f"{path} must hold one JSON object.")
    return found
