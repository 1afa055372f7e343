"""The `synthgate` command. Commands import what they need when run, so that help is quick."""

import typer

from synthgate.cli import assess, secure, service, verify

app = typer.Typer(
    help="Is this synthetic dataset safe to release, and is it still useful?",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.add_typer(service.app)
app.add_typer(assess.app)
app.add_typer(verify.app)
app.add_typer(secure.app, name="secure")


def main() -> None:
    app()
