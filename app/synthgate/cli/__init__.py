"""The `synthgate` command. Commands import what they need when run, so that help is quick."""

import atexit
import gc
from typing import Annotated

import typer

from synthgate.cli import assess, secure, service, verify

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.add_typer(assess.app)
app.add_typer(verify.app)
app.add_typer(service.app)
app.add_typer(secure.app, name="secure")


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"synthgate {version('synthgate')}")
        raise typer.Exit


@app.callback()
def options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Is this synthetic dataset safe to release, and is it still useful?"""


def main() -> None:
    atexit.register(gc.freeze)  # or Python spends half a second collecting numba's objects
    app()
