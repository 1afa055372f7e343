"""Run by Alembic, inside the transaction and lock that `synthgate migrate` holds."""

from typing import Any, Literal

from alembic import context

from synthgate.service.db import Moment, Wrapped


def plain_type(kind: str, item: Any, _: Any) -> str | Literal[False]:
    """A revision names no class of ours, so that it still runs when they have changed."""
    plain = {Moment: "sa.DateTime(timezone=True)", Wrapped: "sa.LargeBinary()"}
    return plain.get(type(item), False) if kind == "type" else False


context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=context.config.attributes.get("models"),  # only in drafting a revision
    render_as_batch=True,
    render_item=plain_type,
    transactional_ddl=True,
)
with context.begin_transaction():
    context.run_migrations()
