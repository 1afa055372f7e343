"""Exit code 2 for every error, so that no pipeline takes one for a verdict."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

import typer

from synthgate.errors import SynthgateError
from synthgate.reports.text import plain

ERROR = 2


@contextmanager
def errors_exit_with_two() -> Iterator[None]:
    """Python exits with 1 after a crash, which means a fail verdict or a forgery here."""
    try:
        yield
    except typer.Exit:
        raise
    except BaseException as error:
        if isinstance(error, SynthgateError | OSError):
            message = str(error)
        else:  # named by type alone, as its text may quote a cell
            message = f"The command stopped with {type(error).__name__}."
        with suppress(OSError):
            typer.echo(f"Error: {plain(message)}", err=True)
        raise typer.Exit(ERROR) from None
