"""`synthgate verify` and `verify-audit`: check what the service signed, with no network."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

import typer

from synthgate.cli.exits import errors_exit_with_two

app = typer.Typer()

Keys = Annotated[
    Path,
    typer.Option(help="The service's /v1/signing-keys, got from its operator and not the sender."),
]


@contextmanager
def _checking() -> Iterator[None]:
    from synthgate.verification.signed import NotVerified

    with errors_exit_with_two():
        try:
            yield
        except NotVerified as error:
            typer.echo(f"NOT VERIFIED. {error}")
            raise typer.Exit(1) from None


@app.command()
def verify(
    file: Annotated[Path, typer.Argument(help="The release, as it was downloaded.")],
    certificate: Path,
    key: Keys,
    revocations: Annotated[Path | None, typer.Option(help="A recent /v1/revocations.")] = None,
) -> None:
    """Check a release against its certificate.

    Exit 0 if it passed or was approved, 3 if it is genuine but neither, 1 if not verified, 2 error.
    """
    from synthgate.verification.certificate import Certificate, Revocations, check_release
    from synthgate.verification.signed import opened, read_keys

    with _checking():
        keys = read_keys(key.read_bytes())
        said = opened(certificate.read_bytes(), Certificate, keys)
        revoked = opened(revocations.read_bytes(), Revocations, keys) if revocations else None
        with file.open("rb") as content:
            format = check_release(content, said, revoked, datetime.now(UTC))
    typer.echo(f"This is the {format} file of {said.job_id}, and its certificate is genuine.")
    typer.echo(f"Verdict: {said.verdict}, under {said.policy.name} version {said.policy.version}")
    if approval := said.approval:
        typer.echo(f"Approved: {approval.decided_at:%Y-%m-%d}")
        for name in ("requester", "decider", "recipient", "purpose", "legal_basis", "reason"):
            if text := getattr(approval, name):  # quoted, so that it cannot add a line of its own
                typer.echo(f"  {name.replace('_', ' ')}: {json.dumps(text, ensure_ascii=False)}")
    else:
        typer.echo("Approved: no")
    typer.echo(f"Expires: {said.expires_at:%Y-%m-%d}")
    as_of = revoked and f"not as of {revoked.issued_at:%Y-%m-%d %H:%M} UTC"
    typer.echo(f"Revoked: {as_of or 'not checked; give --revocations'}")
    raise typer.Exit(0 if approval or said.verdict == "pass" else 3)


@app.command()
def verify_audit(
    trail: Annotated[Path, typer.Argument(help="An unfiltered export, as jsonl.")],
    checkpoint: Path,
    key: Keys,
) -> None:
    """Check an exported audit trail against a checkpoint. Exit 0 intact, 1 not, 2 error."""
    from pydantic import ValidationError

    from synthgate.verification.signed import NotVerified, opened, read_keys
    from synthgate.verification.trail import Checkpoint, Event, linked

    with _checking(), trail.open("rb") as lines:
        mark = opened(checkpoint.read_bytes(), Checkpoint, read_keys(key.read_bytes()))
        try:
            count = sum(1 for _ in linked(map(Event.model_validate_json, lines), [mark]))
        except ValidationError:
            raise NotVerified("event_changed", "A line is not an audit event.") from None
    typer.echo(f"The first {mark.sequence:,} events are intact.")
    if later := count - mark.sequence:
        typer.echo(f"This checkpoint does not vouch for the {later:,} after them.")
