"""`synthgate secure`: train a classifier on data that never leaves its owner in the clear."""

import importlib.util
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from synthgate.cli.exits import errors_exit_with_two
from synthgate.errors import InputError, SynthgateError

app = typer.Typer(
    help="Train a classifier on secret shares, with three independent parties.",
    no_args_is_help=True,
)

DEMONSTRATION = (
    "This is a demonstration: all three parties run on this machine, so it protects nothing."
)
Timeout = Annotated[
    float, typer.Option(min=1, help="Seconds of silence after which a member counts as lost.")
]
File = Annotated[Path, typer.Argument(exists=True, dir_okay=False)]


@contextmanager
def _command() -> Iterator[None]:
    with errors_exit_with_two():
        if not all(map(importlib.util.find_spec, ("mpyc", "gmpy2"))):
            message = "This needs the `secure` extra: pip install 'synthgate[secure]'."
            raise InputError("extra_missing", message)
        yield


@app.command()
def certificates(
    folder: Path,
    party: Annotated[list[str], typer.Option(help="HOST:PORT of a party; give it three times.")],
) -> None:
    """Make the owner's and the three parties' credentials. The owner runs this."""
    with _command():
        from synthgate.secure.credentials import parse_address, write_credentials

        write_credentials(folder, [parse_address(address) for address in party])
    typer.echo(f"Keep {folder / 'owner'}. Give each operator one party's folder, and no other.")


@app.command()
def party(
    folder: Annotated[Path, typer.Argument(help="This party's folder of credentials.")],
    listen: Annotated[
        str | None, typer.Option(help="HOST:PORT to bind, if not the one that the others call.")
    ] = None,
    timeout: Timeout = 60,
) -> None:
    """Be one of the three parties for one run."""
    with _command():
        from synthgate.secure.credentials import PARTY_NAMES, Credentials, parse_address
        from synthgate.secure.party import bind, serve

        credentials = Credentials.load(folder, *PARTY_NAMES)
        host, port = parse_address(listen) if listen else credentials.addresses[credentials.name]
        with bind((host, port)) as listener:
            typer.echo(f"{credentials.name} is waiting for the owner on {host}:{port}.")
            job = serve(credentials, listener, timeout)
    typer.echo(f"Trained {job.model} on shares of {job.rows:,} rows and {job.features:,} features.")


@app.command()
def train(
    file: File,
    label: Annotated[str, typer.Option(help="The column to predict.")],
    credentials: Annotated[
        Path | None, typer.Option(help="The owner's folder of credentials.")
    ] = None,
    local: Annotated[
        bool, typer.Option("--local", help="Run all parties here, as a demonstration.")
    ] = False,
    model: Literal["logistic", "cnn"] = "logistic",
    epochs: Annotated[
        int | None, typer.Option(min=1, max=1000, help="By default 30, or 10 for the CNN.")
    ] = None,
    ignore: Annotated[list[str] | None, typer.Option(help="A column to leave out.")] = None,
    seed: Annotated[int, typer.Option(min=0, help="Chooses the held-out rows.")] = 0,
    out: Annotated[
        Path | None, typer.Option(dir_okay=False, help="Save the classifier and its predictions.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the figures as JSON.")] = False,
    url: Annotated[
        str | None, typer.Option(help="Record the figures in this service's audit trail.")
    ] = None,
    key: Annotated[
        str | None, typer.Option(envvar="SYNTHGATE_API_KEY", help="The API key for --url.")
    ] = None,
    timeout: Timeout = 60,
) -> None:
    """Split a table into shares, train on them, and test on held-out rows. The owner runs this."""
    with _command():
        if local == (credentials is not None):
            raise InputError("bad_options", "Give either --credentials or, to try it, --local.")
        if url and not key:
            raise InputError("bad_options", "--url needs a key: set SYNTHGATE_API_KEY or --key.")
        if out and (out.exists() or not os.access(out.parent, os.W_OK)):
            raise InputError("bad_options", "--out must name a new file in a writable folder.")

        from rich.console import Console
        from rich.progress import Progress

        from synthgate.secure import samples, training
        from synthgate.secure.credentials import OWNER, Credentials, write_private

        owner = Credentials.load(credentials, OWNER) if credentials else None
        data = samples.labelled_samples(samples.read(file), label, ignore or (), seed)
        notices = [DEMONSTRATION] * local + data.notices
        for notice in notices:
            typer.echo(notice, err=True)
        console = Console(stderr=True)
        with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
            task = bar.add_task("Training in the clear", total=1)
            run = training.train(
                data,
                model,
                owner,
                epochs=epochs,
                timeout=timeout,
                progress=lambda done, stage: bar.update(task, completed=done, description=stage),
            )
        figures = run.figures.model_dump()
        report = figures | run.job.model_dump(exclude={"protocol", "outputs"})
        report |= {"score_gap": run.score_gap, "notices": notices}
        typer.echo(json.dumps(report) if as_json else _summary(report))
        if out:
            write_private(out, run.classifier.model_dump_json().encode())
        if url:
            _record(url, key, figures)


@app.command()
def predict(classifier: File, file: File) -> None:
    """Print the class of each row as a JSON list. This runs in the clear, on this machine."""
    with _command():
        from synthgate.secure import samples
        from synthgate.secure.classifier import Classifier

        trained = Classifier.load(classifier)
        values = samples.numbers(samples.read(file), trained.features)
        typer.echo(json.dumps(trained.predict(values)))


def _summary(report: dict[str, Any]) -> str:
    return (
        "Trained {model} on {training_rows:,} rows and {features:,} features in {seconds:.0f} s.\n"
        "Accuracy on {test_rows:,} held-out rows: {accuracy:.1%} on shares, "
        "{plaintext_accuracy:.1%} in the clear."
    ).format_map(report)


def _record(url: str, key: str | None, figures: dict[str, Any]) -> None:
    import httpx

    try:
        response = httpx.post(
            f"{url.rstrip('/')}/v1/secure-runs",
            json=figures,
            headers={"Authorization": f"Bearer {key}"},
            timeout=30,
        )
        if response.is_success:
            return
        cause = f"answered {response.status_code} {response.reason_phrase}"
    except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
        cause = f"could not be called ({type(error).__name__})"  # the text may quote the key
    raise SynthgateError("not_recorded", f"The figures were not recorded: the service {cause}.")
