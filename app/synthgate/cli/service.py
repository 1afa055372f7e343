"""The operator's commands. Their settings come from the environment."""

import signal
import socket
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

from synthgate.errors import SynthgateError, explain

if TYPE_CHECKING:
    from synthgate.service.context import Context

app = typer.Typer()


@contextmanager
def operating() -> Iterator[Context]:
    """Open the store. What an operator can mend ends the command with a message, not a trace."""
    from pydantic import ValidationError
    from sqlalchemy.exc import OperationalError

    from synthgate.service.context import Context
    from synthgate.service.logs import configure_logs
    from synthgate.service.settings import Settings, misspelt_settings
    from synthgate.service.storage import StorageError

    try:
        settings = Settings()
        configure_logs(settings.log_level)
        for name, meant in misspelt_settings().items():
            typer.echo(f"Warning: {name} is not a setting. Did you mean {meant}?", err=True)
        yield Context(settings)
    except ValidationError as error:
        _stop(f"A SYNTHGATE_ setting is wrong. {explain(error.errors())}")
    except OperationalError as error:
        _stop(f"The database cannot be used: {error.orig}")
    except StorageError as error:
        _stop(f"The file store cannot be used: {str(error.__cause__).splitlines()[0]}")
    except (SynthgateError, OSError) as error:
        _stop(str(error))


def _stop(message: str) -> NoReturn:
    typer.echo(f"Error: {message}", err=True)
    raise typer.Exit(2)


@app.command()
def serve(
    port: Annotated[int, typer.Option(min=1, max=65535)] = 8000,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
) -> None:
    """Run the API and the portal. With no broker set, also migrate and run a worker."""
    from synthgate.service import installation
    from synthgate.service.auth.service import bootstrap
    from synthgate.service.tasks.embedded import EmbeddedWorker

    with operating() as context, ExitStack() as stack:
        # First, so that a second server migrates nothing under the one that is running.
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        socket.create_server((host, port), family=family).close()
        # uvicorn raises the signal again when it has stopped, which would skip the clearing up.
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
        if broker_url := context.settings.broker_url:
            from synthgate.service.tasks.broker import announcer

            installation.check_installation(context)
            context.announce = announcer(broker_url.get_secret_value())
        else:
            installation.migrate(context)
            typer.echo(f"The data folder is {context.settings.data_dir.resolve()}")
            embedded = EmbeddedWorker()
            context.announce = embedded.announce
            embedded.start()
            stack.callback(embedded.stop)
        with context.transaction() as tx:
            key = bootstrap(tx)
        if key:
            typer.echo(f"Your admin key, shown only this once: {key}")

        from synthgate.service.server import Server  # while the worker starts

        Server(context, host, port).run()


@app.command()
def worker() -> None:
    """Run a Celery worker. Start as many as you need, on any machines."""
    from synthgate.service.installation import check_installation
    from synthgate_workers.distributed import run_worker

    with operating() as context:
        if context.settings.broker_url is None:
            _stop("Set SYNTHGATE_BROKER_URL. Without a broker, `synthgate serve` runs the jobs.")
        check_installation(context)
        run_worker(context)


@app.command()
def migrate() -> None:
    """Create the database's tables, or bring them up to date."""
    from synthgate.service import installation

    with operating() as context:
        installation.migrate(context)
    typer.echo("The database is up to date.")


@app.command()
def rotate_key() -> None:
    """Wrap every stored key under a new master key. The service may stay up."""
    from synthgate.service.rotation import rotate_master_key

    with operating() as context:
        count = rotate_master_key(context)
    typer.echo(f"Wrapped {count:,} keys under the new master key.")


@app.command()
def rotate_signing_key() -> None:
    """Sign with a new key from now on. What the old ones signed still verifies."""
    from synthgate.service import rotation

    with operating() as context:
        kid = rotation.rotate_signing_key(context)
    typer.echo(f"The new signing key is {kid}. Whoever verifies needs /v1/signing-keys again.")


@app.command()
def backup(folder: Annotated[Path, typer.Argument(help="A folder that does not exist.")]) -> None:
    """Copy the database and the encrypted files, but not the master key, while the service runs."""
    from synthgate.service.backup import back_up

    with operating() as context:
        back_up(context, folder.resolve())
    typer.echo(f"Backed up to {folder}. It cannot be read without the master key: keep that apart.")


@app.command()
def restore(folder: Annotated[Path, typer.Argument(help="Made by `synthgate backup`.")]) -> None:
    """Fill a new database and file store from a backup. Put the master key in place first."""
    from synthgate.service import backup

    with operating() as context:
        backup.restore(context, folder.resolve())
    typer.echo("Restored.")


@app.command()
def check() -> None:
    """Exit 0 if the database, the file store and the master key answer and belong together."""
    from synthgate.service.installation import check_installation

    with operating() as context:
        check_installation(context)
    typer.echo("The store is ready.")
